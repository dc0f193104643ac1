import { recipientOf } from '../../../shared/format/envelope.ts';
import { type NewVault, Vault } from '../../../shared/protocol/access/vault.ts';
import type { VaultStatus } from '../../../shared/protocol/backups/retention.ts';
import type { Page, PageQuery } from '../../../shared/protocol/paging.ts';
import { openEnvelope } from '../../crypto/custody.ts';
import { sameSecret } from '../../crypto/digest.ts';
import { Refusal } from '../../refusal.ts';
import { isoTime, type Service } from '../../service.ts';
import { readPage } from '../../storage/page.ts';
import { update } from '../../storage/update.ts';
import { readOrg } from '../access/orgs.ts';
import { mayRead } from '../access/tokens.ts';
import { audit } from '../audit.ts';
import type { Caller } from '../caller.ts';
import { keys, POINTER, partitions } from '../keys.ts';
import { enrolMember } from '../retention/meter.ts';
import type { OrgRecord, VaultRecord } from '../rows.ts';

/**
 * A vault must never be left wrapped to a key that the organisation has dropped. So an envelope counts only if it is
 * written over a row that was read before the organisation was, and `settleKeys` writes to every such row before it
 * drops a key: either it sees the envelope, or the envelope's write fails and is checked again.
 */
export async function createVault(service: Service, caller: Caller, vault: NewVault): Promise<Vault> {
  const { table, now } = service;
  const key = keys.vault(caller.org, vault.id);
  const fresh: VaultRecord = { version: 1, ...vault, member: caller.member, createdAt: isoTime(now()) };
  if (!(await table.get(key))) {
    await checkEnvelope(service, await readOrg(service, caller.org), vault.wrappedKey);
    if (await table.get(keys.purged(caller.org, vault.id))) throw purged(vault.id);
    await enrolMember(table, caller.org, caller.member);
    await table.create({ partition: partitions.memberVaults(caller.org, caller.member), sort: vault.id }, POINTER);
    await table.create(key, { ...fresh, pending: true });
  }
  const record = await update(table, key, async (current): Promise<VaultRecord> => {
    if (!current) throw purged(vault.id);
    const org = await readOrg(service, caller.org);
    const offered = await checkEnvelope(service, org, vault.wrappedKey);
    if (current.member !== caller.member) throw taken(vault.id);
    if (current.pending) return { ...current, ...fresh, pending: undefined };
    // Wrapping is randomised, so recognise a retry by the key inside, or by its member if the service cannot unwrap it.
    const stored = offered && (await openEnvelope(service.keyring, org.keys, current.wrappedKey));
    if (stored && !(await sameSecret(base64(stored), base64(offered)))) throw taken(vault.id);
    return current;
  });
  return Vault.parse(record);
}

/** Throws unless the envelope is for the organisation's current key. Returns what is inside, if the service can tell. */
export async function checkEnvelope(
  { keyring }: Service,
  { keys: [current] }: OrgRecord,
  envelope: string,
): Promise<Uint8Array | undefined> {
  const recipient = recipientOf(envelope);
  if (recipient !== undefined && recipient !== current.publicKey.kid) {
    throw new Refusal('key-changed', "wrappedKey: must be wrapped to the organisation's current key");
  }
  const inside = await openEnvelope(keyring, [current], envelope);
  if (inside || (recipient !== undefined && current.signer)) return inside;
  throw new Refusal('invalid-request', 'wrappedKey: must be 32 bytes, wrapped to the key from GET /v1/orgs/self');
}

export function listVaults({ table }: Service, caller: Caller, query: PageQuery): Promise<Page<Vault>> {
  return readPage(table, {
    ...query,
    records: partitions.vaults(caller.org),
    index: caller.role === 'admin' ? undefined : partitions.memberVaults(caller.org, caller.member),
    select: (record) => (isVisible(record, caller) ? Vault.parse(record) : undefined),
  });
}

/** Returns the vault's key in base 64, and audits the release. */
export async function releaseVaultKey(service: Service, caller: Caller, id: string): Promise<string> {
  const { key, member } = await openVault(service, caller, id);
  await audit(service, caller, 'key.release', { vault: id, member });
  return base64(key);
}

export async function openVault(
  service: Service,
  caller: Caller,
  id: string,
): Promise<{ key: Uint8Array; member: string }> {
  // If the organisation's key changes between the two reads, a retry finds the vault and the organisation consistent.
  for (let look = 0; ; look++) {
    const vault = await readableVault(service, caller, id);
    const org = await readOrg(service, caller.org);
    const recipient = org.keys.find(({ publicKey }) => publicKey.kid === recipientOf(vault.wrappedKey));
    if (org.keys[0].signer || recipient?.signer) {
      throw new Refusal('kit-needed', `Only the organisation's recovery kit opens vault ${id}.`);
    }
    const key = await openEnvelope(service.keyring, org.keys, vault.wrappedKey);
    if (key) return { key, member: vault.member };
    if (look > 0) throw new Refusal('internal', `The stored key of vault ${id} is damaged.`);
  }
}

/** A vault that the caller may not read looks like one that does not exist. */
export async function readableVault({ table }: Service, caller: Caller, id: string): Promise<VaultRecord> {
  const vault = (await table.get(keys.vault(caller.org, id)))?.value;
  if (vault && isVisible(vault, caller)) return vault;
  if (!vault && (await table.get(keys.purged(caller.org, id)))) throw purged(id);
  throw new Refusal('unknown-vault', `This token has no vault ${id}.`);
}

/** Only a vault's own member may write to it; even an admin may not. */
export async function writableVault(service: Service, caller: Caller, id: string): Promise<VaultRecord> {
  const vault = await readableVault(service, caller, id);
  if (vault.purgedAt) throw purged(id);
  if (vault.member === caller.member) return vault;
  throw new Refusal('forbidden', `Only ${vault.member} may write to vault ${id}.`);
}

export async function vaultStatus(service: Service, caller: Caller, id: string): Promise<VaultStatus> {
  const { purgedAt, purges = 0 } = await readableVault(service, caller, id);
  return { purged: purgedAt !== undefined, purges };
}

function isVisible(vault: VaultRecord, caller: Caller): boolean {
  return !vault.pending && mayRead(caller, vault.member);
}

function purged(id: string): Refusal {
  return new Refusal('vault-purged', `An admin purged vault ${id}. New backups need a new vault.`);
}

function taken(id: string): Refusal {
  return new Refusal('conflict', `Vault ${id} exists with another key or member, and was left as it is.`);
}

function base64(bytes: Uint8Array): string {
  return btoa(String.fromCharCode(...bytes));
}
