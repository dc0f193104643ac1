import { execFile } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { promisify } from 'node:util';
import * as z from 'zod';
import type { Caller } from '../../../core/context.ts';
import { readableText } from '../../../system/disk/text-files.ts';
import { messageOf, quietly } from '../../../system/errors.ts';
import type { Self } from '../../../system/processes.ts';
import { fieldsOf } from '../dialect/claude.ts';
import type { Installer, Site, SlashCommand } from '../harness.ts';
import { type Amendment, amend, retract } from '../settings/amendment.ts';
import { type Places, placeOf } from '../settings/places.ts';
import { type CommandFiles, SIGNATURE } from './command-files.ts';

/** The command that a person types inside an agent. The harness's prompt hook answers it, and the model never sees it. */

const LONGEST_ARGUMENTS = 2000;

/** A prompt that a timer or another agent sent, and so perhaps the model. */
const NotTyped = z.union([z.object({ agent_id: z.string() }), z.object({ source: z.string().endsWith('wakeup') })]);

/** Adds the command's files to an installer's work, unless the person has a command of that name. */
export function withCommandFiles(
  places: Places,
  spec: CommandFiles,
  hooks: Installer,
): Installer & { slash: SlashCommand } {
  const folderOf = (site: Site): string =>
    path.join(path.dirname(placeOf(places, site)), site.scope === 'machine' ? (spec.machineFolder ?? '') : '');
  const theirs = (site: Site): string | undefined =>
    [...Object.keys(spec.files), ...(spec.rivals ?? [])]
      .map((name) => path.join(folderOf(site), name))
      .find((file) => quietly(() => fs.lstatSync(file)) && !readableText(file)?.includes(SIGNATURE));
  const amendments = (site: Site): Amendment[] =>
    Object.entries(site.scope === 'machine' && !spec.machineFolder ? {} : spec.files).map(([name, text]) => ({
      file: path.join(folderOf(site), name),
      add: () => text,
      remove: (present) => (present.includes(SIGNATURE) ? '' : present),
    }));

  return {
    ...hooks,
    slash: {
      word: spec.word,
      isTaken: (env, cwd) => (['user', 'project'] as const).some((scope) => theirs({ scope, env, cwd, command: [] })),
    },
    async install(site) {
      const installed = await hooks.install(site);
      const noting = (note: string): string => [installed.note, note].filter(Boolean).join('\n');
      try {
        // A project's command would hide the user's own.
        const own = theirs(site) ?? (site.scope === 'project' ? theirs({ ...site, scope: 'user' }) : undefined);
        if (own) return { ...installed, note: noting(`${spec.word} was not added, because ${own} is your own.`) };
        const changed = await amend(site, amendments(site));
        return { ...installed, changed: changed || installed.changed, command: spec.word };
      } catch (error) {
        return { ...installed, note: noting(`${spec.word} was not added. ${messageOf(error)}`) };
      }
    },
    async uninstall(site) {
      const ours = amendments(site).filter(({ file }) => readableText(file)?.includes(SIGNATURE));
      const changed = await retract(site, ours);
      const removed = await hooks.uninstall(site);
      return { ...removed, changed: changed || removed.changed };
    },
  };
}

/** The words after the command, if this prompt is the command, and the person typed it. */
export function typedArguments(
  slash: SlashCommand,
  prompt: string,
  payload: unknown,
  caller: Caller,
): string | undefined {
  const [, word, rest = ''] = /^\s*(\S+)[ \t]*(.*)/.exec(prompt.slice(0, LONGEST_ARGUMENTS)) ?? [];
  if (word !== slash.word && word !== '/unregret') return undefined;
  if (slash.event && fieldsOf(payload).hook_event_name !== slash.event) return undefined;
  return NotTyped.safeParse(payload).success || slash.isTaken?.(caller.env, caller.cwd) ? undefined : rest.trim();
}

/** Runs the command in a process of its own, so that a long rewind delays no other session's hooks. */
export async function answerTo(
  [node, script]: Self,
  { env, cwd }: Caller,
  session: string,
  slash: SlashCommand,
  typed: string,
): Promise<string> {
  const args = [script, 'slash', `--session=${session}`, `--word=${slash.word}`, `--in=${cwd}`, '--', typed];
  const options = { cwd: '/', env, maxBuffer: 1 << 24 };
  const { stdout, stderr, message } = await promisify(execFile)(node, args, options).catch((failure) => failure);
  return `${stdout}${stderr}`.trimEnd() || `unregret could not answer: ${message}`;
}
