import { idOf, randomId } from '../../../shared/format/new-ids.ts';
import type { Org } from '../../../shared/protocol/access/org.ts';
import type { OrgKey } from '../../../shared/protocol/access/org-key.ts';
import { quote } from '../../../shared/shell/quote.ts';
import { ServiceError } from '../error.ts';
import { base64, base64url, fromBase64, hmac, keyIdOf, random, sha256, wrapKey } from './crypto.ts';
import type { Machine } from './machine.ts';
import type { Service } from './service.ts';
import type { KeyOptions } from './types.ts';

export interface Vault {
  id: string;
  /** The keys of docs/internals/format.md. */
  keys: Record<'chunk' | 'id' | 'index' | 'record', Uint8Array>;
}

const OWN_FOLDER = 'umask 077; own=${UNREGRET_HOME:-${XDG_STATE_HOME:-$HOME/.local/state}/unregret}';
const MOST_PURGES = 100;

export function hasCode(error: unknown, ...codes: string[]): boolean {
  return error instanceof ServiceError && codes.includes(error.code);
}

/** Finds or makes the vault, and sees that the organisation has its key. A purged vault is followed by a new one. */
export async function openVault(service: Service, machine: Machine, options: KeyOptions): Promise<Vault> {
  const org = await service.call('GET /orgs/self');
  const account = `accounts/${org.id}-${base64url(await sha256(org.member)).slice(0, 12)}${org.role === 'writer' ? '-writer' : ''}`;
  /** Gives a file of unregret's own folder this text, unless it exists, and returns what it holds. */
  const settle = async <Kept>(name: string, fresh: object): Promise<Kept> => {
    const script = `${OWN_FOLDER}; f=$own/${quote(name)}; [ -f "$f" ] || { mkdir -p "\${f%/*}" && cat >"$f.$$" && ln "$f.$$" "$f"; rm -f "$f.$$"; }; cat "$f"`;
    return JSON.parse(await machine.text(script, { input: JSON.stringify({ version: 1, ...fresh }) }));
  };

  for (let generation = 0; ; generation++) {
    const { vault: id, key } = options.key
      ? await derived(options.key, `${account}/${generation}`)
      : await settle<{ vault: string; key: string }>(`${account}/vault.json`, {
          vault: randomId(),
          key: base64(random(32)),
        });
    const secret = fromBase64(key);
    try {
      // Any token may ask for a lease, and the answer tells whether the service knows the vault.
      await service.call('POST /packs/leases', { vault: id, packs: [id] }).catch(async (error) => {
        if (!hasCode(error, 'unknown-vault')) throw error;
        const [offered] = org.keys as [OrgKey];
        const pinned = options.key || options.trust ? undefined : await settle<OrgKey>(`org-${org.id}.json`, offered);
        await checkKey(org, options.trust ?? (pinned?.signer && pinned.publicKey.kid));
        await service.call('POST /vaults', { id, wrappedKey: await wrapKey(secret, offered.publicKey) });
      });
      const keyFor = (purpose: string): Promise<Uint8Array> => hmac(secret, `unregret/1/${purpose}`);
      return {
        id,
        keys: {
          chunk: await keyFor('chunk'),
          id: await keyFor('id'),
          index: await keyFor('index'),
          record: await keyFor('record'),
        },
      };
    } catch (error) {
      if (!hasCode(error, 'vault-purged') || generation === MOST_PURGES) throw error;
      const retire = `${OWN_FOLDER}; cd "$own"/${quote(account)} && touch vault.json && mv vault.json ${quote(`purged-${id}.json`)}`;
      if (!options.key) await machine.text(retire);
    }
  }
}

async function derived(secret: string, name: string): Promise<{ vault: string; key: string }> {
  const root = await sha256(secret);
  return {
    vault: idOf((await hmac(root, `vault/${name}`)).subarray(0, 26)),
    key: base64(await hmac(root, `key/${name}`)),
  };
}

async function checkKey({ keys }: Org, trusted: string | undefined): Promise<void> {
  const [offered] = keys as [OrgKey];
  const id = await keyIdOf(offered);
  if (id === offered.publicKey.kid && id === (trusted?.trim().toLowerCase() ?? id)) return;
  throw new Error(
    `the service offers the key ${id}, not ${trusted ?? offered.publicKey.kid}, so no key was sent. If an admin confirms it, pass it as \`trust\``,
  );
}
