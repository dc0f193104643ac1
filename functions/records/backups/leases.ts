import type { Lease, LeaseRequest, Leases } from '../../../shared/protocol/backups/pack.ts';
import { Refusal } from '../../refusal.ts';
import { HOUR, type Service } from '../../service.ts';
import { update } from '../../storage/update.ts';
import type { Caller } from '../caller.ts';
import { blobKeys, keys } from '../keys.ts';
import type { PackRecord } from '../rows.ts';
import { writableVault } from '../vaults/vaults.ts';
import { held } from './packs.ts';

/**
 * Time that a lease must have left at commit. Far longer than a request, so the record is written before it expires.
 */
export const COMMIT_MARGIN_MILLISECONDS = HOUR;

export async function leasePacks(service: Service, caller: Caller, { vault, packs }: LeaseRequest): Promise<Leases> {
  await writableVault(service, caller, vault);
  const ids = [...new Set(packs)];
  const leases = await Promise.all(ids.map((id) => leasePack(service, caller.org, vault, id)));
  return { leases: leases.filter((lease) => lease !== undefined), lost: ids.filter((_, index) => !leases[index]) };
}

/**
 * Prepares a record that relies on these leases, if they are genuine and unexpired. The check needs no read: a lease's
 * proof shows that the pack's row holds the pack until the lease ends.
 */
export async function underLeases<Prepared>(
  { keyring, now }: Service,
  { org, vault, leases }: { org: string; vault: string; leases: Lease[] },
  prepare: () => Promise<Prepared>,
): Promise<Prepared> {
  for (const { pack, until, proof } of leases) {
    if (!(await keyring.verify('lease', [org, vault, pack, until], proof))) {
      throw new Refusal('lease-invalid', `The lease on pack ${pack} is not genuine. Lease it and commit again.`);
    }
  }
  checkLive(leases, now());
  const prepared = await prepare();
  // Check again, because a laptop in local mode can sleep for days in the middle of a request.
  checkLive(leases, now());
  return prepared;
}

function checkLive(leases: Lease[], now: number): void {
  const ended = leases.find(({ until }) => Date.parse(until) < now + COMMIT_MARGIN_MILLISECONDS);
  if (!ended) return;
  throw new Refusal(
    'lease-expired',
    `The lease on pack ${ended.pack} runs to ${ended.until}. Renew it and commit again.`,
  );
}

/** A lease and a sweep's mark are conditional writes to the same row, so if they race only one succeeds. */
async function leasePack(service: Service, org: string, vault: string, pack: string): Promise<Lease | undefined> {
  const { table, blobs, keyring, now } = service;
  const record = await update(table, keys.pack(org, vault, pack), async (current): Promise<PackRecord | undefined> => {
    if (current?.state === 'uploaded') return held(current, now());
    if (current?.state !== 'announced') return current;
    const stored = (await blobs.size(blobKeys.pack(org, vault, pack))) === current.size;
    return stored ? { ...held(current, now()), state: 'uploaded' } : current;
  });
  if (record?.state !== 'uploaded') return undefined;
  const until = record.heldUntil;
  return { pack, until, proof: await keyring.sign('lease', [org, vault, pack, until]) };
}
