import type * as z from 'zod';
import { showsNoChange } from '../../../shared/format/no-change.ts';
import {
  AfterFields,
  Backup,
  BackupFields,
  type BackupWithPacks,
  type NewAfter,
  type NewBackup,
  outcomeOf,
} from '../../../shared/protocol/backups/backup.ts';
import type { BackupFilter } from '../../../shared/protocol/backups/timeline.ts';
import { backupIdPrefix, isShortFor } from '../../../shared/protocol/ids.ts';
import type { Page, PageQuery } from '../../../shared/protocol/paging.ts';
import { Refusal } from '../../refusal.ts';
import { isoTime, type Service } from '../../service.ts';
import { readPage } from '../../storage/page.ts';
import type { Partition } from '../../storage/table.ts';
import { update } from '../../storage/update.ts';
import { mayRead } from '../access/tokens.ts';
import type { Caller } from '../caller.ts';
import { keys, POINTER, type Pointer, partitions } from '../keys.ts';
import { readTerms } from '../planning/policy.ts';
import { isLive, standing } from '../retention/terms.ts';
import type { BackupRecord, Terms } from '../rows.ts';
import { writableVault } from '../vaults/vaults.ts';
import { underLeases } from './leases.ts';
import { readPackList, storePackList } from './pack-lists.ts';

export async function commitBackup(
  service: Service,
  caller: Caller,
  { leases, ...fields }: NewBackup,
): Promise<Backup> {
  const { table, now } = service;
  const { org, member } = caller;
  const [terms] = await Promise.all([readTerms(service, org), writableVault(service, caller, fields.vault)]);
  const gone = (): Refusal => new Refusal('backup-gone', `Backup ${fields.id} was purged, or has expired.`);
  const record = await update(table, keys.backup(org, fields.id), async (current): Promise<BackupRecord> => {
    // A retry needs no live leases: the record has held its packs since the first attempt.
    if (current) return current;
    if (await table.get(keys.purged(org, fields.id))) throw gone();
    return underLeases(service, { org, vault: fields.vault, leases }, async () => {
      const packs = await storePackList(service, org, fields.id, leases);
      const indexes = pointersTo(org, { ...fields, member });
      await Promise.all(indexes.map((partition) => table.create({ partition, sort: fields.id }, POINTER)));
      return { ...fields, member, committedAt: isoTime(now()), packs };
    });
  });
  if (!isLive(record, terms, now())) throw gone();
  if (same(BackupFields, record, fields)) return shown(record, terms, now());
  throw new Refusal('conflict', `Backup ${fields.id} exists with other content, and was left as it is.`);
}

export async function commitAfter(service: Service, caller: Caller, id: string, newAfter: NewAfter): Promise<Backup> {
  const { leases, ...after } = newAfter;
  const terms = await readTerms(service, caller.org);
  const record = await update(service.table, keys.backup(caller.org, id), async (found): Promise<BackupRecord> => {
    const current = readable(caller, id, found, terms, service.now());
    await writableVault(service, caller, current.vault);
    if (current.after) return current;
    return underLeases(service, { org: caller.org, vault: current.vault, leases }, async () => {
      return { ...current, after, afterPacks: await storePackList(service, caller.org, id, leases) };
    });
  });
  if (same(AfterFields, record.after, after)) return shown(record, terms, service.now());
  throw new Refusal('conflict', `Backup ${id} has another after record, which was left as it is.`);
}

export async function readBackup(service: Service, caller: Caller, id: string): Promise<BackupWithPacks> {
  const [terms, row] = await Promise.all([
    readTerms(service, caller.org),
    service.table.get(keys.backup(caller.org, id)),
  ]);
  const record = readable(caller, id, row?.value, terms, service.now());
  const lists = [record.packs, record.afterPacks ?? []].map((list) => readPackList(service, caller.org, id, list));
  return { ...shown(record, terms, service.now()), packs: [...new Set((await Promise.all(lists)).flat())] };
}

