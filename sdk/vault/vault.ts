import fs from 'node:fs';
import path from 'node:path';
import type { Hash } from '../../shared/format/cipher.ts';
import type { KnownPolicy } from '../account/policy.ts';
import type { Client } from '../client/index.ts';
import { Cache } from './cache.ts';
import { Keys } from './keys.ts';
import { LiveLeases } from './live-leases.ts';
import { withLock } from './lock.ts';
import { Places } from './places.ts';
import { Spool } from './spool.ts';
import { Stamps } from './stamps.ts';
import { inherit, isPurged, purgedKeyFile, retire } from './succession.ts';
import { upload } from './upload.ts';

/** A capture relies on a pack only if its lease leaves this long to commit. */
const RELIABLE_MILLISECONDS = 86_400_000;

export interface VaultOptions {
  ownFolder: string;
  accountFolder: string;
  orgKeyFile: string;
  client: Client;
  writeOnly?: boolean;
  /** Says what may leave. */
  policy: KnownPolicy;
  /** What `~` is in the policy's patterns. */
  home: string;
}

/** Which chunks a capture may skip: those in the spool, and those under a live lease. */
export interface Holdings {
  /** Answers from memory. A no may only mean that the cache has not been asked. */
  known(hash: Hash): boolean;
  /** Asks the cache, for `known`. */
  learn(hashes: Hash[]): void;
}

/** This installation's backups: their key, what waits to be uploaded, and what the service is known to hold. */
export class Vault {
  readonly client: Client;
  /** Nothing can be read back, so each capture spools its whole structure, and a new cache sends everything again. */
  readonly writeOnly: boolean;
  readonly keys: Keys;
  readonly spool: Spool;
  readonly cache: Cache;
  readonly stamps: Stamps;
  readonly places: Places;
  readonly #lockFile: string;
  #uploading: Promise<void> = Promise.resolve();
  #nextUpload: Promise<void> | undefined;

  constructor(
    readonly options: VaultOptions,
    readonly keyFile = path.join(options.accountFolder, 'vault.json'),
  ) {
    const { ownFolder, accountFolder, client, writeOnly = false } = options;
    this.client = client;
    this.writeOnly = writeOnly;
    this.keys = new Keys(keyFile, client, options.orgKeyFile);
    this.spool = new Spool(path.join(ownFolder, 'spool', this.id));
    this.cache = new Cache(path.join(ownFolder, 'cache', this.id), path.join(accountFolder, 'damaged-packs'));
    this.stamps = new Stamps(this.cache);
    this.places = new Places(this.cache, this.keys.cipher);
    this.#lockFile = path.join(accountFolder, 'upload.lock');
  }

  get id(): string {
    return this.keys.vault;
  }

  get intact(): boolean {
    return this.keys.intact;
  }

  /** Catches up with what other processes, or the user, did to the spool and the cache. */
  refresh(): void {
    if (this.cache.refresh()) this.places.forget();
    this.spool.segments();
  }

  holdings(): Holdings {
    this.refresh();
    const { spool, places } = this;
    const leased = new LiveLeases(this.cache, RELIABLE_MILLISECONDS);
    const known = (hash: Hash): boolean => spool.has(hash) || places.known(hash, leased) !== undefined;
    return { known, learn: (hashes) => places.find(hashes, leased) };
  }

  /** Resolves once all that is in the spool now has been committed. Callers that wait together share one pass. */
  flush(): Promise<void> {
    this.#nextUpload ??= this.#uploading.then(() => {
      this.#nextUpload = undefined;
      return this.#upload();
    });
    this.#uploading = this.#nextUpload.catch(() => {});
    return this.#nextUpload;
  }

  /** Gives way to a new vault, because an admin has purged this one. What waits in its spool goes to the new one. */
  async retire(): Promise<void> {
    await withLock(this.#lockFile, async () => retire(this));
    await this.flush();
  }

  async close(): Promise<void> {
    await this.#uploading;
    this.stamps.save();
    this.cache.close();
  }

  async #upload(): Promise<void> {
    if (this.intact) await withLock(this.#lockFile, () => this.#uploadUnlessPurged()).finally(() => this.stamps.save());
    if (!fs.existsSync(purgedKeyFile(this))) return;
    const successor = new Vault(this.options);
    await withLock(this.#lockFile, () => successor.#uploadUnlessPurged()).finally(() => successor.close());
    if (!successor.intact) throw new Error('The vault that replaced a purged one was purged too. Try again.');
  }

  async #uploadUnlessPurged(): Promise<void> {
    // Another process may have retired it while this one waited for the lock.
    if (!this.intact) return;
    try {
      await inherit(this, (keyFile) => new Vault(this.options, keyFile));
      await upload(this);
    } catch (error) {
      if (!isPurged(error)) throw error;
      retire(this);
    }
  }
}
