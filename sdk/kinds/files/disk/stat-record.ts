import fs, { type BigIntStats } from 'node:fs';
import { paced } from '../../../system/deadline.ts';
import { lstat, namesIn, native } from '../../../system/disk/paths.ts';
import { quickStat, type Stamping } from '../../../system/disk/syscalls.ts';
import type { Unchanged } from '../../../vault/cache/snapshots.ts';
import { isSettled } from './content.ts';

const PATHS_A_PAGE = 1000;
/** Don't cache snapshots over 200 pages. */
const MOST_PAGES = 200;
/** Linux's ext4, XFS, Btrfs, ZFS, F2FS, tmpfs and overlayfs. Elsewhere a folder's times may not follow its names. */
const EXACT_FILE_SYSTEMS = [0xef53, 0x58465342, 0x9123683e, 0x2fc12fc1, 0xf2f52010, 0x01021994, 0x794c7630];

/** Paths, with four numbers each. Packed, since objects would take twice the memory. */
interface Page {
  paths: string[];
  numbers: BigInt64Array;
}

/**
 * Records every path that a walk examined. Any change to content or attributes updates ctime, so one `lstat` of each
 * path tells whether another walk would find the same.
 */
export class StatRecord {
  readonly #pages: Page[] = [];
  readonly #absent: string[] = [];
  readonly #passed: [path: string, isFolder: boolean][] = [];
  /** The names in each folder that has to be listed again. */
  readonly #listings: [folder: string, names: string][] = [];
  readonly #judgements: StatRecord[] = [];
  readonly #exactDevices = new Map<bigint, boolean>();
  #doubted = false;

  get certain(): boolean {
    return !this.#doubted;
  }

  /** Marks the record unusable, because the walk depended on something that it cannot check. */
  doubt(): void {
    this.#doubted = true;
    this.#pages.length = 0;
    this.#listings.length = 0;
  }

  saw(path: string, stats: BigIntStats | undefined): void {
    if (stats === undefined) this.#absent.push(path);
    else if (!isSettled(stats) || this.#pages.length > MOST_PAGES) this.doubt();
    else if (!this.#doubted) {
      const { paths, numbers } = this.#openPage();
      numbers.set(numbersOf(stats), 4 * paths.length);
      paths.push(path);
    }
  }

  listed(folder: string, { dev }: BigIntStats, names: string[]): void {
    const exact = this.#exactDevices.get(dev) ?? EXACT_FILE_SYSTEMS.includes(fs.statfsSync(native(folder)).type);
    this.#exactDevices.set(dev, exact);
    if (!exact && !this.#doubted) this.#listings.push([folder, names.join('/')]);
  }

  /** Records a path that the walk only passed through. Only its existence, and whether it is a folder, count. */
  passed(path: string, isFolder = true): void {
    this.#passed.push([path, isFolder]);
  }

  /** The walk skipped a folder based on what another record saw in it. */
  reliesOn(judgement: StatRecord): void {
    this.#judgements.push(judgement);
  }

  readonly unchanged: Unchanged = async (signal, comparing) => {
    for (const statRecord of comparing ? [this] : [this, ...this.#judgements]) {
      for await (const same of paced(statRecord.#checks(), signal)) if (!same) return false;
    }
    return true;
  };

  /** A synchronous `unchanged`, for use during a walk. */
  holds(): boolean {
    try {
      for (const same of this.#checks()) if (!same) return false;
      return true;
    } catch {
      return false;
    }
  }

  *#checks(): Iterable<boolean> {
    yield this.certain && !this.#absent.some(lstat);
    yield this.#passed.every(([path, isFolder]) => lstat(path)?.isDirectory() === isFolder);
    for (const page of this.#pages) yield isAsSeen(page);
    for (const [folder, names] of this.#listings) yield namesIn(folder).join('/') === names;
  }

  #openPage(): Page {
    const last = this.#pages.at(-1);
    if (last && last.paths.length < PATHS_A_PAGE) return last;
    const page: Page = { paths: [], numbers: new BigInt64Array(4 * PATHS_A_PAGE) };
    this.#pages.push(page);
    return page;
  }
}

function isAsSeen({ paths, numbers }: Page): boolean {
  return paths.every((path, at) => {
    const now = quickStat(path) ?? lstat(path);
    return now !== undefined && numbersOf(now).every((number, field) => number === numbers[4 * at + field]);
  });
}

function numbersOf({ ino, size, mtimeNs, ctimeNs }: Stamping): bigint[] {
  return [ino, size, mtimeNs, ctimeNs];
}
