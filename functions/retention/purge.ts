import { type Kept, keptBy, type Purged } from '../../shared/protocol/backups/retention.ts';
import { audit } from '../records/audit.ts';
import { readable } from '../records/backups/backups.ts';
import type { Caller } from '../records/caller.ts';
import { keys, partitions } from '../records/keys.ts';
import { changePolicyRecord, readTerms } from '../records/planning/policy.ts';
import { isLive, standing } from '../records/retention/terms.ts';
import type { PurgeOrder } from '../records/rows.ts';
import { Refusal } from '../refusal.ts';
import { isoTime, type Service } from '../service.ts';
import { readBatch } from '../storage/page.ts';
import { update } from '../storage/update.ts';

/** Few enough that a request stays within a Worker's subrequest limit. */
const PURGES_A_REQUEST = 15;
const MOST_ATTEMPTS = 4;

/** A member's vaults are closed first, and then their backups are purged. */
export const MEMBER_CURSOR = /^(vaults|backups)([0-9a-z]{0,26})$/;

/** Purges one backup. Idempotent. */
export async function purgeBackup(service: Service, caller: Caller, id: string): Promise<Purged> {
  const { table, now } = service;
  const record = (await table.get(keys.backup(caller.org, id)))?.value;
  if (record ? record.ended === 'purged' : await table.get(keys.purged(caller.org, id))) {
    return { vaults: [], backups: [id], kept: [] };
  }
  const { member, vault } = readable(caller, id, record, await readTerms(service, caller.org), now());
  const outcome = await purge(service, caller.org, [id], async () => {
    await audit(service, caller, 'purge.backup', { backup: id, member, vault });
    await update(table, keys.vault(caller.org, vault), (row) => row && { ...row, purges: (row.purges ?? 0) + 1 });
  });
  const [kept] = outcome.kept;
  if (kept) throw new Refusal('retained', `Backup ${id} was not purged: ${EXPLANATIONS[kept.reason]}`);
  return { vaults: [], ...outcome };
}

const EXPLANATIONS: Record<Kept['reason'], string> = {
  held: 'a legal hold covers it. `unregret hold list` shows the holds.',
  locked: 'it is younger than the minimum of the retention policy, which nobody can override.',
  pinned: 'it is pinned. `unregret pin --remove ID` frees it.',
};

/** Runs one slice of a member's purge. Protected backups stay readable, and keep their closed vault until they end. */
export async function purgeMember(
  service: Service,
  caller: Caller,
  member: string,
  cursor = 'vaults',
): Promise<Purged> {
  const [, stage, id] = MEMBER_CURSOR.exec(cursor) ?? [];
  return (stage === 'vaults' ? closeVaults : purgeInClosedVaults)(service, caller, member, id || undefined);
}

async function closeVaults(service: Service, caller: Caller, member: string, after?: string): Promise<Purged> {
  const { table, now } = service;
  const source = { records: partitions.vaults(caller.org), index: partitions.memberVaults(caller.org, member) };
  const rows = await readBatch(table, source, after, PURGES_A_REQUEST);
  if (rows.length === 0 && after === undefined) {
    throw new Refusal(
      'not-found',
      `${member} has no vault, so nothing was purged. \`unregret usage\` lists the members.`,
    );
  }
  const vaults = rows.flatMap(({ value }) => (value && !value.purgedAt ? [value.id] : []));
  if (vaults.length > 0) await audit(service, caller, 'purge.member', { member });
  for (const id of vaults) {
    await update(table, keys.vault(caller.org, id), (row) => row && { purgedAt: isoTime(now()), ...row });
  }
  const cursor = rows.length < PURGES_A_REQUEST ? 'backups' : `vaults${rows.at(-1)?.sort}`;
  return { vaults, backups: [], kept: [], cursor };
}

/** The member's client may already be filling a new vault, whose backups stay. */
async function purgeInClosedVaults(service: Service, caller: Caller, member: string, after?: string): Promise<Purged> {
  const { table } = service;
  const { org } = caller;
  const source = { records: partitions.backups(org), index: partitions.memberBackups(org, member) };
  const rows = await readBatch(table, source, after, PURGES_A_REQUEST);
  const backups = rows.flatMap(({ value }) => (value?.member === member && !value.ended ? [value] : []));
  const vaults = await table.getMany(partitions.vaults(org), [...new Set(backups.map(({ vault }) => vault))]);
  const closed = new Set(vaults.filter(({ value }) => value.purgedAt).map(({ sort }) => sort));
  const ids = backups.filter(({ vault }) => closed.has(vault)).map(({ id }) => id);
  const outcome = await purge(service, org, ids, (count) => audit(service, caller, 'purge.member', { member, count }));
  return { vaults: [], ...outcome, ...(rows.length === PURGES_A_REQUEST && { cursor: `backups${rows.at(-1)?.sort}` }) };
}

/**
 * Orders the purge in the row that has the holds, and then carries it out on the rows that have the pins. Both writes
 * are conditional, so a hold or a pin either comes first and keeps the backup, or finds it gone.
 */
async function purge(
  service: Service,
  org: string,
  ids: string[],
  announce: (count: number) => Promise<void>,
): Promise<Pick<Purged, 'backups' | 'kept'>> {
  let announced = false;
  // Each round carries out the order of the one before, and looks at what is left.
  for (let round = 0; round <= MOST_ATTEMPTS; round++) {
    let outcome: Pick<Purged, 'backups' | 'kept'> = { backups: [], kept: [] };
    const { purging } = await changePolicyRecord(service, org, async (record) => {
      const order: PurgeOrder = {};
      outcome = { backups: [], kept: [] };
      for (const { sort: id, value, revision } of await service.table.getMany(partitions.backups(org), ids)) {
        if (value.ended === 'purged') outcome.backups.push(id);
        if (!isLive(value, record.terms, service.now())) continue;
        const reason = keptBy({ ...value, ...standing(value, record.terms, service.now()) });
        if (reason) outcome.kept.push({ id, reason });
        else order[id] = revision;
      }
      const count = Object.keys(order).length;
      if (count === 0) return record;
      if (!announced) await announce(count);
      announced = true;
      return { ...record, purging: order };
    });
    if (!purging) return outcome;
  }
  throw new Refusal('unavailable', 'Other requests kept changing the backup. Try again.', { 'retry-after': '1' });
}
