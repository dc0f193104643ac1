import fs from 'node:fs';
import path from 'node:path';
import { withLock } from '../system/lock.ts';
import { LocalVault } from './local-vault.ts';
import { inherit, isPurged, purgedKeyFile, retire } from './packs/succession.ts';
import { upload } from './packs/upload.ts';

/** A vault that uploads what waits in its spool. */
export class Vault extends LocalVault {
  readonly #lockFile = path.join(this.options.accountFolder, 'upload.lock');
  #uploading: Promise<void> = Promise.resolve();
  #nextUpload: Promise<void> | undefined;

  /** Resolves once all that is in the spool now has been committed. Callers that wait together share one pass. */
  flush(): Promise<void> {
    this.#nextUpload ??= this.#uploading.then(() => {
      this.#nextUpload = undefined;
      return this.#upload();
    });
    this.#uploading = this.#nextUpload.catch(() => {});
    return this.#nextUpload;
  }

  /** Replaces this vault, which an admin has purged, with a new one. Its spool is carried over. */
  async retire(): Promise<void> {
    await withLock(this.#lockFile, async () => retire(this));
    await this.flush();
  }

  override async close(): Promise<void> {
    await this.#uploading;
    await super.close();
  }

  async #upload(): Promise<void> {
    if (this.intact) await withLock(this.#lockFile, () => this.#uploadUnlessPurged()).finally(() => this.stamps.save());
    if (!fs.existsSync(purgedKeyFile(this))) return;
    const successor = new Vault(this.options);
    await withLock(this.#lockFile, () => successor.#uploadUnlessPurged()).finally(() => successor.close());
    if (!successor.intact) throw new Error('The vault that replaced a purged one was purged too. Try again.');
  }

  async #uploadUnlessPurged(): Promise<void> {
    // Another process may have retired the vault while this one waited for the lock.
    if (!this.intact) return;
    try {
      await inherit(this, (keyFile) => new LocalVault(this.options, keyFile));
      await upload(this);
    } catch (error) {
      if (!isPurged(error)) throw error;
      retire(this);
    }
  }
}
