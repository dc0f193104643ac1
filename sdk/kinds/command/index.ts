import { existsSync } from 'node:fs';
import { shellForm } from '../../../shared/kinds/command/commands.ts';
import { CommandTarget } from '../../../shared/kinds/command/target.ts';
import { provenReach } from '../../../shared/planner/bounds.ts';
import { PLACEHOLDER, Redactor } from '../../../shared/privacy/redact.ts';
import { parse } from '../../../shared/protocol/parse.ts';
import { expand, originOf } from '../../../shared/protocol/planning/words.ts';
import { hardened, reachOf } from '../../../shared/tools/read-only/reach.ts';
import type { Door } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import { GapError } from '../../system/gap-error.ts';
import { hashOf } from '../../system/primitives.ts';
import { contentOf } from '../common/items.ts';
import { amongPaths, textsIn } from '../common/screens.ts';
import { defineDriver, type Limits } from '../driver.ts';

/** Size limit for the output, which is buffered because only the exit status shows whether any state exists. */
const MOST_BYTES = 64 << 20;
const GONE = /^curl .*returned error: (?:404|410)\b|^(?!curl ).*: No such file or directory$/s;

interface CommandScope extends CommandTarget {
  cwd: string;
  /** The origins at capture. At undo a variable may hold another URL, which would be another service's state. */
  origins: string[];
}

/** State that no driver knows: one item, whose content is what a command prints. */
export const command = defineDriver<unknown, CommandScope, null>({
  kind: 'command',

  async resolve(given, door, limits) {
    const target = parse(CommandTarget, given, 'The step');
    const { argv, origins } = prove(target, door);
    admitReader(argv, limits);
    return { ...target, cwd: door.cwd, origins };
  },

  async *read(scope, door) {
    // Check the command again: a scope from a backup is no more trusted than a plan.
    const { argv, origins } = prove(scope, door);
    if (origins.join() !== scope.origins.join()) {
      throw new Error(`it was saved from ${scope.origins.join()}, and a variable now names ${origins.join()}`);
    }
    try {
      const { output, whole } = await runReader(argv, door, { cwd: folderOf(scope), most: MOST_BYTES });
      if (!whole) throw new GapError('too-large', 'its command prints more than 64 MiB');
      const key = hashOf(JSON.stringify([scope.command, origins])).slice(0, 16);
      yield { key, meta: null, content: contentOf(output) };
    } catch (error) {
      if (!GONE.test(messageOf(error))) throw error;
    }
  },

  async *apply(changes, door, { scope }) {
    for await (const { key, to } of changes) {
      if (!scope.restore || !to?.content) {
        yield { key, status: 'manual', detail: to ? 'there is no command to put it back' : 'no command removes it' };
        continue;
      }
      const options = { cwd: folderOf(scope), input: to.content.open() };
      const { status, stderr } = await door.run(expand(scope.restore, door.env), options);
      const detail = `its restore command exited with ${status}: ${new Redactor(door.env).mask(stderr.trim())}`;
      yield status === 0 ? { key, status: 'applied' } : { key, status: 'failed', detail };
    }
  },

  screen(_, { paths }, { target }) {
    const forbidden = amongPaths(paths)(...textsIn(target).map((word) => word.replace(/^(?!\/)/, '/')));
    return (key) => (key === undefined ? forbidden : undefined);
  },

  script: ({ restore }) => restore && shown(restore),
  describe: (_, scope) => `the output of ${shown(scope.command)}`,
});

function prove({ command: written }: CommandTarget, { env }: Door): { argv: string[]; origins: string[] } {
  const argv = expand(written, env);
  const reach = provenReach(argv);
  if (typeof reach === 'string') throw new GapError('refused', `its command was not run: ${reach}`);
  return { argv, origins: reach.urls.flatMap((url) => originOf(url) ?? []) };
}

function folderOf({ cwd }: CommandScope): string {
  return existsSync(cwd) ? cwd : '/';
}

/** Uses `hide`, not `mask`, so that everything a shell would act on stays visible. */
function shown(argv: readonly string[]): string {
  return new Redactor().hide(shellForm(argv)).replace(PLACEHOLDER, '***');
}

/** Throws unless an expanded command may take its credentials to each host that it contacts. */
export function admitReader(argv: readonly string[], { approval }: Limits): void {
  for (const url of reachOf(argv)?.urls ?? []) approval?.admit(new URL(url).hostname);
}

/** Runs an expanded, checked command without a shell. Kills it once it has printed `most` bytes. */
export async function runReader(
  argv: readonly string[],
  door: Door,
  { cwd, most }: { cwd: string; most: number },
): Promise<{ output: Buffer; whole: boolean }> {
  const pieces: Buffer[] = [];
  let size = 0;
  for await (const piece of door.stream(hardened(argv), { cwd, env: { LC_MESSAGES: 'C' } })) {
    pieces.push(piece);
    size += piece.length;
    if (size > most) break;
  }
  return { output: Buffer.concat(pieces), whole: size <= most };
}
