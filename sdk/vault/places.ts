import type { Hash, VaultCipher } from '../../shared/format/cipher.ts';
import { Memo } from '../system/memo.ts';
import type { Cache, Location } from './cache.ts';
import type { LiveLeases } from './live-leases.ts';

/** Enough for the largest snapshot that is kept for repeating. */
const MOST_PLACES = 150_000;

/** Where chunks are on the service. Every snapshot asks this of every file, so answers are remembered. */
export class Places {
  readonly #memo = new Memo<Location>(MOST_PLACES);

  constructor(
    private readonly cache: Cache,
    private readonly cipher: VaultCipher,
  ) {}

  /** A place in these packs, if one was found before. It does not ask the cache. */
  known(hash: Hash, packs: LiveLeases): Location | undefined {
    const known = this.#memo.get(hash);
    return known && packs.has(known.pack) && !this.cache.foundUnfit(known.pack) ? known : undefined;
  }

  /** For each chunk, one place in these packs, or failing that, all its others that are fit for use. */
  find(hashes: Hash[], packs: LiveLeases): Location[][] {
    const known = hashes.map((hash) => this.known(hash, packs));
    const ids = hashes.filter((_, at) => !known[at]).map((hash) => this.cipher.chunkId(hash));
    const answers = ids.length > 0 ? this.cache.locate(ids).reverse() : [];
    return hashes.map((hash, at) => {
      if (known[at]) return [known[at]];
      const places = answers.pop()?.filter(({ unfit }) => !unfit) ?? [];
      const found = places.find(({ pack }) => packs.has(pack));
      if (found) this.#memo.set(hash, found);
      return found ? [found] : places;
    });
  }

  /** It has just been uploaded. */
  note(hash: Hash, place: Location): void {
    this.#memo.set(hash, place);
  }

  forget(): void {
    this.#memo.clear();
  }
}
