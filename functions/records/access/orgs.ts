import type { Org } from '../../../shared/protocol/access/org.ts';
import { type Custody, OrgKey } from '../../../shared/protocol/access/org-key.ts';
import { randomId } from '../../../shared/protocol/ids.ts';
import { generateOrgKey } from '../../crypto/custody.ts';
import { Refusal } from '../../refusal.ts';
import { isoTime, type Service } from '../../service.ts';
import { update } from '../../storage/update.ts';
import type { Caller } from '../caller.ts';
import { keys } from '../keys.ts';
import type { OrgRecord } from '../rows.ts';

/** Creates an organisation, or returns the existing one with this id. */
export function createOrg({ table, keyring, now }: Service, name: string, id = randomId()): Promise<OrgRecord> {
  return update(table, keys.org(id), async (current): Promise<OrgRecord> => {
    if (current) return current;
    const key = await generateOrgKey(keyring);
    return { version: 1, id, name, createdAt: isoTime(now()), keys: [key] };
  });
}

export async function readOrg({ table }: Service, id: string): Promise<OrgRecord> {
  return knownOrg((await table.get(keys.org(id)))?.value);
}

export function knownOrg(org: OrgRecord | undefined): OrgRecord {
  if (org) return org;
  throw new Refusal('unauthenticated', "The token's organisation is not on this service. Check the URL.");
}

export function custodyOf({ signer }: OrgKey): Custody {
  return signer ? 'customer' : 'managed';
}

/** Parsing a key leaves its private half out. */
export function describeOrg({ id, name, keys, settling }: OrgRecord, { member, role }: Caller): Org {
  const current = { custody: custodyOf(keys[0]), publicKey: keys[0].publicKey };
  return { id, name, ...current, keys: keys.map((key) => OrgKey.parse(key)), settled: !settling, member, role };
}
