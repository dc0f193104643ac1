import type { VaultCipher } from '../../../shared/format/cipher.ts';
import { showsNoChange } from '../../../shared/format/no-change.ts';
import { MOST_LISTED_IDS } from '../../../shared/format/record.ts';
import { BackupId } from '../../../shared/protocol/ids.ts';
import { MAX_PAGE_ITEMS } from '../../../shared/protocol/paging.ts';
import { type BackupQuery, ServiceError } from '../../client/index.ts';
import { ignoreDamage, openSealed } from '../../vault/chunks.ts';
import { Locked } from '../../vault/keys.ts';
import { PackReader } from '../../vault/packs/packs.ts';
import type { Pending } from '../../vault/spool/spool.ts';
import type { Account } from '../account/account.ts';
import { Calls } from '../capture/calls.ts';
import type { Reading } from '../context.ts';
import { settle } from '../upkeep/background.ts';
import { type BackupRecord, StoredBackup } from './stored.ts';
import { Whereabouts } from './whereabouts.ts';

export const SHORTEST_ID = 4;

export class NotFound extends Error {
  override readonly name = 'NotFound';
}

/** A member's backups: those on the service, and those that wait in the spool. */
export class History {
  readonly #ciphers = new Map<string, Promise<VaultCipher>>();
  readonly #packs = new Map<string, PackReader>();
  readonly #whereabouts: Whereabouts;
  /** The outage that ended `available` early, if any. */
  outage: ServiceError | undefined;

  constructor(
    private readonly account: Account,
    private readonly reading: Reading = {},
  ) {
    this.#whereabouts = new Whereabouts(account.folder, this.#ownAsStored(), reading.cwd);
  }

  /** Newest first. If the service cannot be reached, it yields what is in the spool, and then throws. */
  async *records(query: Pick<BackupQuery, 'session' | 'changed'> = {}): AsyncIterable<BackupRecord> {
    const { service } = this.account;
    const { waiting, withAfter } = await this.#spooled();
    const wanted = (record: BackupRecord): boolean =>
      (query.session === undefined || record.session === query.session) && !(query.changed && showsNoChange(record));
    const { member = service.member } = this.reading;
    const spooled = member === service.member ? waiting.filter(wanted) : [];
    try {
      for await (const listed of service.client.backups.list({ ...query, member, limit: MAX_PAGE_ITEMS })) {
        while (spooled[0] && spooled[0].id > listed.id) yield spooled.shift() as BackupRecord;
        if (spooled[0]?.id === listed.id) spooled.shift();
        const record = withAfter(listed);
        if (wanted(record)) yield record;
      }
    } catch (error) {
      yield* spooled;
      throw error;
    }
    yield* spooled;
  }

  async *list(query?: Parameters<History['records']>[0]): AsyncIterable<StoredBackup> {
    for await (const record of this.records(query)) {
      const backup = (await this.isLocked(record)) ? undefined : await this.openIfWhole(record);
      if (backup) yield backup;
    }
  }

  /** Like `list`, but with the service down it ends after what is on this machine. */
  async *available(query?: Parameters<History['records']>[0]): AsyncIterable<StoredBackup> {
    try {
      yield* this.list(query);
    } catch (error) {
      if (!isOutage(error)) throw error;
      this.outage = error;
    }
  }

  /** Skips a record that does not open, whether corrupt or malicious, so that it cannot block the others. */
  async openIfWhole(record: BackupRecord): Promise<StoredBackup | undefined> {
    const backup = await this.open(record).catch(ignoreDamage);
    if (!backup)
      this.reading.passedOver?.(new Error(`The record of backup ${record.id} is damaged, and was passed over.`));
    return backup;
  }

  async isLocked({ vault }: BackupRecord): Promise<boolean> {
    try {
      await this.#cipherOf(vault);
      return false;
    } catch (error) {
      if (!(error instanceof Locked)) throw error;
      this.reading.passedOver?.(error);
      return true;
    }
  }

