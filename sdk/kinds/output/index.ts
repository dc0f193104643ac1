import { keepsTo, OUTPUT_KIND, type OutputScope } from '../../../shared/format/listed-backup.ts';
import { entriesOf, type Listing, parseListing } from '../../../shared/format/listing.ts';
import { choiceOf, obstaclesTo } from '../../../shared/format/listing-undo.ts';
import { nameFromBytes } from '../../../shared/format/names.ts';
import { isUnread } from '../../../shared/format/record.ts';
import { shellForm } from '../../../shared/kinds/command/commands.ts';
import { withCommandsFor } from '../../../shared/kinds/registry.ts';
import { collected } from '../../../shared/lists.ts';
import { checkScript } from '../../client/light/check.ts';
import { Machine } from '../../client/light/machine.ts';
import type { Door } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import { defineDriver } from '../driver.ts';

/**
 * The backups of the light SDK and of plain HTTP: a listing's fingerprints are the items, and a command's output is
 * their payload. Any token holder can store scripts, so the stored ones are never run. They are written anew from the
 * step's target, and checked.
 */
export const output = defineDriver<OutputScope, OutputScope, string>({
  kind: OUTPUT_KIND,
  resolve: async (scope) => scope,

  async *read(scope, door) {
    const listing = await list(scope, door);
    for (const entry of entriesOf(listing)) {
      if (!isUnread(entry)) {
        yield { key: entry.key, meta: entry.meta as string };
        continue;
      }
      const { key, stamp, gap: code = 'unreadable' } = entry;
      const gap = { code, message: `${key} is left out (${code})`, blocking: false };
      yield { key, stamp, gap };
      // Files that were added to a rebuildable folder by hand are listed below it.
      if (code !== 'rebuildable') yield { key: `${key}/`, prefix: true, gap };
    }
  },

  async *payload(scope, door) {
    yield { key: OUTPUT_KIND, meta: null, content: { open: () => run('command', scope, door, scope.pins) } };
  },

  async *apply(changes, door, { scope, payload, conflicts = [] }) {
    const all = (await collected(changes)).map(({ key, to }) => ({ key, to: to && { key, meta: to.meta } }));
    const obstacles = obstaclesTo(all, conflicts, await list(scope, door));
    for (const [key, { status, note }] of obstacles) yield { key, status, detail: note };
    const writes = all.filter(({ key }) => !obstacles.has(key));
    const content = (await collected(payload()))[0]?.content;
    if (writes.length === 0) return;
    const detail = content
      ? await collected(run('revert', scope, door, choiceOf(writes, content.size), content.open())).then(
          () => undefined,
          messageOf,
        )
      : 'the backup has no output';
    for (const { key, to } of writes) {
      // A server gives what it takes back new times or ids.
      const status = detail ? 'failed' : to?.meta.startsWith('whole:') ? 'recreated' : 'applied';
      yield { key, status, detail };
    }
  },

  screen:
    (scope, { paths, tables }) =>
    () =>
      keepsTo(scope, { paths, tables }) ? undefined : { name: 'what a newer pattern may match' },
  script: ({ kind, target }) => (kind === 'command' ? shellForm((target.restore as string[]) ?? []) : undefined),
  count(key, meta) {
    const [, table] = /^postgres:\/\/.*?\/.*?\/(.*?)\/\(/.exec(key) ?? [];
    if (table) return { noun: 'row', within: table };
    if (meta?.startsWith('m4')) return { noun: 'folder', minor: true };
    return { noun: key.includes('/.git/') ? 'git item' : key.startsWith('/') ? 'file' : 'item' };
  },
});

async function list(scope: OutputScope, door: Door): Promise<Listing> {
  return parseListing(nameFromBytes(Buffer.concat(await collected(run('list', scope, door, scope.pins)))));
}

function run(
  name: 'list' | 'command' | 'revert',
  { kind, target, reason, precaution, never }: OutputScope,
  door: Door,
  input: string,
  more?: AsyncIterable<Uint8Array>,
): AsyncIterable<Uint8Array> {
  const script = withCommandsFor({ kind, target, reason, precaution, tier: 2 }, { never, listings: true })[name];
  if (script === undefined) throw new Error(`this unregret has no commands for the kind ${kind}`);
  const writes = name === 'revert';
  if (!writes || kind !== 'command') checkScript(script, { kind, writes, names: () => true });
  const machine = new Machine((line, { stdin }) => ({
    stdout: door.stream(['sh', '-c', line], { input: stdin }),
    status: 0,
  }));
  return machine.stream(script, { input, more });
}
