import { type Consent, isOnCurve, verifyConsent } from '../../../shared/format/consent.ts';
import { keyIdOf, recipientOf, wrapVaultKey } from '../../../shared/format/envelope.ts';
import type { KeyChange, OrgKey, Rewrap, Settled } from '../../../shared/protocol/access/org-key.ts';
import { generateOrgKey, openEnvelope, type StoredKey } from '../../crypto/custody.ts';
import { Refusal } from '../../refusal.ts';
import type { Service } from '../../service.ts';
import { MAX_ROWS_A_READ, type Row } from '../../storage/table.ts';
import { update } from '../../storage/update.ts';
import { custodyOf, knownOrg, readOrg } from '../access/orgs.ts';
import { audit } from '../audit.ts';
import type { Caller } from '../caller.ts';
import { keys, partitions } from '../keys.ts';
import type { OrgRecord, VaultRecord } from '../rows.ts';
import { checkEnvelope } from './vaults.ts';

// A rotation and a change of custody are one thing, in three steps, of which each can be repeated:
//   changeKey    puts a new key first. The earlier ones stay, so every vault still opens.
//   settleKeys   moves the vaults that the service can open to the new key, and then drops its earlier private keys.
//   rewrapVault  moves a vault that only a recovery kit opens, with an envelope from the admin's machine.

/** Keeps a slice within a Worker's subrequest limit. */
const MOST_WRITES_A_SLICE = 10;

export async function changeKey(service: Service, caller: Caller, change: KeyChange): Promise<OrgRecord> {
  const next = change.to ? await checkedKit(change.to) : await generateOrgKey(service.keyring);
  const { kid } = next.publicKey;
  return update(service.table, keys.org(caller.org), async (found): Promise<OrgRecord> => {
    const org = knownOrg(found);
    const [current, ...earlier] = org.keys;
    if (current.publicKey.kid === kid) return org;
    if (current.publicKey.kid !== change.from) {
      throw new Refusal('key-changed', `The organisation's key is ${current.publicKey.kid} now, and was left so.`);
    }
    if (org.settling) throw new Refusal('conflict', 'The last change of key is not finished. Settle it first.');
    if (earlier.some(({ publicKey }) => publicKey.kid === kid)) {
      throw new Refusal('conflict', 'That recovery kit was used before. Make a new one.');
    }
    const to = change.to ? kid : 'managed';
    const signature = current.signer && (await consentOf(current, ['handover', org.id, to], change.signature));
    const action = custodyOf(next) === custodyOf(current) ? 'key.rotate' : 'key.custody';
    await audit(service, caller, action, { key: kid, custody: custodyOf(next) });
    const outgoing = signature ? { ...current, handover: { to, signature } } : current;
    return { ...org, keys: [next, outgoing, ...earlier], settling: {} };
  });
}

/** Runs one slice of a key change. Progress is stored with the organisation, so no caller can make it skip a vault. */
export async function settleKeys(service: Service, orgId: string): Promise<Settled> {
  const { table } = service;
  const org = await readOrg(service, orgId);
  if (!org.settling) return { settled: true };
  const { kid } = org.keys[0].publicKey;

  const rows = await table.query(partitions.vaults(orgId), { after: org.settling.after, limit: MAX_ROWS_A_READ });
  const behind = rows.filter(({ value }) => value.pending || recipientOf(value.wrappedKey) !== kid);
  for (const row of behind.slice(0, MOST_WRITES_A_SLICE)) await moveVault(service, org, row);
  const last = behind.length > MOST_WRITES_A_SLICE ? behind[MOST_WRITES_A_SLICE - 1] : rows[MAX_ROWS_A_READ - 1];

  const { settling } = await update(table, keys.org(orgId), (found): OrgRecord => {
    const stored = knownOrg(found);
    const [current, ...earlier] = stored.keys;
    if (current.publicKey.kid !== kid || !stored.settling) return stored;
    if (last) return { ...stored, settling: { after: last.sort } };
    // Keep a kit's public key: clients follow its handover, and it verifies the rewrapping of its vaults.
    return { ...stored, keys: [current, ...earlier.filter(({ signer }) => signer)], settling: undefined };
  });
  return { settled: !settling };
}

/** Rewraps a vault's key. Writes the row even if unchanged, so any write checked against the outgoing key fails. */
async function moveVault({ table, keyring }: Service, org: OrgRecord, row: Row<VaultRecord>): Promise<void> {
  const key = keys.vault(org.id, row.sort);
  const moved = async (vault: VaultRecord): Promise<VaultRecord> => {
    const inside = await openEnvelope(keyring, org.keys.slice(1), vault.wrappedKey);
    return { ...vault, wrappedKey: inside ? await wrapVaultKey(inside, org.keys[0].publicKey) : vault.wrappedKey };
  };
  if (await table.replace(key, await moved(row.value), row.revision)) return;
  await update(table, key, (current) => current && moved(current));
}

export async function rewrapVault(service: Service, caller: Caller, rewrap: Rewrap): Promise<void> {
  const { id, wrappedKey, signature } = rewrap;
  await update(service.table, keys.vault(caller.org, id), async (vault): Promise<VaultRecord | undefined> => {
    if (!vault) return undefined; // Purged since it was listed.
    // Read after the vault's row, for the reason that `createVault` gives.
    const org = await readOrg(service, caller.org);
    await checkEnvelope(service, org, wrappedKey);
    const recipient = recipientOf(vault.wrappedKey);
    if (recipient === org.keys[0].publicKey.kid) return vault;
    const holder = org.keys.find(({ publicKey }) => publicKey.kid === recipient);
    await consentOf(holder, ['rewrap', org.id, id, wrappedKey], signature);
    return { ...vault, wrappedKey };
  });
}

async function checkedKit(kit: NonNullable<KeyChange['to']>): Promise<StoredKey> {
  const { publicKey, signer } = kit;
  const sound = (await isOnCurve(publicKey)) && (await isOnCurve(signer));
  if (sound && publicKey.kid === (await keyIdOf(publicKey, signer))) return kit;
  throw new Refusal('invalid-request', 'to: must be two points of P-256, with the id that they make');
}

/** Returns the signature if it is this kit's. */
async function consentOf(kit: OrgKey | undefined, consent: Consent, signature: string | undefined): Promise<string> {
  if (kit?.signer && signature && (await verifyConsent(consent, signature, kit.signer))) return signature;
  throw new Refusal('kit-needed', "This needs the signature of the organisation's recovery kit. Nothing was changed.");
}
