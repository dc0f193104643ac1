import fs from 'node:fs';
import path from 'node:path';
import type { Hash } from '../../../shared/format/cipher.ts';
import { Damaged } from '../../../shared/format/primitives.ts';
import { ServiceError } from '../../client/index.ts';
import { ifCode } from '../../system/errors.ts';
import { withLock } from '../../system/lock.ts';
import { ifPresent, listFolder, makePrivateFolder, syncFolder } from '../../system/own-files.ts';
import { ignoreDamage, neededBy, openSealed } from '../chunks.ts';
import type { LocalVault } from '../local-vault.ts';
import type { Pending } from '../spool/spool.ts';
import { PackReader } from './packs.ts';

/**
 * When an admin purges a vault, its client starts a new one. Calls have already run relying on the backups in the old
 * spool, so those are carried over. All of this runs under the upload lock.
 */

/** How long a retired vault's files are kept: longer than any capture that was still running in it. */
const LINGER_MILLISECONDS = 3_600_000;
const PURGED_KEY_FILE = /^purged-\w+\.json$/;

export function isPurged(error: unknown): boolean {
  return error instanceof ServiceError && error.code === 'vault-purged';
}

export function purgedKeyFile({ options, id }: LocalVault): string {
  return path.join(options.accountFolder, `purged-${id}.json`);
}

/** With its key file moved away, the next use of the account makes a new vault. */
export function retire(vault: LocalVault): void {
  if (!vault.intact) return;
  vault.cache.dropStamps(0);
  fs.utimesSync(vault.keyFile, new Date(), new Date());
  fs.renameSync(vault.keyFile, purgedKeyFile(vault));
  syncFolder(vault.options.accountFolder);
}

/** Takes over what waits in the spools of purged vaults, and in the end deletes their spools, caches and keys. */
export async function inherit(heir: LocalVault, open: (keyFile: string) => LocalVault): Promise<void> {
  const { accountFolder, ownFolder } = heir.options;
  for (const name of listFolder(accountFolder).filter((name) => PURGED_KEY_FILE.test(name))) {
    const keyFile = path.join(accountFolder, name);
    const unused = Date.now() - fs.statSync(keyFile).mtimeMs > LINGER_MILLISECONDS;
    const old = open(keyFile);
    await carryOverHeld(old, heir);
    await carryOver(old, heir).finally(() => old.close());
    if (!unused) continue;
    for (const folder of [old.spool.folder, path.join(ownFolder, 'cache', old.id), keyFile]) {
      fs.rmSync(folder, { recursive: true, force: true });
    }
  }
}

/** A chunk's hash is the same in every vault, so only the record itself has to be sealed again. */
async function carryOver(old: LocalVault, heir: LocalVault): Promise<void> {
  const records = old.spool.pending();
  if (records.length === 0) return;
  old.refresh();
  const read = readerOf(old);
  const segment = heir.spool.newSegment();
  try {
    for (const { id, part, fields } of records) {
      for await (const needed of neededBy(await openSealed(old.keys.cipher, part, id, fields.sealed), read)) {
        for (const { hash } of needed) {
          const chunk = segment.has(hash) ? undefined : await read(hash).catch(ignoreDamage);
          if (chunk) segment.add(hash, chunk);
        }
      }
    }
    await segment.publish({ durable: true });
  } finally {
    segment.discard();
  }
  for (const record of records) {
    const { id, part, fields } = record;
    const plain = await old.keys.cipher.openRecord(part, id, Buffer.from(fields.sealed, 'base64'));
    const sealed = Buffer.from(await heir.keys.cipher.sealRecord(part, id, plain)).toString('base64');
    const moved = { ...fields, sealed, ...(part === 'backup' && { vault: heir.id }) };
    heir.spool.put({ id, part, fields: moved } as Pending);
    old.spool.removeRecord(record);
  }
}

/** Takes the locks for renaming into the spool and for converting to a backup, so that neither is interrupted. */
async function carryOverHeld(old: LocalVault, heir: LocalVault): Promise<void> {
  if (!old.spool.holding) return;
  makePrivateFolder(heir.spool.heldFolder);
  await withLock(path.join(heir.options.accountFolder, 'held.lock'), async () => {
    for (const name of listFolder(old.spool.heldFolder)) {
      const folder = path.join(old.spool.heldFolder, name);
      await withLock(path.join(folder, 'lock'), async () => {});
      ifPresent(() => fs.renameSync(folder, path.join(heir.spool.heldFolder, name)));
    }
  });
  syncFolder(heir.spool.heldFolder);
}

/** A purged vault's packs stay for as long as their leases run, so content that a capture skipped is still there. */
function readerOf(old: LocalVault): (hash: Hash) => Promise<Uint8Array> {
  const packs = new PackReader(old, old.id, old.keys.cipher);
  // The vault may be gone by now, or the token unable to read. The commit then names the loss as a gap.
  const fromPacks = (hash: Hash): Promise<Uint8Array | undefined> =>
    packs
      .learnAll()
      .then(() => packs.read(hash))
      .catch(ifCode('vault-purged', 'forbidden'));
  return async (hash) => {
    const chunk = old.spool.read(hash) ?? (await fromPacks(hash));
    if (chunk === undefined) throw new Damaged('a chunk of a purged vault is gone');
    return chunk;
  };
}
