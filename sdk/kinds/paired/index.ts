import { text } from 'node:stream/consumers';
import { PairedTarget } from '../../../shared/kinds/paired/target.ts';
import { parse } from '../../../shared/protocol/parse.ts';
import { GapError } from '../../system/gap-error.ts';
import { hashOf } from '../../system/primitives.ts';
import type { Ending } from '../common/attempt.ts';
import { admitOwnHost } from '../common/hosts.ts';
import { ascending } from '../common/items.ts';
import { readTool, withServer } from '../common/mcp/door.ts';
import type { CallTool } from '../common/mcp/requests.ts';
import { mergeFields } from '../common/merge.ts';
import { Moves } from '../common/moves.ts';
import type { Change, Driver, SavedItem } from '../driver.ts';
import { fieldsOf, readThing } from './answer.ts';
import { recreate, remove, revert } from './write.ts';

/** A hash for each field. The values are in the item's content, which is the reading tool's whole answer. */
type Meta = Record<string, string>;

interface Scope extends PairedTarget {
  ownFolder: string;
  /** When the backup was made, in milliseconds since 1970. */
  since: number;
}

/** A resource behind an MCP server, read with one of its tools and written back with the paired write tools. */
export const paired: Driver<PairedTarget, Scope, Meta> = {
  kind: 'paired',

  async resolve(given, { hops: [hop] }, limits) {
    const target = parse(PairedTarget, given, 'The target');
    // Arguments pass through JavaScript numbers, so an unsafe integer may have been rounded to another resource's id.
    if (Object.values(target.identity).some((id) => Number.isInteger(id) && !Number.isSafeInteger(id)))
      throw new GapError('unsupported', `the id of this ${target.pairing.thing} is a number with too many digits`);
    const settings = hop?.via === 'mcp' && 'settings' in hop.server ? hop.server.settings : {};
    const behind = settings[target.pairing.endpoint ?? '']?.trim();
    if (behind && URL.canParse(behind)) admitOwnHost(new URL(behind).hostname, limits);
    return { ...target, ownFolder: limits.ownFolder, since: Date.now() };
  },

  async *read(target, door) {
    const answer = await readThing(target, (name, input) => readTool(door, name, input));
    if (answer === undefined) return;
    const hashes = [...fieldsOf(answer, target.pairing)].map(([name, value]) => [name, hashOf(JSON.stringify(value))]);
    yield { key: keyOf(target), meta: Object.fromEntries(hashes), content: { open: () => [Buffer.from(answer)] } };
  },

  same: (a, b) => differing(a.meta, b.meta).length === 0,
  covers: (target, key) => keyOf(target) === key,
  mayCause: ({ creates }, _key, event) => creates || event !== 'created',
  // Undoing a removal creates the resource, and that undo can be undone in turn.
  narrow: (target) => ({ ...target, creates: true }),

  merge(before, after, now) {
    const hashes = ({ meta }: SavedItem<Meta>): Map<string, string> => new Map(Object.entries(meta));
    const merged = mergeFields([hashes(before), hashes(after), hashes(now)]);
    return merged && { ...before, meta: Object.fromEntries(merged) };
  },

  async *apply(changes, door, { scope }) {
    const moves = new Moves(scope.ownFolder, JSON.stringify([door.hops, scope.pairing.thing]), scope.since);
    for await (const change of changes) {
      yield { key: change.key, ...(await withServer(door, (call) => write(scope, change, call, moves))) };
    }
  },

  describe(key) {
    const [thing, identity] = JSON.parse(key) as [string, Record<string, unknown>];
    const parts = Object.entries(identity).map(([name, value]) => `${name}=${JSON.stringify(value)}`);
    return [thing, ...parts].join(' ').trim();
  },
};

async function write(target: PairedTarget, { from, to }: Change<Meta>, call: CallTool, moves: Moves): Promise<Ending> {
  if (!to?.content) return remove(target, call);
  const saved = fieldsOf(await text(to.content.open()), target.pairing);
  return from ? revert(target, saved, differing(from.meta, to.meta), call) : recreate(target, saved, call, moves);
}

function keyOf({ pairing, identity }: PairedTarget): string {
  const inOrder = Object.entries(identity).sort(([a], [b]) => ascending(a, b));
  return JSON.stringify([pairing.thing, Object.fromEntries(inOrder)]);
}

function differing(a: Meta, b: Meta): string[] {
  return Object.keys({ ...a, ...b }).filter((name) => a[name] !== b[name]);
}
