import { MOST_LISTED_IDS } from '../../shared/format/record.ts';
import { UndoneBy } from '../../shared/format/undone.ts';
import { grouped } from '../../shared/lists.ts';
import type { Backup } from '../../shared/protocol/backups/backup.ts';
import type { TimelineEntry } from '../../shared/protocol/backups/timeline.ts';
import { MAX_PAGE_ITEMS } from '../../shared/protocol/paging.ts';
import { readBackup } from '../records/backups/backups.ts';
import type { Caller } from '../records/caller.ts';
import { partitions } from '../records/keys.ts';
import type { Service } from '../service.ts';
import { readPage } from '../storage/page.ts';
import { StoreError } from '../storage/store-error.ts';
import { ChunkFinder, USUAL_LIMITS } from './chunks.ts';
import type { Opener, Unsealed } from './opener.ts';

/** Marks the entries that a later undo of their own installation took back, wholly or in part. Entries are newest first. */
export async function markUndone(
  service: Service,
  caller: Caller,
  opener: Opener,
  entries: TimelineEntry[],
): Promise<void> {
  const undoesOf = async (id: string, { header, cipher }: Unsealed): Promise<string[] | undefined> => {
    if (header.undoes?.length !== MOST_LISTED_IDS) return header.undoes;
    try {
      const backup = await readBackup(service, caller, id);
      return (await new ChunkFinder(service, caller.org, backup, cipher, USUAL_LIMITS).manifest(header)).undoes;
    } catch (error) {
      if (error instanceof StoreError) throw error;
      return header.undoes;
    }
  };

  const open = entries.filter(({ locked }) => !locked);
  const marking = Array.from(
    grouped(open, ({ vault }) => vault),
    async ([vault, ofVault]) => {
      const undoneBy = new UndoneBy();
      const standing = new Map<string, string | undefined>();
      for (const undo of (await undosAfter(service, caller.org, vault, ofVault.at(-1)?.id)).reverse()) {
        const opened = await opener.unseal(undo);
        if (typeof opened === 'string') continue;
        const undoes = await undoesOf(undo.id, opened);
        standing.set(
          undo.id,
          undoneBy.see({ ...opened, id: undo.id, isOwn: true, undoes: Array.isArray(undoes) ? undoes : [] }),
        );
      }
      for (const entry of ofVault) {
        const { id } = entry;
        entry.undoneBy = standing.has(id) ? standing.get(id) : undoneBy.see({ id, header: {}, isOwn: true });
        if (!entry.undoneBy && undoneBy.hasBegun(entry)) entry.partlyUndone = true;
      }
    },
  );
  await Promise.all(marking);
}

/** A vault's undos that came after this backup, oldest first, and as many as a page holds. */
async function undosAfter(
  { table }: Service,
  org: string,
  vault: string,
  after: string | undefined,
): Promise<Backup[]> {
  const source = { records: partitions.backups(org), index: partitions.vaultUndos(org, vault) };
  return (await readPage(table, { ...source, cursor: after, limit: MAX_PAGE_ITEMS, select: (record) => record })).items;
}
