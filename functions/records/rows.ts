import type { AuditEvent } from '../../shared/protocol/access/audit.ts';
import type { MemberClient } from '../../shared/protocol/access/member.ts';
import type { Token } from '../../shared/protocol/access/token.ts';
import type { Trust } from '../../shared/protocol/access/trust.ts';
import type { Vault } from '../../shared/protocol/access/vault.ts';
import type { Backup } from '../../shared/protocol/backups/backup.ts';
import type { Pack } from '../../shared/protocol/backups/pack.ts';
import type { Policy, Retention } from '../../shared/protocol/backups/policy.ts';
import type { Hold } from '../../shared/protocol/backups/retention.ts';
import type { Spend } from '../../shared/protocol/planning/model.ts';
import type { StoredKey } from '../crypto/custody.ts';
import type { Caller } from './caller.ts';
import type { Position } from './walk.ts';

/** The types of the table's rows. `keys.ts` defines their keys. */

/**
 * A meter tells how many bytes of packs an organisation or a member stores: what the last sweep counted up to some
 * hour, and what has been announced from that hour on. Nothing is ever subtracted. Each sweep counts afresh, which
 * also corrects whatever a crash left wrong.
 */
export interface MeterRow {
  version: 1;
  /** Set in the sweep's row, which counts the packs announced before this time. */
  countedAt?: number;
  counted?: number;
  /** Set in the other rows: bytes added, keyed by the start of their hour. */
  added?: Record<string, number>;
}

/** Written before a member's first vault, so that a sweep finds every vault by its member. */
export interface StoringMember {
  version: 1;
  member: string;
}

/** What an organisation stored at the last sweep of a day. */
export interface StorageDayRecord {
  version: 1;
  storedBytes: number;
}

/** The progress of the one sweep that is under way, or of the last. */
export interface SweepRecord {
  version: 1;
  startedAt: number;
  orgs: Position;
  org?: OrgProgress;
}

export interface AuditRecord extends AuditEvent {
  version: 1;
}

/**
 * A backup exists only if this row does. Everything it depends on (packs, a pack list, pointers) is written before it,
 * so a crash leaves either the whole backup or leftovers that readers ignore.
 */
export interface BackupRecord extends Omit<Backup, 'expiresAt' | 'lockedUntil' | 'held'> {
  packs: PackList;
  afterPacks?: PackList;
  /** Set when a pin is removed. */
  keptUntil?: string;
  /** Set once the keys to the backup's content are erased. The row stays until a sweep removes it. */
  ended?: 'expired' | 'purged';
}

export interface FirstOrgRecord {
  version: 1;
  id: string;
  /** The master secret's id, so that starting with a different secret fails at once. */
  keyId: string;
}

export interface FirstTokenRecord {
  version: 1;
  id: string;
  shown?: true;
}

/** Encrypted as a whole, because it holds a key and the text of commands. */
export interface KnowHowRecord {
  version: 1;
  sealed: string;
}

export interface ClientRecord {
  version: 1;
  client: MemberClient;
}

export interface OrgRecord {
  version: 1;
  id: string;
  name: string;
  createdAt: string;
  /** New vaults are wrapped to the first key. */
  keys: [StoredKey, ...StoredKey[]];
  /** Set from a key change until every vault has been visited. `after` is the last vault visited. */
  settling?: { after?: string };
}

/** A row is written before its blob, so that the table knows every pack that the bucket may hold. */
export interface PackRecord extends Pack {
  version: 1;
  /** `announced` until a first lease has seen the blob. `marked` by a sweep, and never leased again. */
  state: 'announced' | 'uploaded' | 'marked';
  createdAt: string;
  /** No lease or upload URL is valid past this time, which never decreases. */
  heldUntil: string;
}

/** Policy changes, holds and purges are all conditional writes to this one row, which serialises them. */
export interface PolicyRecord {
  version: 1;
  policy: Policy;
  terms: Terms;
  purging?: PurgeOrder;
}

export interface SpendRecord extends Spend {
  version: 1;
}

/** Keyed by the ticket's hash, so the table holds nothing that can be used to sign in. */
export interface TicketRecord {
  version: 1;
  caller: Caller;
  expiresAt: number;
  visitEndsAt: number;
  used?: true;
}

/** The token itself is never stored. */
export interface TokenRecord extends Token {
  version: 1;
  /** For a sign-in: a hash of the provider's name for its holder. */
  subject?: string;
  voucher?: Voucher;
}

export interface TrustRecord {
  version: 1;
  trust: Trust;
}

export interface VaultRecord extends Vault {
  version: 1;
  /** The row only reserves the vault's id. Readers ignore it, and nothing can be stored in the vault. */
  pending?: true;
  /** When the vault was closed to writes. A sweep deletes it once it holds no backup and no pack. */
  purgedAt?: string;
  /** How many times a backup in it has been purged. */
  purges?: number;
}

export interface OrgProgress {
  id: string;
  backups: Position;
  members: Position;
  bytes: number;
  member?: MemberProgress;
}

export interface MemberProgress {
  name: string;
  vaults: Position;
  bytes: number;
  vault?: VaultProgress;
}

/** The backups that a purge has found unprotected: each one's id, and the revision of the row that it judged. */
export type PurgeOrder = Record<string, string>;

/**
 * Everything that retains an organisation's backups, with recent history. Each period, hold and pin keeps a backup for
 * a span of time, and the backup expires at the first moment that no span covers. A change only adds or ends spans from
 * now on, so an expired backup can never be revived. That is why a sweep needs no lock: what had expired by its cutoff
 * stays expired, whatever is written meanwhile.
 */
export interface Terms {
  /** Oldest first. Each overlaps the next by the delay. */
  periods: Period[];
  holds: Hold[];
  /** A sweep has ended every backup that had expired by this time, so earlier spans are forgotten. */
  settledAt: number;
}

/** The packs that a record uses: their ids, or the digest of a blob that holds them. */
export type PackList = string[] | { sha256: string };

/**
 * Lets a token outlive the master secret that signed it. It names the token's exact text, so the old secret can sign
 * nothing new with it, and it is under the current secret's MAC, so whoever can write to the table cannot make one.
 */
export interface Voucher {
  digests: string[];
  mac: string;
}

export interface VaultProgress {
  id: string;
  packs: Position;
  /** The sizes, by id, of packs whose leases ended before the cutoff, and that no backup is yet known to use. */
  candidates: Record<string, number>;
  /** Position in the scan of the vault's backups, which starts once a batch of candidates is complete. */
  check?: Position;
  /** Total size of the packs that are kept. */
  bytes: number;
  /** Set if any pack or backup is kept. */
  inUse?: true;
  /** Position in the final scan of the backups of a purged vault that has no packs left. */
  lastCheck: Position;
}

export interface Period {
  retention: Retention;
  from: number;
  /** When the period ends. Absent for the current policy's period. */
  until?: number;
}
