import { type ChangeEntry, type ItemEntry, isUnread } from '../../../shared/format/record.ts';
import { child, isWithin } from '../../system/disk/paths.ts';
import { ignoreDamage } from '../../vault/chunks.ts';
import type { Context } from '../context.ts';
import { History } from './history.ts';
import { isOnThisDisk } from './move.ts';
import { Part } from './part.ts';
import type { StoredBackup } from './stored.ts';

/** What one backup knows of a path on this machine, and of what is below it. */
export interface Version {
  backup: StoredBackup;
  part: Part;
  /** `saved`: nobody read the state after the call. `unchanged`: the call left it alone. */
  event: 'removed' | 'modified' | 'created' | 'saved' | 'unchanged';
  /** The path itself, before the call. */
  entry: ItemEntry | undefined;
}

/** Newest first. With `changedOnly`, backups that are known to have left the path alone are not even opened. */
export async function* versionsOf(
  context: Context,
  path: string,
  query: { changedOnly: boolean; thisDiskOnly?: boolean },
): AsyncIterable<Version> {
  for await (const backup of new History(context.account, context.reading).list({ changed: query.changedOnly })) {
    if (
      !backup.record.kinds.includes('files') ||
      (query.thisDiskOnly && !backup.isOfThisDisk) ||
      (query.changedOnly && backup.surelyLeftAlone((key) => isWithin(key, path)))
    )
      continue;
    const version = await versionIn(context, backup, path).catch(ignoreDamage);
    if (version && !(query.changedOnly && version.event === 'unchanged')) yield version;
  }
}

/** The entries at and below a path. Other keys sort between the two, such as `a.txt` between `a` and `a/x`. */
export async function* under<Entry extends { key: string }>(
  path: string,
  from: (key: string) => AsyncIterable<Entry> | Entry[],
): AsyncIterable<Entry> {
  for await (const entry of from(path)) {
    if (entry.key === path) yield entry;
    break;
  }
  for await (const entry of from(child(path, ''))) {
    if (!isWithin(entry.key, path)) return;
    yield entry;
  }
}

export async function localFileParts(context: Context, backup: StoredBackup): Promise<Part[]> {
  const parts = backup.record.kinds.includes('files') ? await Part.of(context, backup, 'files') : [];
  return parts.filter(({ step }) => isOnThisDisk(step));
}

async function versionIn(context: Context, backup: StoredBackup, path: string): Promise<Version | undefined> {
  let unchanged: Version | undefined;
  for (const part of await localFileParts(context, backup)) {
    const saved = await first(
      under(path, (key) => backup.entries(part.capture.items, key)),
      (one) => !isUnread(one),
    );
    const entry = saved?.key === path ? (saved as ItemEntry) : undefined;
    const change = await first(under(path, (key) => backup.changes(part.index, key) ?? []));
    if (change) return { backup, part, entry, event: eventOf(change, path) };
    if (saved)
      unchanged ??= { backup, part, entry, event: part.hasAfter && !backup.after?.ongoing ? 'unchanged' : 'saved' };
  }
  return unchanged;
}

function eventOf({ key, before, after }: ChangeEntry, path: string): Version['event'] {
  return key !== path || (before && after) ? 'modified' : before ? 'removed' : 'created';
}

export async function first<T>(items: AsyncIterable<T>, wanted = (_: T): boolean => true): Promise<T | undefined> {
  for await (const item of items) if (wanted(item)) return item;
  return undefined;
}
