import fs from 'node:fs';
import { verifyConsent } from '../../../shared/format/consent.ts';
import { keyIdOf } from '../../../shared/format/envelope.ts';
import type { Org } from '../../../shared/protocol/access/org.ts';
import { OrgKey } from '../../../shared/protocol/access/org-key.ts';
import { InvalidInput } from '../../../shared/protocol/parse.ts';
import { readDisposable, writeWhole } from '../../system/own-files.ts';

export class UntrustedKey extends Error {
  override readonly name = 'UntrustedKey';
}

/**
 * Pins the organisation's key as this installation last saw it. A recovery kit's key can be replaced only with the
 * kit's signature, so the service cannot obtain a vault key by claiming that custody has changed.
 */
export class RememberedKey {
  constructor(private readonly file: string) {}

  /** Returns and pins the key that the service offers. Throws if that key is not trusted. */
  async follow(org: Org): Promise<OrgKey> {
    const [offered, remembered] = [await currentKey(org), this.#read()];
    if (remembered?.publicKey.kid === offered.publicKey.kid) return offered;
    if (remembered && !(await leadsTo(org, remembered, offered))) {
      throw new UntrustedKey(
        `The service offers the key ${offered.publicKey.kid}, but the recovery kit of the organisation's key ` +
          `${remembered.publicKey.kid} did not sign that change. No key was sent, and new backups wait on this ` +
          'machine. Tell an admin. If they confirm a key, run `unregret keys trust KEY`.',
      );
    }
    return this.#save(offered);
  }

  /** Pins the offered key, if it has the id that a person confirmed. */
  async accept(org: Org, id: string): Promise<OrgKey> {
    const offered = await currentKey(org);
    if (offered.publicKey.kid === id.trim().toLowerCase()) return this.#save(offered);
    throw new InvalidInput(`The service offers the key ${offered.publicKey.kid}, not ${id}. Nothing was changed.`);
  }

  #read(): OrgKey | undefined {
    if (!fs.existsSync(this.file)) return undefined;
    const key = OrgKey.safeParse(readDisposable(this.file)).data;
    if (key) return key;
    throw new UntrustedKey(
      `${this.file} is damaged, so the organisation's key cannot be checked. New backups wait on this machine. ` +
        "Ask an admin for the key's id, and run `unregret keys trust KEY`.",
    );
  }

  #save(key: OrgKey): OrgKey {
    writeWhole(this.file, JSON.stringify({ version: 1, publicKey: key.publicKey, signer: key.signer }));
    return key;
  }
}

async function leadsTo({ id: org, keys }: Org, start: OrgKey, end: OrgKey): Promise<boolean> {
  const listed = (id: string): OrgKey | undefined => keys.find(({ publicKey }) => publicKey.kid === id);
  let { publicKey, signer } = start;
  // The service holds a managed key, so it is trusted to name the successor.
  if (!signer) return true;
  for (let steps = 0; steps < keys.length && signer; steps++) {
    const handover = listed(publicKey.kid)?.handover;
    if (!handover || !(await verifyConsent(['handover', org, handover.to], handover.signature, signer))) break;
    if (handover.to === 'managed' || handover.to === end.publicKey.kid) return true;
    const next = listed(handover.to);
    if (!next || !(await hasOwnId(next))) break;
    ({ publicKey, signer } = next);
  }
  return false;
}

async function currentKey({ keys }: Org): Promise<OrgKey> {
  const key = OrgKey.safeParse(keys?.[0]).data;
  if (key && (await hasOwnId(key))) return key;
  throw new UntrustedKey('The service offers a key that is not what its id says. No key was sent. Tell an admin.');
}

async function hasOwnId({ publicKey, signer }: OrgKey): Promise<boolean> {
  return publicKey.kid === (await keyIdOf(publicKey, signer));
}
