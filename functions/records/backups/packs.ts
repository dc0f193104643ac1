import {
  type Download,
  LEASE_MILLISECONDS,
  type NewPack,
  Pack,
  type Upload,
} from '../../../shared/protocol/backups/pack.ts';
import { GIGABYTE } from '../../../shared/protocol/backups/policy.ts';
import type { Page, PageQuery } from '../../../shared/protocol/paging.ts';
import { Refusal } from '../../refusal.ts';
import { HOUR, isoTime, type Service } from '../../service.ts';
import { readPage } from '../../storage/page.ts';
import { StoreError } from '../../storage/store-error.ts';
import { update } from '../../storage/update.ts';
import { audit } from '../audit.ts';
import type { Caller } from '../caller.ts';
import { blobKeys, keys, partitions } from '../keys.ts';
import { readPolicy } from '../planning/policy.ts';
import { Meter } from '../retention/meter.ts';
import type { PackRecord } from '../rows.ts';
import { readableVault, writableVault } from '../vaults/vaults.ts';

export async function announcePack(service: Service, caller: Caller, pack: NewPack): Promise<Upload> {
  const { table, blobs } = service;
  await writableVault(service, caller, pack.vault);
  const now = service.now();
  await update(table, keys.pack(caller.org, pack.vault, pack.id), async (current): Promise<PackRecord> => {
    if (!current) {
      await admit(service, caller, pack.size, now);
      const times = { createdAt: isoTime(now), heldUntil: isoTime(now + LEASE_MILLISECONDS) };
      return { version: 1, ...pack, state: 'announced', ...times };
    }
    if (current.size !== pack.size || current.sha256 !== pack.sha256 || current.indexSize !== pack.indexSize) {
      throw new Refusal('conflict', `Pack ${pack.id} exists with other bytes, and was left as it is.`);
    }
    if (current.state === 'marked') {
      throw new Refusal('pack-swept', `Pack ${pack.id} went unused and is being deleted. Upload it under a new id.`);
    }
    return held(current, now);
  });
  return blobs.signUpload(blobKeys.pack(caller.org, pack.vault, pack.id), pack, now);
}

/** Extends the record's hold to a full lease. Skipped if within an hour of that, to limit writes for a busy pack. */
export function held(record: PackRecord, now: number): PackRecord {
  const until = now + LEASE_MILLISECONDS;
  return Date.parse(record.heldUntil) > until - HOUR ? record : { ...record, heldUntil: isoTime(until) };
}

export async function listPacks(
  service: Service,
  caller: Caller,
  vault: string,
  query: PageQuery,
): Promise<Page<Pack>> {
  await readableVault(service, caller, vault);
  return readPage(service.table, {
    ...query,
    records: partitions.packs(caller.org, vault),
    select: (record) => (record.state === 'uploaded' ? Pack.parse(record) : undefined),
  });
}

export async function downloadPack(service: Service, caller: Caller, vault: string, id: string): Promise<Download> {
  const { table, blobs, now } = service;
  const { member } = await readableVault(service, caller, vault);
  const record = (await table.get(keys.pack(caller.org, vault, id)))?.value;
  if (!record || record.state === 'marked') throw new Refusal('not-found', `Vault ${vault} has no pack ${id}.`);
  await audit(service, caller, 'pack.download', { vault, pack: id, member }).catch((error) => {
    // On a full disk in local mode, skip the audit event: undo may be what frees space, and the reader owns the log.
    if (!(service.local && error instanceof StoreError && error.code === 'SQLITE_FULL')) throw error;
  });
  return { ...Pack.parse(record), url: await blobs.signDownload(blobKeys.pack(caller.org, vault, id), now()) };
}

/** Counts a new pack, or refuses it. Uploads that are admitted at the same moment may each overshoot by a pack. */
async function admit(service: Service, { org, member }: Caller, bytes: number, now: number): Promise<void> {
  const [{ quota }, ofOrg, ofMember] = await Promise.all([
    readPolicy(service, org),
    Meter.read(service.table, org),
    Meter.read(service.table, org, member),
  ]);
  const limits = [
    { meter: ofOrg, gigabytes: quota.gigabytes, whose: 'the organisation', setting: 'quota.gigabytes' },
    { meter: ofMember, gigabytes: quota.memberGigabytes, whose: member, setting: 'quota.memberGigabytes' },
  ];
  for (const { meter, gigabytes, whose, setting } of limits) {
    if (gigabytes === null || meter.stored.storedBytes + bytes <= gigabytes * GIGABYTE) continue;
    throw new Refusal(
      'quota-exceeded',
      `The storage quota of ${whose}, ${gigabytes} GB, has no room for this upload. No stored backup was removed. ` +
        `An admin can raise it with \`unregret policy set ${setting} N\`.`,
    );
  }
  await Promise.all(limits.map(({ meter }) => meter.add(bytes, now)));
}
