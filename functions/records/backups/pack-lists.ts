import type { Lease } from '../../../shared/protocol/backups/pack.ts';
import { sha256 } from '../../crypto/digest.ts';
import { Refusal } from '../../refusal.ts';
import type { Service } from '../../service.ts';
import { blobKeys } from '../keys.ts';
import type { PackList } from '../rows.ts';

const MOST_PACKS_IN_A_ROW = 64;

/** The blob is named by its content's hash, so racing commits with different lists cannot get each other's. */
export async function storePackList(
  { blobs }: Service,
  org: string,
  backup: string,
  leases: Lease[],
): Promise<PackList> {
  const packs = [...new Set(leases.map(({ pack }) => pack))].sort();
  if (packs.length <= MOST_PACKS_IN_A_ROW) return packs;
  const text = JSON.stringify({ version: 1, packs });
  const digest = await sha256(text);
  await blobs.create(blobKeys.packList(org, backup, digest), new TextEncoder().encode(text));
  return { sha256: digest };
}

/** Throws rather than return an incomplete list, because the sweep deletes packs that no list names. */
export async function readPackList({ blobs }: Service, org: string, backup: string, list: PackList): Promise<string[]> {
  if (Array.isArray(list)) return list;
  const text = new TextDecoder().decode(await blobs.read(blobKeys.packList(org, backup, list.sha256)));
  if ((await sha256(text)) === list.sha256) return JSON.parse(text).packs;
  throw new Refusal('internal', `The list of packs of backup ${backup} is missing from the bucket, or damaged.`);
}
