import type { Hash } from '../../../shared/format/cipher.ts';
import type { Extent } from '../../../shared/format/record.ts';
import { Memo } from '../../system/memo.ts';
import { hashOf } from '../../system/primitives.ts';
import type { Cache, Stamped } from './cache.ts';
import { Snapshots } from './snapshots.ts';

const BATCH = 20_000;
/**
 * Expiry for stamps, or those of deleted files would last as long as any backup. Costs other files one more read a
 * month.
 */
const MOST_DAYS = 30;
const MOST_FOLDERS = 64;
const MOST_OF_A_FOLDER = 2000;

/** Items are looked up in key order, so the second lookup in a folder prefetches all its stamps. */
interface Folder {
  name: string;
  asked: number;
  stamps?: Map<string, Stamped>;
}

/** A capture that is likely to be repeated. `expect` names chunks that it will soon look up. */
export interface Expecting {
  expect(hashes: Hash[]): void;
}

/** Caches each item's content by its stamp, so that unchanged content is not read again. */
export class Stamps {
  /** The same cache for whole scopes. */
  readonly snapshots = new Snapshots();
  readonly #memo = new Memo<Stamped>();
  readonly #folders = new Memo<Folder>(MOST_FOLDERS);
  readonly #unsaved = new Map<string, Stamped>();
  #purges = 0;

  constructor(private readonly cache: Cache) {}

  recall(item: string, stamp: string, capture?: Expecting): Extent | undefined {
    const remembered = this.#unsaved.get(item) ?? this.#memo.get(item);
    if (remembered?.stamp === stamp) return remembered.content;
    const cached = this.#cached(item, capture);
    if (cached?.stamp !== stamp) return undefined;
    if (capture) this.#memo.set(item, cached);
    return cached.content;
  }

  remember(item: string, stamped: Stamped): void {
    if (this.#unsaved.set(item, stamped).size >= BATCH) this.save();
  }

  /** A stamp holds the keys to content, so it must expire within the shortest backup retention. */
  expire(days: number): void {
    this.cache.dropStamps(Math.min(days, MOST_DAYS));
  }

  /** Drops every stamp if the vault's purge count has grown, since the purged ones can't be identified. Returns whether it has. */
  notePurges(purges: number): boolean {
    if (purges !== this.#purges)
      for (const known of [this.#memo, this.#folders, this.#unsaved, this.snapshots]) known.clear();
    this.#purges = purges;
    if (String(purges) === (this.cache.note('purges') ?? '0')) return false;
    this.cache.dropStamps(0);
    this.cache.saveNote('purges', String(purges));
    return true;
  }

  /** Saves new stamps. Runs with the upload, so that no call waits for it. */
  save(): void {
    const stamps = Array.from(this.#unsaved, ([item, stamped]): [string, Stamped] => [this.#nameOf(item), stamped]);
    this.#unsaved.clear();
    this.#folders.clear();
    try {
      if (stamps.length > 0 && this.cache.intact) this.cache.saveStamps(stamps);
    } catch {
      // A stamp that is lost, as on a full disk, costs one more read.
    }
  }

  #cached(item: string, capture: Expecting | undefined): Stamped | undefined {
    const folder = this.#folderOf(item);
    if (++folder.asked === 2) {
      folder.stamps = this.cache.stamps(folder.name, MOST_OF_A_FOLDER);
      capture?.expect([...folder.stamps.values()].flatMap(({ content }) => content.chunks));
    }
    if (folder.stamps?.size === 0) return undefined;
    const name = this.#nameOf(item);
    const whole = folder.stamps !== undefined && folder.stamps.size < MOST_OF_A_FOLDER;
    return folder.stamps?.get(name) ?? (whole ? undefined : this.cache.stamps(name, 1).get(name));
  }

  #folderOf(item: string): Folder {
    const path = item.slice(0, item.lastIndexOf('/') + 1);
    const folder = this.#folders.get(path) ?? { name: hiddenName(path), asked: 0 };
    this.#folders.set(path, folder);
    return folder;
  }

  #nameOf(item: string): string {
    return this.#folderOf(item).name + hiddenName(item);
  }
}

/** 132 bits of a hash. As JSON, so that names which are not UTF-8 stay distinct. */
function hiddenName(name: string): string {
  return hashOf(JSON.stringify(name)).slice(0, 22);
}
