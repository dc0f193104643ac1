import fs from 'node:fs';
import path from 'node:path';
import { decodeDocument, encodeDocument } from '../../../shared/format/json.ts';
import { ifPresent, listFolder, makePrivateFolder, TEMPORARY, writeWhole } from '../../system/own-files.ts';
import { ignoreDamage } from '../../vault/chunks.ts';
import type { Account } from '../account/account.ts';

/** Small documents that stay on this machine, encrypted, beside the keys: losing the cache or the spool loses none. */
export class SealedNotes<Note extends object> {
  readonly folder: string;

  constructor(
    private readonly account: Account,
    private readonly part: 'prompt' | 'checkpoint' | 'notice',
  ) {
    this.folder = path.join(account.folder, `${part}s`);
  }

  /** Oldest first. */
  ids(): string[] {
    return listFolder(this.folder).filter((name) => !name.endsWith(TEMPORARY));
  }

  async write(id: string, note: Note): Promise<void> {
    makePrivateFolder(this.folder);
    const box = await this.account.vault.keys.cipher.sealRecord(this.part, id, encodeDocument(note));
    writeWhole(path.join(this.folder, id), box);
  }

  /** `undefined` also for a note that is damaged, or was sealed for a vault that has been purged. */
  async read(id: string): Promise<Note | undefined> {
    const box = ifPresent(() => fs.readFileSync(path.join(this.folder, id)));
    const plain = box && (await this.account.vault.keys.cipher.openRecord(this.part, id, box).catch(ignoreDamage));
    return plain && decodeDocument<Note>(plain, `${this.part} ${id}`);
  }

  remove(id: string): void {
    fs.rmSync(path.join(this.folder, id), { force: true });
  }
}
