import { randomId } from '../../shared/protocol/ids.ts';
import { pointersTo } from '../records/backups/backups.ts';
import { blobKeys, keys, POINTER, partitions } from '../records/keys.ts';
import { changePolicyRecord, readTerms } from '../records/planning/policy.ts';
import { ended } from '../records/retention/ending.ts';
import { Meter } from '../records/retention/meter.ts';
import { isLive, settled } from '../records/retention/terms.ts';
import type { BackupRecord, MemberProgress, OrgProgress, SweepRecord, Terms } from '../records/rows.ts';
import { type Position, type Work, walk } from '../records/walk.ts';
import { HOUR, isoTime, type Service } from '../service.ts';
import { errorCode } from '../storage/store-error.ts';
import { update } from '../storage/update.ts';
import { recordStorage } from './storage-days.ts';
import { startVault, VaultSweep } from './sweep-vault.ts';

/** Longer than any request plus the clock skew between two instances. */
const CUTOFF_MARGIN_MILLISECONDS = HOUR;
/** Upper bound on the requests between two pauses, including those that resume and save the sweep. */
const MOST_REQUESTS_A_STEP = 36;
/** A slice ends before the next cron trigger, which would only repeat its work. */
const SLICE_MILLISECONDS = 25_000;

/**
 * Continues the sweep for at most `requests` store requests, or starts one if it is due. Returns whether there is more
 * to do. It takes no lock: concurrent slices repeat each other's work, and one of them saves its progress.
 */
export async function sweepSlice(unmetered: Service, requests: number): Promise<boolean> {
  const { table, now, sweepHours = 1 } = unmetered;
  const started = now();
  const row = await table.get(keys.sweep());
  const last = row?.value;
  // A start time in the future came from a clock that has since been corrected, so don't trust its cutoff.
  const credible = last !== undefined && last.startedAt - started < CUTOFF_MARGIN_MILLISECONDS / 2;
  if (credible && last.orgs.done && started - last.startedAt < sweepHours * HOUR) return false;
  const sweep: SweepRecord = credible && !last.orgs.done ? last : { version: 1, startedAt: started, orgs: {} };

  let spent = 0;
  const count = (): number => spent++;
  const service = { ...unmetered, table: counting(table, count), blobs: counting(unmetered.blobs, count) };
  for await (const _ of sweepOrgs(service, sweep)) {
    if (spent + MOST_REQUESTS_A_STEP > requests || now() - started > SLICE_MILLISECONDS) break;
  }
  await (row ? table.replace(keys.sweep(), sweep, row.revision) : table.create(keys.sweep(), sweep));
  const done = sweep.orgs.done === true;
  logSlice(service, { level: 'info', requests: spent + 2, done });
  return !done;
}

export function logSweepFailure(service: Service, error: unknown): void {
  logSlice(service, { level: 'error', error: { code: errorCode(error) } });
}

function logSlice({ log, now }: Service, fields: object): void {
  log(JSON.stringify({ time: isoTime(now()), requestId: randomId(), event: 'sweep', ...fields }));
}

function sweepOrgs(service: Service, sweep: SweepRecord): Work {
  const cutoff = sweep.startedAt - CUTOFF_MARGIN_MILLISECONDS;
  return walk(service.table, { records: partitions.orgs() }, sweep.orgs, async function* ({ id }) {
    if (sweep.org?.id !== id) sweep.org = { id, backups: {}, members: {}, bytes: 0 };
    yield* sweepOrg(service, cutoff, sweep.org);
    sweep.org = undefined;
  });
}

async function* sweepOrg(service: Service, cutoff: number, org: OrgProgress): Work {
  const { table } = service;
  yield* sweepBackups(service, org.id, cutoff, org.backups);
  yield* walk(table, { records: partitions.storingMembers(org.id) }, org.members, async function* ({ member: name }) {
    if (org.member?.name !== name) org.member = { name, vaults: {}, bytes: 0 };
    yield* sweepMember(service, org.id, cutoff, org.member);
    org.bytes += org.member.bytes;
    org.member = undefined;
  });
  await Meter.recount(table, partitions.meter(org.id), Meter.hourOf(cutoff), org.bytes);
  await recordStorage(service, org.id);
  await changePolicyRecord(service, org.id, (record) => {
    const terms = settled(record.terms, cutoff);
    return terms === record.terms ? record : { ...record, terms };
  });
}

async function* sweepMember(service: Service, org: string, cutoff: number, member: MemberProgress): Work {
  const source = { records: partitions.vaults(org), index: partitions.memberVaults(org, member.name) };
  yield* walk(service.table, source, member.vaults, async function* (vault) {
    // Two members raced for this id, and the other one got it.
    if (vault.member !== member.name) return;
    if (member.vault?.id !== vault.id) member.vault = startVault(vault.id);
    yield* new VaultSweep(service, org, cutoff, member.vault).run(vault);
    member.bytes += member.vault.bytes;
    member.vault = undefined;
  });
  await Meter.recount(service.table, partitions.meter(org, member.name), Meter.hourOf(cutoff), member.bytes);
}

/** Wraps a store so that each method call invokes `count`. */
function counting<Store extends object>(store: Store, count: () => void): Store {
  return new Proxy(store, {
    get(target, name) {
      count();
      return (Reflect.get(target, name) as () => unknown).bind(target);
    },
  });
}

/** Removes the records of the backups that are purged, or had expired by the cutoff. */
async function* sweepBackups(service: Service, org: string, cutoff: number, position: Position): Work {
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
