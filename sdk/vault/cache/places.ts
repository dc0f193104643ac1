import type { Hash, VaultCipher } from '../../../shared/format/cipher.ts';
import { Memo } from '../../system/memo.ts';
import type { Cache, Location } from './cache.ts';
import type { LiveLeases } from './live-leases.ts';

/** Sized to fit the chunks of the largest cached snapshot. */
const MOST_PLACES = 150_000;

/** The locations of chunks on the service. Memoised, since every snapshot looks up every file. */
export class Places {
  readonly #memo = new Memo<Location>(MOST_PLACES);

  constructor(
    private readonly cache: Cache,
    private readonly cipher: VaultCipher,
  ) {}

  /** A memoised location in these packs, if any. Does not query the cache. */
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

  /** Records the location of a chunk that was just uploaded. */
  note(hash: Hash, place: Location): void {
    this.#memo.set(hash, place);
  }

  forget(): void {
    this.#memo.clear();
  }
}