  /** Finds a backup by its id, or by a unique prefix or suffix of the id. */
  async find(given: string): Promise<StoredBackup> {
    const id = given.trim().toLowerCase();
    const record = BackupId.safeParse(id).success ? await this.#whole(id) : await this.#partial(id);
    const backup = record && (await this.open(record));
    if (backup) return backup.after?.replacedBy ? this.find(backup.after.replacedBy) : backup;
    throw new NotFound(`There is no backup ${given}. \`unregret list\` shows those that there are.`);
  }

  async open(record: BackupRecord): Promise<StoredBackup> {
    const backup = await this.#asStored(record);
    return backup.at(await this.#whereabouts.of(backup));
  }

  async *#ownAsStored(): AsyncGenerator<StoredBackup> {
    try {
      for await (const record of this.records()) {
        const backup = record.vault === this.account.vault.id && (await this.#asStored(record).catch(ignoreDamage));
        if (backup) yield backup;
      }
    } catch (error) {
      if (!isOutage(error)) throw error;
    }
  }

  async #asStored(record: BackupRecord): Promise<StoredBackup> {
    const { vault } = this.account;
    const cipher = await this.#cipherOf(record.vault);
    const packs = this.#packs.get(record.vault) ?? new PackReader(vault, record.vault, cipher);
    this.#packs.set(record.vault, packs);
    const header = await openSealed(cipher, 'backup', record.id, record.sealed);
    const after =
      record.after && (await openSealed(cipher, 'after', record.id, record.after.sealed).catch(ignoreDamage));
    const backup = new StoredBackup(record, header, after, vault, packs);
    if (header.undoes?.length === MOST_LISTED_IDS)
      backup.undoes = (await backup.manifest().catch(ignoreDamage))?.undoes ?? header.undoes;
    return backup;
  }

  #cipherOf(vault: string): Promise<VaultCipher> {
    const cipher = this.#ciphers.get(vault) ?? this.account.vault.keys.cipherOf(vault, this.reading.kit);
    this.#ciphers.set(vault, cipher);
    return cipher;
  }

  async #whole(id: string): Promise<BackupRecord | undefined> {
    const { waiting, withAfter } = await this.#spooled();
    try {
      return waiting.find((record) => record.id === id) ?? withAfter(await this.account.service.client.backups.get(id));
    } catch (error) {
      if (error instanceof ServiceError && error.code === 'not-found') return undefined;
      throw error;
    }
  }

  async #partial(part: string): Promise<BackupRecord | undefined> {
    let found: BackupRecord | undefined;
    try {
      for await (const record of part.length >= SHORTEST_ID ? this.records() : []) {
        if (!record.id.startsWith(part) && !record.id.endsWith(part)) continue;
        if (found) throw new NotFound(`${part} could be ${found.id} or ${record.id}. Give more of the id.`);
        found = record;
      }
    } catch (error) {
      if (!found || !isOutage(error)) throw error;
    }
    return found;
  }

  /** Read before the service is asked, so that a record which is committed meanwhile is seen in one place or both. */
  async #spooled(): Promise<{ waiting: BackupRecord[]; withAfter(record: BackupRecord): BackupRecord }> {
    await settle(this.account, 'read');
    const { vault } = this.account;
    const presumed = new Calls(vault).unanswered().map(({ backup, presumed }) => [backup, presumed] as const);
    const pending = vault.spool.pending();
    vault.refresh();
    const afters = new Map([...presumed, ...pending.filter(isAfter).map(({ id, fields }) => [id, fields] as const)]);
    const withAfter = (record: BackupRecord): BackupRecord => ({
      ...record,
      after: record.after ?? afters.get(record.id),
    });
    const waiting = pending.flatMap((one) => (isAfter(one) ? [] : [withAfter(one.fields)]));
    return { waiting: waiting.reverse(), withAfter };
  }
}

export function isOutage(error: unknown): error is ServiceError {
  return error instanceof ServiceError && (error.status === 0 || error.status >= 500);
}

function isAfter(pending: Pending): pending is Pending & { part: 'after' } {
  return pending.part === 'after';
}
