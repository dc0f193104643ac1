import fs from 'node:fs';
import type { FileEffect } from '../../../shared/protocol/planning/effect.ts';
import { Holders } from '../../kinds/files/index.ts';
import { native, parent } from '../../system/disk/paths.ts';
import { quietly } from '../../system/errors.ts';

const LOOK_MILLISECONDS = 300;
/** Listing the open files is slow on a busy machine, so looks are spaced out to take only this share of the time. */
const SHARE_OF_TIME = 0.02;
/** A file that was opened and has not changed after so many looks is taken to be left as it was. */
const MOST_LOOKS = 10;

interface Touch {
  /** What the call may have done to all that is below the path. */
  recursive?: 'anything' | 'removed';
  /** The file as the call left it, once nothing writes to it any more. */
  left?: string;
  /** The file was saved in case, and the call has not touched it yet. */
  foreseen?: boolean;
  /** Someone else changed it in between. */
  contested?: boolean;
  /** The call had become a server by then. */
  serving?: boolean;
}

/**
 * The paths that a call was seen to change. A write through an open file is not reported, so each file is looked at
 * until it is closed. A change after that is someone else's.
 */
export class Touched {
  readonly #touches = new Map<string, Touch>();
  /** The files that may still be changing, each as it was when it was reported. */
  readonly #busy = new Map<string, { stamp?: string; since: number; looks: number }>();
  #timer: NodeJS.Timeout | undefined;
  #restUntil = 0;
  serving = false;

  get size(): number {
    return this.#touches.size;
  }

  /** Notes an effect. Returns whether someone else has changed the file since the call's last effect on it. */
  note({ does, path, recursive }: FileEffect): boolean {
    const touch = this.#touches.get(path) ?? {};
    // A creation is not held, so by now it may have happened.
    const stamp = does === 'create' || recursive ? undefined : stampAt(path);
    const edited = stamp !== undefined && touch.left !== undefined && stamp !== touch.left;
    touch.left = touch.foreseen = undefined;
    if (recursive && touch.recursive !== 'anything') touch.recursive = does === 'remove' ? 'removed' : 'anything';
    if (edited) touch.contested = true;
    if (this.serving) touch.serving = true;
    this.#touches.set(path, touch);
    if (recursive) return false;
    this.#busy.set(path, { stamp, since: Date.now(), looks: 0 });
    this.#lookSoon();
    return edited;
  }

  /** Notes a file as it is now, so that a change by someone else shows when the call comes to it. */
  foresee(path: string): void {
    if (!this.#touches.has(path)) this.#touches.set(path, { left: stampAt(path), foreseen: true });
  }

  /** Another call is about to change this path. */
  contest(path: string): void {
    const touch = this.#touches.get(path);
    if (touch) touch.contested = true;
  }

  /** How the path came to be as it is now, if the call touched it. */
  authorOf(path: string): 'call' | 'server' | 'contested' | undefined {
    const own = this.#touches.get(path);
    const touch = own?.foreseen ? undefined : own;
    if (touch?.contested || (touch?.left !== undefined && touch.left !== stampAt(path))) return 'contested';
    const found = touch ?? this.#around(path);
    return found && (found.serving ? 'server' : 'call');
  }

  /** Whether the call was seen to touch this path before. */
  has(path: string): boolean {
    return this.#touches.has(path) || this.#around(path) !== undefined;
  }

  stop(): void {
    clearTimeout(this.#timer);
    this.#timer = undefined;
  }

  /** The touch of another path that accounts for a change at this one. */
  #around(path: string): Touch | undefined {
    // Git writes a ref by way of its lock, and removes a packed one without touching its name.
    const lock = this.#touches.get(`${path}.lock`);
    for (let above = path; !lock && above !== '/'; ) {
      above = parent(above);
      const touch = this.#touches.get(above);
      // What is there now in a tree that the call removed has come since.
      if (touch?.recursive === 'anything' || (touch?.recursive && stampAt(path) === '')) return touch;
    }
    return lock;
  }

  #lookSoon(): void {
    this.#timer ??= setTimeout(() => this.#look(), Math.max(LOOK_MILLISECONDS, this.#restUntil - Date.now())).unref();
  }

  #look(): void {
    const [holders, began] = [new Holders(), Date.now()];
    for (const [path, busy] of this.#busy) {
      if (began - busy.since < LOOK_MILLISECONDS / 2) continue;
      busy.looks++;
      const touch = this.#touches.get(path) as Touch;
      const stamp = stampAt(path);
      // A file is emptied before its descriptor shows, which on a busy disk can take a while.
      if ((stamp === busy.stamp || stamp.startsWith('0 ')) && busy.looks < MOST_LOOKS) continue;
      // The stamp is taken twice, since the file may be written and closed just before its holders are listed.
      if (stamp !== 'folder' && stamp !== '' && (holders.writerOf(path) || stampAt(path) !== stamp)) {
        if (this.serving) touch.serving = true;
        continue;
      }
      touch.left = stamp;
      this.#busy.delete(path);
    }
    this.#restUntil = began + (Date.now() - began) / SHARE_OF_TIME;
    this.#timer = undefined;
    if (this.#busy.size > 0) this.#lookSoon();
  }
}

/** Leaves out the change time, which a new hard link moves. */
function stampAt(path: string): string {
  const stats = quietly(() => fs.lstatSync(native(path), { throwIfNoEntry: false }));
  return stats?.isDirectory() ? 'folder' : stats ? `${stats.size} ${stats.ino} ${stats.mtimeMs}` : '';
}
