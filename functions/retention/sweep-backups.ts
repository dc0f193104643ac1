import { pointersTo } from '../records/backups/backups.ts';
import { blobKeys, keys, POINTER, partitions } from '../records/keys.ts';
import { readTerms } from '../records/planning/policy.ts';
import { ended } from '../records/retention/ending.ts';
import { isLive } from '../records/retention/terms.ts';
import type { BackupRecord, Terms } from '../records/rows.ts';
import { type Position, type Work, walk } from '../records/walk.ts';
import type { Service } from '../service.ts';
import { update } from '../storage/update.ts';

/** Removes the records of the backups that are purged, or had expired by the cutoff. */
export async function* sweepBackups(service: Service, org: string, cutoff: number, position: Position): Work {
  if (position.done) return;
  const terms = await readTerms(service, org);
  yield* walk(service.table, { records: partitions.backups(org) }, position, async (backup) => {
    if (!isLive(backup, terms, cutoff)) await remove(service, org, backup, terms, cutoff);
  });
}

/** Marks the row first and deletes it last, so that after a crash it tells the next sweep what remains. */
async function remove(service: Service, org: string, seen: BackupRecord, terms: Terms, cutoff: number): Promise<void> {
  const { table, blobs } = service;
  const key = keys.backup(org, seen.id);
  // Re-check expiry in a conditional write: the backup may have been pinned since it was listed.
  await update(table, key, (row) => (row && !row.ended && !isLive(row, terms, cutoff) ? ended(row, 'expired') : row));
  // Read the pointers before confirming the mark, so they cannot belong to a later backup with the same id.
  const pointerKeys = pointersTo(org, seen).map((partition) => ({ partition, sort: seen.id }));
  const pointers = await Promise.all(pointerKeys.map(async (key) => ({ key, row: await table.get(key) })));
  const marked = await table.get(key);
  if (!marked?.value.ended) return;

  if (marked.value.ended === 'purged') await table.create(keys.purged(org, seen.id), POINTER);
  for (const list of [marked.value.packs, marked.value.afterPacks]) {
    if (list && !Array.isArray(list)) await blobs.delete(blobKeys.packList(org, seen.id, list.sha256));
  }
  await Promise.all(pointers.map(({ key, row }) => row && table.delete(key, row.revision)));
  await table.delete(key, marked.revision);
}
