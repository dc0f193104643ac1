import type { Hash } from '../../../shared/format/cipher.ts';
import { Damaged } from '../../../shared/format/primitives.ts';
import { ignoreDamage, neededBy } from '../../vault/chunks.ts';
import type { History } from './history.ts';
import type { BackupRecord } from './stored.ts';

export interface Verified {
  id: string;
  title?: string;
  chunks: number;
  /** How many of the chunks are damaged or missing. */
  damaged: number;
}

/** Reads backups back from the service, chunk by chunk. A chunk that several share is read once. */
export class Verifier {
  readonly #good = new Set<string>();

  constructor(private readonly history: History) {}

  async verify(record: BackupRecord): Promise<Verified> {
    const backup = await this.history.open(record).catch(ignoreDamage);
    if (backup === undefined) return { id: record.id, chunks: 1, damaged: 1 };
    const result = {
      id: record.id,
      title: backup.header.title,
      chunks: 0,
      damaged: record.after && !backup.after ? 1 : 0,
    };
    // Bypass the spool and the cached index: neither proves that the service's copy is intact.
    const read = record.committedAt ? (hash: Hash) => backup.readUploaded(hash, { anew: true }) : backup.read;
    const check = async (hash: Hash): Promise<Uint8Array> => {
      const chunk = await read(hash);
      if (chunk === undefined) throw new Damaged('a chunk is damaged or missing');
      if (record.committedAt) this.#good.add(record.vault + hash);
      return chunk;
    };
    const isGood = async (hash: Hash): Promise<boolean> =>
      this.#good.has(record.vault + hash) || (await check(hash).catch(ignoreDamage)) !== undefined;
    for (const header of backup.after ? [backup.header, backup.after] : [backup.header]) {
      for await (const batch of neededBy(header, check)) {
        const needed = batch.filter(({ optional }) => !optional);
        result.chunks += needed.length;
        for (const { hash, lost } of needed) if (lost || !(await isGood(hash))) result.damaged++;
      }
    }
    return result;
  }
}
