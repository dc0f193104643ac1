import fs, { type BigIntStats } from 'node:fs';
import { inBatches } from '../../../shared/lists.ts';
import { paced } from '../../capture/deadline.ts';
import { isSettled } from './content.ts';
import { native } from './paths.ts';
import { quickStat, type Stamping } from './system.ts';

const CHECKS_A_TURN = 1000;

/** What `lstat` said of a path. Of a folder that a walk only passes through, nothing counts but that it is one. */
interface Seen {
  path: string;
  stats: Stamping | 'absent' | 'passed';
}

/**
 * All the paths that a walk looked at. No entry's content, attributes or list of names changes without its change time,
 * so one `lstat` of each tells whether another walk would find the same.
 */
export class Witness {
  readonly #seen: Seen[] = [];
  #doubted = false;

  get certain(): boolean {
    return !this.#doubted;
  }

  /** The walk depended on something that this cannot check. */
  doubt(): void {
    this.#doubted = true;
    this.#seen.length = 0;
  }

  saw(path: string, stats: BigIntStats | undefined): void {
    if (stats && !isSettled(stats)) this.doubt();
    if (this.#doubted) return;
    if (stats === undefined) this.#seen.push({ path, stats: 'absent' });
    else {
      const { ino, size, mtimeNs, ctimeNs } = stats;
      this.#seen.push({ path, stats: { ino, size, mtimeNs, ctimeNs } });
    }
  }

  passed(folder: string): void {
    this.#seen.push({ path: folder, stats: 'passed' });
  }

  readonly unchanged = async (signal: AbortSignal): Promise<boolean> => {
    for await (const batch of paced(inBatches(this.#seen, CHECKS_A_TURN), signal)) {
      if (!batch.every(isAsSeen)) return false;
    }
    return true;
  };
}

function isAsSeen({ path, stats: then }: Seen): boolean {
  const lstat = (): BigIntStats | undefined => fs.lstatSync(native(path), { bigint: true, throwIfNoEntry: false });
  try {
    if (then === 'absent') return lstat() === undefined;
    if (then === 'passed') return lstat()?.isDirectory() === true;
    const now = quickStat(path) ?? lstat();
    return (
      now?.ctimeNs === then.ctimeNs && now.ino === then.ino && now.size === then.size && now.mtimeNs === then.mtimeNs
    );
  } catch {
    return false;
  }
}
