import { createHash } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { ifPresent, makePrivateFolder } from '../../system/own-files.ts';

/**
 * Tracks resources that undo recreated under a new id. A backup uses the ids from when it was made, so it follows every
 * move since then. A second undo thus makes no duplicate, and an older backup still finds its resource.
 */
export class Moves {
  readonly #file: string;
  readonly #forward = new Map<string, string>();
  readonly #back = new Map<string, string>();

  /**
   * Paths are relative to `place`, which is stored only as a hash in the file's name. `since` is in milliseconds since
   * 1970.
   */
  constructor(ownFolder: string, place: string, since: number) {
    this.#file = path.join(ownFolder, 'moved', createHash('sha256').update(place).digest('hex').slice(0, 32));
    for (const line of ifPresent(() => fs.readFileSync(this.#file, 'utf8'))?.split('\n') ?? []) {
      const [, time, from = '', to = ''] = /^(\d+) (\S+) (\S+) \.$/.exec(line) ?? [];
      if (Number(time) >= since) this.#follow(from, to);
    }
  }

  /** The current path of the resource that the backup has at this path, if it has moved. */
  now(saved: string): string | undefined {
    return this.#forward.get(saved);
  }

  /** The inverse of `now`. */
  saved(now: string): string | undefined {
    return this.#back.get(now);
  }

  record(saved: string, to: string): void {
    const from = this.now(saved) ?? saved;
    if (from === to) return;
    makePrivateFolder(path.dirname(this.#file));
    fs.appendFileSync(this.#file, `\n${Date.now()} ${from} ${to} .`, { mode: 0o600, flush: true });
    this.#follow(from, to);
  }

  #follow(from: string, to: string): void {
    const saved = this.#back.get(from) ?? from;
    this.#back.delete(from);
    this.#back.set(to, saved);
    this.#forward.set(saved, to);
  }
}
