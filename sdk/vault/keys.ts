import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import * as z from 'zod';
import { VaultCipher } from '../../shared/format/cipher.ts';
import { FORMAT_VERSION } from '../../shared/format/primitives.ts';
import type { OrgKey } from '../../shared/protocol/access/org-key.ts';
import { RandomId, randomId } from '../../shared/protocol/ids.ts';
import { parse } from '../../shared/protocol/parse.ts';
import type { Client } from '../client/index.ts';
import { errorCode, ifCode } from '../system/errors.ts';
import { readDisposable, writeWhole } from '../system/own-files.ts';
import { primitives } from '../system/primitives.ts';
import type { Kit } from './custody/kit.ts';

const KeyFile = z.object({ version: z.literal(FORMAT_VERSION), vault: RandomId, key: z.base64().length(44) });
const MOST_ATTEMPTS = 3;

/** Another installation's vault, under customer custody, with no kit at hand that opens it. */
export class Locked extends Error {
  override readonly name = 'Locked';
  readonly code = 'locked';
}

/**
 * This installation's vault key, created on first use, and access to other vaults' keys. The code that wraps and checks
 * keys is loaded lazily, because hooks don't need it.
 */
export class Keys {
  readonly vault: string;
  readonly cipher: VaultCipher;
  readonly #key: Uint8Array;
  readonly #released = new Map<string, VaultCipher>();
  #registered = false;

  constructor(
    private readonly file: string,
    private readonly client: Client,
    /** Where the organisation's key is remembered. */
    private readonly orgKeyFile: string,
  ) {
    if (!fs.existsSync(file)) {
      const made = { version: FORMAT_VERSION, vault: randomId(), key: randomBytes(32).toString('base64') };
      writeWhole(file, JSON.stringify(made), { once: true });
    }
    const { vault, key } = parse(KeyFile, readDisposable(file), `The vault key in ${file}`);
    this.vault = vault;
    this.#key = Buffer.from(key, 'base64');
    this.cipher = new VaultCipher(this.#key, primitives);
  }

  get intact(): boolean {
    return readDisposable<{ vault?: string }>(this.file)?.vault === this.vault;
  }

  /** Sends the wrapped vault key to the organisation. Runs before the first commit, so no backup lacks its key. */
  async register(): Promise<void> {
    for (let attempt = 1; !this.#registered; attempt++) {
      const { wrapVaultKey } = await import('../../shared/format/envelope.ts');
      const wrappedKey = await wrapVaultKey(this.#key, (await this.orgKey()).publicKey);
      try {
        await this.client.vaults.create({ id: this.vault, wrappedKey });
        this.#registered = true;
      } catch (error) {
        if (errorCode(error) !== 'key-changed' || attempt === MOST_ATTEMPTS) throw error;
      }
    }
  }

  /** The organisation's current key, if it follows from the one that is remembered, or has the id `confirmed`. */
  async orgKey(confirmed?: string): Promise<OrgKey> {
    const [org, { RememberedKey }] = await Promise.all([this.client.orgs.self(), import('./custody/trust.ts')]);
    const remembered = new RememberedKey(this.orgKeyFile);
    return confirmed === undefined ? remembered.follow(org) : remembered.accept(org, confirmed);
  }

  /** A key opened with a kit is not cached, so only the caller who supplied the kit can use it. */
  async cipherOf(vault: string, kit?: Kit): Promise<VaultCipher> {
    if (vault === this.vault) return this.cipher;
    const opened = await kit?.open((await this.client.vaults.get(vault)).wrappedKey);
    if (opened) return new VaultCipher(opened, primitives);
    const cipher = this.#released.get(vault) ?? (await this.#askService(vault));
    if (!cipher) {
      throw new Locked(
        kit
          ? `${kit.file} does not open vault ${vault}. \`unregret keys status --kit FILE\` checks a kit.`
          : "Backups from another installation are locked, and safe. Add --kit FILE with the organisation's recovery kit.",
      );
    }
    this.#released.set(vault, cipher);
    return cipher;
  }

  async #askService(vault: string): Promise<VaultCipher | undefined> {
    // Under customer custody, don't ask the service: its key could only open a backup that it forged.
    if ((await this.orgKey()).signer) return undefined;
    const released = await this.client.vaults.key(vault).catch(ifCode('kit-needed'));
    return released && new VaultCipher(Buffer.from(released.key, 'base64'), primitives);
  }
}
