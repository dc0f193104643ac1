import { differenceOf, entryAt, type Listing, parentsOf } from './listing.ts';
import type { ChangeEntry, ItemEntry, UnreadEntry } from './record.ts';

/** Undo over listings: which items a step's `revert` may write without touching later work. */

export interface Verdict {
  key: string;
  action: 'restore' | 'revert' | 'remove';
  /** `ready` is to be written. `done` is as it was. `kept` and `conflict` are left alone. */
  status: 'ready' | 'done' | 'kept' | 'conflict';
  note?: string;
  /** The item as it was. Absent if the call made it. */
  to?: ItemEntry;
  /** The call made the item unreadable, so its content is not known, and only its mode is written. */
  locked?: true;
}

type Write = Pick<Verdict, 'key' | 'to' | 'locked'>;
type Obstacle = Required<Pick<Verdict, 'note'>> & { status: 'kept' | 'conflict' };

/** For a call whose end was not seen: all that differs now, each in doubt. */
export function changesSince(before: Listing, now: Listing): ChangeEntry[] {
  return differenceOf('', before, now).changes.map((change) => ({ ...change, overlap: 'unseen' }));
}

export function judgeChanges(changes: readonly ChangeEntry[], now: Listing, force: boolean): Verdict[] {
  const verdicts = changes.map((change) => judgeChange(change, now, force));
  const conflicts = verdicts.flatMap(({ key, status }) => (status === 'conflict' ? key : []));
  const obstacles = obstaclesTo(verdicts.filter(isReady), conflicts, now);
  return verdicts.map((verdict) => ({ ...verdict, ...obstacles.get(verdict.key) }));
}

export function isReady({ status }: { status: string }): boolean {
  return status === 'ready';
}

function judgeChange({ key, before: to, after, overlap }: ChangeEntry, listing: Listing, force: boolean): Verdict {
  const now = entryAt(listing, key);
  const verdict = (status: Verdict['status'], note?: string): Verdict => {
    const isMissing = status === 'done' ? !after : !now;
    return { key, action: to ? (isMissing ? 'restore' : 'revert') : 'remove', status, note, to };
  };
  if (now && 'unread' in now) {
    if (to && (after as UnreadEntry | undefined)?.stamp === now.stamp) return { ...verdict('ready'), locked: true };
    return verdict(now.gap === 'rebuildable' ? 'kept' : 'conflict', `it is ${now.gap} now`);
  }
  if (now?.meta === to?.meta) return verdict('done');
  const why = overlap === 'shared' ? 'another call ran at the same time' : 'the end of the call was not seen';
  if (overlap && !to) return verdict('kept', why);
  const isAsLeft = !(after && 'unread' in after) && now?.meta === after?.meta;
  // Restoring a missing item overwrites nothing, so a doubt does not stop it.
  if (isAsLeft && !(overlap && now)) return verdict('ready');
  if (force) return verdict('ready', 'this overwrites what may be later work');
  if (isAsLeft) return verdict('conflict', `${why}, so it may be later work`);
  return verdict('conflict', `it was ${now ? 'changed' : 'removed'} after the call`);
}

/** The writes that would harm later work in other items, by key. */
export function obstaclesTo(
  writes: readonly Write[],
  conflicts: readonly string[],
  now: Listing,
): Map<string, Obstacle> {
  const obstacles = new Map<string, Obstacle>();
  const broken = new Set(conflicts.map(unitOf));
  for (const { key } of writes) {
    const unit = unitOf(key);
    if (broken.has(unit))
      obstacles.set(key, { status: 'conflict', note: `it is a part of ${unit}, which has later work` });
  }
  const open = new Map(writes.flatMap((write) => (obstacles.has(write.key) ? [] : [[write.key, write] as const])));
  const occupied = new Set<string>();
  for (const key of [...now.items.keys(), ...now.unread.keys()]) {
    if (open.has(key) && !open.get(key)?.to) continue;
    for (const parent of parentsOf(key)) {
      if (occupied.has(parent)) break;
      occupied.add(parent);
    }
  }
  for (const { key, to } of open.values()) {
    if (isFolder(now.items.get(key)) && !isFolder(to) && occupied.has(key)) {
      obstacles.set(key, { status: to ? 'conflict' : 'kept', note: 'it holds what undo leaves' });
    }
    // Writing below a link would change another place.
    const isInTheWay = (parent: string): boolean =>
      isFile(now.items.get(parent)) && !isFolder(now.items.get(parent)) && !open.has(parent);
    const blocker = to && [...parentsOf(key)].find(isInTheWay);
    if (blocker) obstacles.set(key, { status: 'conflict', note: `${blocker} is no longer a folder` });
  }
  return obstacles;
}

/** Files that are sound only together: a repository's own, and a SQLite database with its logs. */
function unitOf(key: string): string {
  return /^.*?\/\.git(?=\/)/.exec(key)?.[0] ?? key.replace(/-(?:wal|shm|journal)$/, '');
}

/** A file's fingerprint has its mode in hexadecimal, after an `m`. */
function isFile(item: ItemEntry | undefined): boolean {
  return /(?:^|\t)m[\da-f]{4}:/.test(String(item?.meta));
}

function isFolder(item: ItemEntry | undefined): boolean {
  return /^m4[\da-f]{3}:/.test(String(item?.meta));
}

/** What `revert` reads before the step's output: the output's size, and the earlier listing of the items to write. */
export function choiceOf(writes: readonly Write[], size: number): string {
  const lines = writes.flatMap(({ key, to, locked }) =>
    String(to?.meta ?? '-')
      .split('\t')
      .map((print) => `${locked ? '=' : ''}${print}\t${key}\n`),
  );
  return `${size}\n${lines.join('')}\n`;
}
