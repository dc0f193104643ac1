import type { VaultCipher } from '../../shared/format/cipher.ts';
import { wrapVaultKey } from '../../shared/format/envelope.ts';
import type { Never } from '../../shared/format/listed-backup.ts';
import { sha256 } from '../crypto/digest.ts';
import { readOrg } from '../records/access/orgs.ts';
import type { Caller } from '../records/caller.ts';
import { keys } from '../records/keys.ts';
import { readPolicy } from '../records/planning/policy.ts';
import { createVault, openVault } from '../records/vaults/vaults.ts';
import { Refusal } from '../refusal.ts';
import type { Service } from '../service.ts';
import { cipherFor } from './cipher.ts';

/** A vault whose key the service has unwrapped, for one request. */
export interface Opened {
  vault: string;
  cipher: VaultCipher;
}

/** Refuses where the organisation has chosen that the service must not see content, or calls. Returns what is never captured. */
export async function admitPlain(service: Service, { org }: Caller): Promise<Never> {
  const [record, { privacy }] = await Promise.all([readOrg(service, org), readPolicy(service, org)]);
  const instead = 'Nothing was stored. Use unregret-sdk or the unregret command, which encrypt on your machine.';
  if (record.keys[0].signer) {
    throw new Refusal('kit-needed', `Under customer custody the service takes nothing unencrypted. ${instead}`);
  }
  if (privacy.planning === 'local') {
    throw new Refusal('planning-local', `The organisation's policy keeps calls on their machines. ${instead}`);
  }
  return privacy.neverCapture;
}

export async function open(service: Service, caller: Caller, vault: string): Promise<Opened> {
  return { vault, cipher: cipherFor((await openVault(service, caller, vault)).key) };
}

/**
 * Opens the vault for a member's plain backups, creating it on first use. Its id is derived from the member, so no row
 * has to store it, and from the master secret, so nobody can claim it first. After a purge the next id is used.
 */
export async function openOwn(service: Service, caller: Caller): Promise<Opened> {
  const { org, member } = caller;
  for (let generation = 0; ; generation++) {
    const signed = await service.keyring.sign('lease', ['plain vault', org, member, String(generation)]);
    const id = (await sha256(signed)).slice(0, 26);
    const existing = (await service.table.get(keys.vault(org, id)))?.value;
    try {
      if (!existing || existing.pending) await create(service, caller, id);
      if (!existing?.purgedAt) return await open(service, caller, id);
    } catch (error) {
      if (!isRefusal(error, 'vault-purged')) throw error;
    }
  }
}

async function create(service: Service, caller: Caller, id: string): Promise<void> {
  const [{ publicKey }] = (await readOrg(service, caller.org)).keys;
  const wrappedKey = await wrapVaultKey(crypto.getRandomValues(new Uint8Array(32)), publicKey);
  await createVault(service, caller, { id, wrappedKey }).catch((error) => {
    // A concurrent request created the vault first, so its key is the one to use.
    if (!isRefusal(error, 'conflict')) throw error;
  });
}

function isRefusal(error: unknown, code: Refusal['code']): boolean {
  return error instanceof Refusal && error.code === code;
}
