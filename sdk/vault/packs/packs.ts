import type { Hash, VaultCipher } from '../../../shared/format/cipher.ts';
import { type PackedChunk, readPackIndex } from '../../../shared/format/pack.ts';
import { Damaged } from '../../../shared/format/primitives.ts';
import type { Download } from '../../../shared/protocol/backups/pack.ts';
import { ServiceError } from '../../client/index.ts';
import type { Location } from '../cache/cache.ts';
import type { LocalVault } from '../local-vault.ts';
import { openChunk, type Parcel, parcelOf } from '../workers/jobs.ts';
import { report } from './activity.ts';

/** Chunks are mostly read in the order in which they were packed, so a second read of a pack fetches ahead. */
const WINDOW_BYTES = 4 << 20;
const MOST_WINDOWS = 4;
const INDEXES_AT_ONCE = 6;
const LOSSES = ['not-found', 'pack-damaged'];

interface Window {
  offset: number;
  length: number;
  bytes: Promise<Uint8Array>;
}

/** Reads the packs of one vault, by ranges. */
export class PackReader {
  readonly #downloads = new Map<string, Download>();
  readonly #windows = new Map<string, Window>();
  /** The packs whose index this reader has fetched itself, and whether it was whole. */
  readonly #indexes = new Map<string, Promise<boolean>>();
  #cacheChecked = false;

  constructor(
    private readonly local: Pick<LocalVault, 'client' | 'cache'>,
    private readonly vault: string,
    readonly cipher: VaultCipher,
  ) {}

  /**
   * Loads these packs' indexes into the cache. `again` replaces cached ones. The chunks of a lost or damaged pack stay
   * unknown.
   */
  async learn(packs: string[], { again = false } = {}): Promise<void> {
    if (again && !this.#cacheChecked) {
      this.#cacheChecked = true;
      this.local.cache.clearIfDamaged();
    }
    const unknown = packs.filter((pack) => !this.local.cache.hasPack(pack) || (again && !this.#indexes.has(pack)));
    const work = async (): Promise<void> => {
      for (let pack = unknown.shift(); pack !== undefined; pack = unknown.shift()) {
        await this.#learnOne(pack);
      }
    };
    await Promise.all(Array.from({ length: INDEXES_AT_ONCE }, work));
  }

  /** Loads every pack index into a new cache, so that stored chunks are neither re-sent nor considered lost. */
  async learnAll({ again = false } = {}): Promise<void> {
    const { cache, client } = this.local;
    if (!again && cache.note(`listed ${this.vault}`)) return;
    const packs: string[] = [];
    for await (const pack of client.packs.list(this.vault)) packs.push(pack.id);
    await this.learn(packs, { again });
    cache.saveNote(`listed ${this.vault}`, 'yes');
  }

  /**
   * The chunk from any known pack that still has it whole, or `undefined`. With `anew`, only as a machine without this
   * cache would find it, by the pack's own index.
   */
  async read(hash: Hash, { anew = false } = {}): Promise<Uint8Array | undefined> {
    const { cache } = this.local;
    const id = this.cipher.chunkId(hash);
    const box = anew ? undefined : cache.box(id);
    const cached = box && (await openChunk(this.cipher, hash, box).catch(ignoreLoss));
    if (cached) return cached;
    for (const known of cache.locate([id]).flat()) {
      const chunk = anew ? undefined : await this.#open(hash, known).catch(ignoreLoss);
      if (chunk) return chunk;
      // Retry with the pack's own index, since the cache may be damaged and not the pack.
      if (!(await (this.#indexes.get(known.pack) ?? this.#learnOne(known.pack)))) continue;
      const location = cache.locate([id])[0]?.find(({ pack }) => pack === known.pack);
      const found = location && (await this.#open(hash, location).catch(ignoreLoss));
      if (found) return found;
      if (location) cache.markDamaged(known.pack);
    }
    return undefined;
  }

  /** The boxes of the chunks that the cache knows, by hash. Throws at the first lost one. */
  async boxes(hashes: Hash[]): Promise<Parcel> {
    const ids = hashes.map((hash) => this.cipher.chunkId(hash));
    const places = this.local.cache.locate(ids);
    const boxes: [Hash, Uint8Array][] = [];
    for (const [at, hash] of hashes.entries()) {
      const place = places[at]?.find(({ unfit }) => !unfit);
      if (place) boxes.push([hash, this.local.cache.box(ids[at] as string) ?? (await this.#box(place))]);
    }
    return parcelOf(boxes);
  }

  #learnOne(pack: string): Promise<boolean> {
    const learning = this.#readIndex(pack)
      .catch(ignoreLoss)
      .then((chunks) => {
        if (chunks) this.local.cache.addPack(pack, this.vault, chunks);
        else this.local.cache.markUnfit(pack);
        return chunks !== undefined;
      });
    this.#indexes.set(pack, learning);
    learning.catch(() => this.#indexes.delete(pack));
    return learning;
  }

  async #readIndex(pack: string): Promise<PackedChunk[]> {
    const download = await this.#download(pack);
    const range = { offset: download.size - download.indexSize, length: download.indexSize };
    return readPackIndex(pack, await this.local.client.packs.read(download, range), this.cipher);
  }

  async #open(hash: Hash, location: Location): Promise<Uint8Array> {
    const chunk = await openChunk(this.cipher, hash, await this.#box(location));
    report('Fetching', chunk.length);
    return chunk;
  }

  async #box({ pack, offset, length }: Location): Promise<Uint8Array> {
    let window = this.#windows.get(pack);
    this.#windows.delete(pack);
    if (!window || offset < window.offset || offset + length > window.offset + window.length) {
      const wanted = Math.max(length, window ? WINDOW_BYTES : 0);
      window = { offset, length: wanted, bytes: this.#fetch(pack, offset, length, wanted) };
      window.bytes.catch(() => this.#windows.delete(pack));
    }
    this.#windows.set(pack, window);
    if (this.#windows.size > MOST_WINDOWS) this.#windows.delete(this.#windows.keys().next().value as string);
    return (await window.bytes).subarray(offset - window.offset, offset - window.offset + length);
  }

  async #fetch(pack: string, offset: number, least: number, most: number): Promise<Uint8Array> {
    const download = await this.#download(pack);
    if (!(offset >= 0 && least > 0 && offset + least <= download.size))
      throw new Damaged(`pack ${pack} has no such chunk`);
    const length = Math.max(least, Math.min(most, download.size - offset));
    return this.local.client.packs.read(download, { offset, length });
  }

  async #download(pack: string): Promise<Download> {
    const download = this.#downloads.get(pack) ?? (await this.local.client.packs.get(this.vault, pack));
    this.#downloads.set(pack, download);
    return download;
  }
}

/** Ignores a damaged, truncated or missing pack, so the caller can try another. Rethrows an outage. */
function ignoreLoss(error: unknown): undefined {
  if (error instanceof Damaged || (error instanceof ServiceError && LOSSES.includes(error.code))) return undefined;
  throw error;
}
