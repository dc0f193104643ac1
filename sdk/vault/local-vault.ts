import path from 'node:path';
import type { Hash } from '../../shared/format/cipher.ts';
import type { ReadChunk } from '../../shared/format/tree.ts';
import type { Policy } from '../../shared/protocol/backups/policy.ts';
import type { Client } from '../client/index.ts';
import { Cache } from './cache/cache.ts';
import { LiveLeases } from './cache/live-leases.ts';
import { Places } from './cache/places.ts';
import { Stamps } from './cache/stamps.ts';
import { Keys } from './keys.ts';
import { type Pending, Spool } from './spool/spool.ts';

/** A capture relies on a pack only if its lease leaves this long to commit. */
const RELIABLE_MILLISECONDS = 86_400_000;

/** Decides what may leave the machine. */
export interface Screening {
  /** Called with the policy before an upload. Returns whether the policy forbids capturing anything. */
  restricts(policy: Policy): boolean;
  /** Takes what the policy has come to forbid out of a waiting record. Returns whether there was any. */
  screen(vault: LocalVault, record: Pending, waiting: Pending[], read: ReadChunk): Promise<boolean>;
  /** The after records that are not in the spool yet, because their calls may still report back. */
  heldBack(vault: LocalVault): { id: string; sealed: string }[];
}

export interface VaultOptions {
  ownFolder: string;
  accountFolder: string;
  orgKeyFile: string;
  client: Client;
  writeOnly?: boolean;
  screening: Screening;
}

/** Which chunks a capture may skip: those in the spool, and those under a live lease. */
export interface Holdings {
  /** Checks memory only. False may just mean that `learn` has not been called for the hash. */
  known(hash: Hash): boolean;
  /** Loads these hashes from the cache, for `known`. */
  learn(hashes: Hash[]): void;
}

/** This installation's backups: their key, what waits to be uploaded, and what the service is known to hold. */
export class LocalVault {
  readonly client: Client;
  /** The vault can't be read, so each capture spools its whole structure, and a new cache re-sends everything. */
  readonly writeOnly: boolean;
  readonly keys: Keys;
  readonly spool: Spool;
  readonly cache: Cache;
  readonly stamps: Stamps;
  readonly places: Places;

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

  async close(): Promise<void> {
    this.stamps.save();
    this.cache.close();
  }
}
