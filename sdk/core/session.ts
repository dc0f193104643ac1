import fs from 'node:fs';
import path from 'node:path';
import { ifPresent, listFolder, makePrivateFolder, readDisposable, writeWhole } from '../system/own-files.ts';
import { hashOf } from '../system/primitives.ts';
import type { Context } from './context.ts';

const FORGOTTEN_MILLISECONDS = 30 * 86_400_000;
const MOST_TOLD = 1000;

interface Remembered {
  firstBackup?: string;
  /** Hashes of the notices already shown. */
  told?: string[];
}

/** Local state of one session. Losing it only repeats a notice. */
export class Session {
  readonly #file: string;

  /** Calls with no session count as one session for each workspace and day. */
  constructor({ account, workspace }: Pick<Context, 'account' | 'workspace'>, id: string | undefined) {
    const name = id ?? `${workspace.root} ${new Date().toDateString()}`;
    this.#file = path.join(account.folder, 'sessions', hashOf(name).slice(0, 22));
  }

  get firstBackup(): string | undefined {
    return this.#read().firstBackup;
  }

  noteBackup(id: string): this {
    if (this.firstBackup === undefined) this.#write({ firstBackup: id });
    return this;
  }

  /** Returns the subjects not yet mentioned in this session, and marks them as mentioned. */
  untold(subjects: string[]): string[] {
    const { told = [] } = subjects.length > 0 ? this.#read() : {};
    const markOf = (subject: string): string => hashOf(subject).slice(0, 12);
    const fresh = [...new Set(subjects)].filter((subject) => !told.includes(markOf(subject)));
    if (fresh.length > 0) this.#write({ told: [...told, ...fresh.map(markOf)].slice(-MOST_TOLD) });
    return fresh;
  }

  #read(): Remembered {
    return readDisposable<Remembered>(this.#file) ?? {};
  }

  #write(more: Remembered): void {
    try {
      if (!fs.existsSync(this.#file)) forgetOld(path.dirname(this.#file));
      writeWhole(this.#file, JSON.stringify({ ...this.#read(), ...more }), { durable: false });
    } catch {
      // Ignore the failure: the backup itself reports a full disk.
    }
  }
}

function forgetOld(folder: string): void {
  makePrivateFolder(folder);
  for (const file of listFolder(folder).map((name) => path.join(folder, name))) {
    ifPresent(() => Date.now() - fs.statSync(file).mtimeMs > FORGOTTEN_MILLISECONDS && fs.rmSync(file));
  }
}
