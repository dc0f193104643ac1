import type { Hash } from '../../../shared/format/cipher.ts';
import { type ChangeEntry, type Entry, type ItemEntry, isUnread } from '../../../shared/format/record.ts';
import { readNode } from '../../../shared/format/tree.ts';
import type { Backup } from '../../../shared/protocol/backups/backup.ts';
import { ServiceError } from '../../client/index.ts';
import { isWithin } from '../../system/disk/paths.ts';
import { messageOf } from '../../system/errors.ts';
import type { History } from '../undo/history.ts';
import type { StoredBackup } from '../undo/stored.ts';

export interface Holder {
  backup: Backup;
  /** The first item of the backup that matched the search. */
  key: string;
}

export interface Holders {
  /** Backups that hold the path, or something below it. */
  holders: Holder[];
  /** Backups that hold some of the same content under another name, and so keep it readable. */
  copies: Holder[];
  /** Backups that could not be opened, so their content is unknown. */
  unchecked: { backup: Backup; reason: string }[];
}

/**
 * Opens backups to find a path, which the service cannot see. A snapshot holds a file whether or not its call touched
 * it, and shares the chunks with every other backup of it, so purging any fewer than all of them removes nothing.
 */
export async function findHolders(
  history: History,
  backups: Backup[],
  pathsIn: (workspace: string) => string[],
): Promise<Holders> {
  const found: Holders = { holders: [], copies: [], unchecked: [] };
  const inspect = async (
    backup: Backup,
    list: Holder[],
    search: (opened: StoredBackup) => Search,
  ): Promise<boolean> => {
    try {
      const opened = await history.open(backup);
      if (opened.header.plain) throw new Error("it holds commands' output, in which no path can be found");
      const key = await search(opened).in(opened);
      if (key !== undefined) list.push({ backup, key });
      return key !== undefined;
    } catch (error) {
      if (error instanceof ServiceError && (error.status === 0 || error.status >= 429)) throw error;
      found.unchecked.push({ backup, reason: messageOf(error) });
      return true;
    }
  };

  const content = new Set<Hash>();
  const searches = new Map<string, Search>();
  const byPath = ({ header, move }: StoredBackup): Search => {
    // The search reads the keys as they were stored.
    const paths = pathsIn(header.workspace).flatMap((path) => [path, move?.back.of(path) ?? path]);
    const matches = (item: ItemEntry): boolean => {
      if (!paths.some((path) => isWithin(item.key, path))) return false;
      for (const hash of item.content?.chunks ?? []) content.add(hash);
      return true;
    };
    const search = searches.get(paths.join('\0')) ?? new Search(matches);
    searches.set(paths.join('\0'), search);
    return search;
  };
  const others: Backup[] = [];
  for (const backup of backups) if (!(await inspect(backup, found.holders, byPath))) others.push(backup);

  const byContent = new Search((item) => item.content?.chunks.some((hash) => content.has(hash)) ?? false);
  for (const backup of content.size > 0 ? others : []) await inspect(backup, found.copies, () => byContent);
  return found;
}

/** Runs `matches` on every item of some backups. Caches by node, since successive snapshots share most nodes. */
class Search {
  readonly #firstMatchByNode = new Map<Hash, string | undefined>();

  constructor(private readonly matches: (item: ItemEntry) => boolean) {}

  async in(backup: StoredBackup): Promise<string | undefined> {
    const saved = (await backup.manifest()).steps.flatMap(({ capture }) => [capture?.items, capture?.payload]);
    // An after record has no content, but it has the hashes that open it.
    const changed = backup.after?.steps.map((step) => step?.changes) ?? [];
    return this.#below([...saved, ...changed], backup);
  }

  async #below(nodes: (Hash | undefined)[], backup: StoredBackup): Promise<string | undefined> {
    let first: string | undefined;
    for (const node of nodes) {
      if (node === undefined) continue;
      if (!this.#firstMatchByNode.has(node)) {
        const { nodes: children, entries } = readNode<Entry | ChangeEntry>(await backup.read(node));
        const [match] = entries.flatMap(itemsOf).filter(this.matches);
        this.#firstMatchByNode.set(node, match?.key ?? (await this.#below(children, backup)));
      }
      first ??= this.#firstMatchByNode.get(node);
    }
    return first;
  }
}

function itemsOf(entry: Entry | ChangeEntry): ItemEntry[] {
  const sides = 'before' in entry || 'after' in entry ? [entry.before, entry.after] : [entry as Entry];
  return sides.filter((side): side is ItemEntry => side !== undefined && !isUnread(side));
}