export async function listBackups(
  service: Service,
  caller: Caller,
  query: BackupFilter & PageQuery,
): Promise<Page<Backup>> {
  const member = query.member ?? (caller.role === 'admin' ? undefined : caller.member);
  if (member !== undefined && !mayRead(caller, member)) {
    throw new Refusal('forbidden', "Only an admin may list another member's backups.");
  }
  const [terms, now] = [await readTerms(service, caller.org), service.now()];
  const filter = { ...query, member };
  // Ids start with the time, so `until` says where to start and `since` where to stop.
  const since = query.since ? backupIdPrefix(Date.parse(query.since)) : '';
  const oldest = query.turn && query.turn > since ? query.turn : since;
  const { items, cursor } = await readPage(service.table, {
    limit: query.limit,
    cursor: query.cursor ?? (query.until && backupIdPrefix(Date.parse(query.until) + 1)),
    descending: true,
    records: partitions.backups(caller.org),
    index: indexFor(caller, filter),
    select: (record) =>
      record.id > oldest && matches(record, filter) && isLive(record, terms, now)
        ? shown(record, terms, now)
        : undefined,
  });
  return cursor && cursor > oldest ? { items, cursor } : { items };
}

/** Picks the index to list from. A cursor is an id from the index, so only an admin may use one that spans members. */
function indexFor({ org, role }: Caller, filter: BackupFilter): Partition<Pointer> | undefined {
  const { member, project, only } = filter;
  if (role === 'admin' && (only === 'stopped' || only === 'pinned')) return partitions.markedBackups(org, only);
  if (member !== undefined) return indexesOf(org, member, filter)[0];
  return project === undefined ? undefined : partitions.projectBackups(org, project);
}

export function shown(record: BackupRecord, terms: Terms, now: number): Backup {
  return Backup.parse({ ...record, ...standing(record, terms, now) });
}

/** Every index that holds a backup. */
export function pointersTo(
  org: string,
  backup: BackupFields & Pick<BackupRecord, 'member' | 'pinned' | 'keptUntil'>,
): Partition<Pointer>[] {
  const { member, vault, project, undo, stopped, pinned, keptUntil } = backup;
  return [
    ...indexesOf(org, member, backup),
    partitions.vaultBackups(org, vault),
    ...(undo ? [partitions.vaultUndos(org, vault)] : []),
    ...(project === undefined ? [] : [partitions.projectBackups(org, project)]),
    ...(stopped ? [partitions.markedBackups(org, 'stopped')] : []),
    // The pointer stays after a pin is removed: deleting it could race with the next pin.
    ...(pinned || keptUntil ? [partitions.markedBackups(org, 'pinned')] : []),
  ];
}

/** The indexes that hold a member's backups with these tags, narrowest first. */
function indexesOf(org: string, member: string, tags: Pick<BackupFilter, 'session' | 'project'>): Partition<Pointer>[] {
  const tagged = (['session', 'project'] as const).flatMap((name) => {
    const tag = tags[name];
    return tag === undefined ? [] : [partitions.taggedBackups(org, member, name, tag)];
  });
  return [...tagged, partitions.memberBackups(org, member)];
}

function matches(backup: Backup, filter: BackupFilter): boolean {
  if (filter.changed && showsNoChange(backup)) return false;
  const marks = { gaps: backup.coverage !== 'full', stopped: outcomeOf(backup).stopped, pinned: backup.pinned };
  if (filter.only && !marks[filter.only]) return false;
  if (filter.kind && !backup.kinds.includes(filter.kind)) return false;
  if (filter.tier && !backup.tiers.some((tier) => tier === filter.tier)) return false;
  if (filter.id && !isShortFor(filter.id, backup.id)) return false;
  if (filter.sessionStart && !backup.session?.startsWith(filter.sessionStart)) return false;
  const names = ['member', 'session', 'turn', 'project', 'coverage'] as const;
  return names.every((name) => filter[name] === undefined || filter[name] === backup[name]);
}

/** Throws unless the caller may read this backup. An ended backup gives the same result before and after a sweep. */
export function readable(
  caller: Caller,
  id: string,
  record: BackupRecord | undefined,
  terms: Terms,
  now: number,
): BackupRecord {
  if (record && mayRead(caller, record.member) && isLive(record, terms, now)) return record;
  throw new Refusal('not-found', `This token has no backup ${id}. It may have expired, or been purged.`);
}

/** Compares two values after parsing, which drops unknown fields and puts the rest in a fixed order. */
function same(schema: z.ZodType, a: unknown, b: unknown): boolean {
  return JSON.stringify(schema.parse(a)) === JSON.stringify(schema.parse(b));
}
