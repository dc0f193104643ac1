import { recipientOf, wrapVaultKey } from '../../../shared/format/envelope.ts';
import type { Org } from '../../../shared/protocol/access/org.ts';
import { MAX_REWRAPS_A_REQUEST, type PublicKey, type Rewrap } from '../../../shared/protocol/access/org-key.ts';
import { InvalidInput } from '../../../shared/protocol/parse.ts';
import type { Client } from '../../client/index.ts';
import { type Kit, KitKey } from './kit.ts';
import { readKit, writeKit } from './kit-file.ts';

// The admin's side of a key change. After a crash, calling a function again finishes its work.

/** `resumed`: the key had been changed already, and only what was left to do was done. */
export type Outcome = 'changed' | 'resumed';

/** Changes to customer custody, or from one recovery kit to the next. */
export async function changeToKit(client: Client, org: Org, file: string, oldKit?: Kit): Promise<Outcome> {
  const written = await readKit(file).catch(() => undefined);
  // Accept only the kit's newest key. The service might name an earlier one, which may have leaked.
  const own = written?.keys[0];
  if (own?.id === org.publicKey.kid && !oldKit?.key(own.id)) {
    await moveVaults(client, org, own.publicHalf.publicKey, written);
    return 'resumed';
  }
  const outgoing = org.custody === 'customer' ? keyInForce(org, oldKit) : undefined;
  await settle(client);
  const key = await KitKey.from();
  const kit = await writeKit(file, org, [key, ...(oldKit?.keys ?? [])]);
  const signature = await outgoing?.sign(['handover', org.id, key.id]);
  await client.keys.change({ from: org.publicKey.kid, to: key.publicHalf, signature });
  // The target comes from the kit, and never from the service, which could name a key of its own.
  await moveVaults(client, org, key.publicHalf.publicKey, kit);
  return 'changed';
}

/** Hands every vault key to the service. */
export async function changeToManaged(client: Client, org: Org, kit: Kit | undefined): Promise<Outcome> {
  if (org.custody === 'managed') {
    await moveVaults(client, org, org.publicKey, kit);
    return 'resumed';
  }
  const signature = await keyInForce(org, kit).sign(['handover', org.id, 'managed']);
  await settle(client);
  const { publicKey } = await client.keys.change({ from: org.publicKey.kid, signature });
  await moveVaults(client, org, publicKey, kit);
  return 'changed';
}

export async function rotateManaged(client: Client, org: Org): Promise<Outcome> {
  if (org.settled) await client.keys.change({ from: org.publicKey.kid });
  await settle(client);
  return org.settled ? 'changed' : 'resumed';
}

function keyInForce({ publicKey: { kid } }: Org, kit: Kit | undefined): KitKey {
  const key = kit?.key(kid);
  if (key) return key;
  const next = kit ? `${kit.file} is another kit` : 'give it with --kit FILE';
  throw new InvalidInput(`Nothing was changed. This needs the recovery kit of the key ${kid}: ${next}.`);
}

async function settle(client: Client): Promise<void> {
  for (let settled = false; !settled; ) ({ settled } = await client.keys.settle());
}

/** Rewraps vault keys. Settles first, so that no new vault can appear wrapped to an earlier key. */
async function moveVaults(client: Client, org: Org, target: PublicKey, kit: Kit | undefined): Promise<void> {
  await settle(client);
  const batch: Rewrap[] = [];
  for (const { id, wrappedKey: old } of kit ? await client.vaults.list() : []) {
    const holder = recipientOf(old) === target.kid ? undefined : kit?.keyFor(old);
    const vaultKey = await holder?.open(old);
    if (!holder || !vaultKey) continue;
    const wrappedKey = await wrapVaultKey(vaultKey, target);
    batch.push({ id, wrappedKey, signature: await holder.sign(['rewrap', org.id, id, wrappedKey]) });
    if (batch.length === MAX_REWRAPS_A_REQUEST) await client.keys.rewrap(batch.splice(0));
  }
  if (batch.length > 0) await client.keys.rewrap(batch);
}
