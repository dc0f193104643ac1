import { type ItemEntry, isUnread } from '../../../shared/format/record.ts';
import type { FileMeta } from '../../kinds/common/file-meta.ts';
import { Depth, depthAt, type FilesScope } from '../../kinds/files/index.ts';
import { child } from '../../system/disk/paths.ts';
import type { Context } from '../context.ts';
import { History } from './history.ts';
import type { Part } from './part.ts';
import type { StoredBackup } from './stored.ts';
import { localFileParts, under } from './versions.ts';

/** The entries of a folder that one backup supplies. */
export interface Piece {
  part: Part;
  entries: ItemEntry[];
  /** The entries were saved before the requested time, so a file that exists now may be closer to that time. */
  onlyIfMissing?: boolean;
}

/**
 * Reconstructs a folder as of a time. Each path comes from the first later backup that holds it, or shows that it did
 * not exist. Other paths come from earlier backups. The result is empty if no later backup covers anything. Only
 * backups of the same disk as `like` count, since another machine may have other files at the same path.
 */
export async function folderAsOf(context: Context, folder: string, at: Date, like: StoredBackup): Promise<Piece[]> {
  const later: Part[] = [];
  const known = new Known(folder);
  let earlier = false;
  const takeLater = async (): Promise<void> => {
    for (const part of later.splice(0).reverse()) if (!known.whole) await known.learn(part);
  };
  for await (const backup of new History(context.account, context.reading).list()) {
    if (like.isOfThisDisk ? !backup.isOfThisDisk : backup.record.vault !== like.record.vault) continue;
    earlier ||= new Date(backup.record.capturedAt) < at;
    if (earlier) await takeLater();
    if (earlier && (known.whole || known.pieces.length === 0)) break;
    for (const part of await localFileParts(context, backup)) {
      if (earlier) await known.learn(part, { earlier });
      else later.push(part);
    }
  }
  await takeLater();
  // Sort so that a folder is created before its contents.
  return known.pieces.sort((a, b) => ((a.entries[0]?.key ?? '') < (b.entries[0]?.key ?? '') ? -1 : 1));
}

export async function savedUnder({ backup, capture }: Part, path: string): Promise<ItemEntry[]> {
  const entries: ItemEntry[] = [];
  for await (const entry of under(path, (key) => backup.entries(capture.items, key))) {
    if (!isUnread(entry)) entries.push(entry);
  }
  return entries;
}

/** The folder's state, as far as the backups read so far determine it. */
class Known {
  readonly pieces: Piece[] = [];
  /** A backup held the whole folder, so the others have nothing to add. */
  whole = false;
  readonly #keys = new Set<string>();
  /** A path that one of these covers and does not hold did not exist. */
  readonly #scopes: FilesScope[] = [];

  constructor(private readonly folder: string) {}

  async learn(part: Part, { earlier = false } = {}): Promise<void> {
    const { backup, index, capture } = part;
    const scope = capture.scope as FilesScope;
    // Skip paths that an earlier call changed: their state after that call is not stored.
    for await (const { key } of earlier ? under(this.folder, (from) => backup.changes(index, from) ?? []) : []) {
      this.#keys.add(key);
    }
    const entries: ItemEntry[] = [];
    let complete = !(await backup.manifest()).gaps.some(({ code }) => code === 'deadline');
    let relevant = scope.roots.some(({ path }) => `${path}/`.startsWith(child(this.folder, '')));
    for await (const entry of under(this.folder, (from) => backup.entries(capture.items, from))) {
      relevant = true;
      if (isUnread(entry)) complete &&= entry.gap === 'rebuildable';
      else if (this.#isOpen(entry.key) && ((entry.meta as FileMeta).type !== 'file' || entry.content))
        entries.push(entry);
    }
    for (const { key } of entries) this.#keys.add(key);
    if (entries.length > 0) this.pieces.push({ part, entries, onlyIfMissing: earlier });
    if (!complete || !relevant) return;
    this.#scopes.push(scope);
    this.whole ||= depthAt(scope, child(this.folder, 'any/name')) === Depth.content;
  }

  #isOpen(key: string): boolean {
    return !this.#keys.has(key) && !this.#scopes.some((scope) => depthAt(scope, key) === Depth.content);
  }
}
