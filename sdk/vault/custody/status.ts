import { recipientOf } from '../../../shared/format/envelope.ts';
import type { Custody } from '../../../shared/protocol/access/org-key.ts';
import type { Client, Vault } from '../../client/index.ts';
import type { Kit } from './kit.ts';

type Named = Pick<Vault, 'id' | 'member'>;

/** Key status of the vaults that the token can see. An admin's token sees all of the organisation's. */
export interface KeyStatus {
  custody: Custody;
  key: string;
  /** False from a change of key until the service has dropped the key that it held before. */
  settled: boolean;
  vaults: number;
  /** Vaults that are still wrapped to an earlier key. */
  behind: Named[];
  kit?: { current: boolean; unopened: Named[] };
}

/** With a kit, also unwraps each vault's key, since the service cannot check an envelope that it cannot open. */
export async function keyStatus(client: Client, kit?: Kit): Promise<KeyStatus> {
  const { custody, publicKey, settled, role } = await client.orgs.self();
  const vaults = role === 'writer' ? [] : await client.vaults.list();
  const named = ({ id, member }: Vault): Named => ({ id, member });
  const behind = vaults.filter(({ wrappedKey }) => recipientOf(wrappedKey) !== publicKey.kid).map(named);
  const status = { custody, key: publicKey.kid, settled, vaults: vaults.length, behind };
  if (!kit) return status;

  const unopened: Named[] = [];
  for (const vault of vaults) if (!(await kit.open(vault.wrappedKey))) unopened.push(named(vault));
  return { ...status, kit: { current: kit.key(publicKey.kid) !== undefined, unopened } };
}
