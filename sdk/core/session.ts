import fs from 'node:fs';
import path from 'node:path';
import { listFolder, readDisposable, renewFolder, writeWhole } from '../system/own-files.ts';
import { hashOf } from '../system/primitives.ts';
import type { Context } from './context.ts';

const FORGOTTEN_MILLISECONDS = 30 * 86_400_000;
const MOST_TOLD = 1000;

interface Remembered {
  firstBackup?: string;
  turn?: string;
  /** The last turn in which a call was backed up. */
  usedTurn?: string;
  /** Hashes of the notices already shown. */
  told?: string[];
  offer?: Offer;
}

/** A preview that the person was shown inside the agent, and may answer at their next prompt. */
export interface Offer {
  request: { redo?: boolean; to?: string; session?: string; only?: string[]; force?: boolean; details?: boolean };
  digest: string;
  /** The hash of the code that the answer has to give. */
  code: string;
}

/** Local state of one session. Losing it repeats a notice, and groups calls by pauses until the next prompt. */
export class Session {
  readonly #file: string;

  /** Calls with no session count as one session for each workspace and day. */
  constructor({ account, workspace }: Pick<Context, 'account' | 'workspace'>, id: string | undefined) {
    const name = id ?? `${workspace.root} ${new Date().toDateString()}`;
    this.#file = path.join(folderOf(account), hashOf(name).slice(0, 22));
  }

  get firstBackup(): string | undefined {
    return this.#read().firstBackup;
  }

  /** The id of the session's last prompt. */
  get turn(): string | undefined {
    return this.#read().turn;
  }

  /** The turns that sessions are in, and in which nothing has been backed up yet. */
  static turnsWithoutBackup(account: Context['account']): string[] {
    const folder = folderOf(account);
    return listFolder(folder).flatMap((name) => unusedTurn(readDisposable(path.join(folder, name)) ?? {}) ?? []);
  }

  /** Returns the turn that this one ends, if that made no backup. */
  beginTurn(turn: string): string | undefined {
    const unused = unusedTurn(this.#read());
    this.#write({ turn, offer: undefined });
    return unused;
  }

  /** Replaces the open offer, and returns it. */
  offer(offer: Offer | undefined): Offer | undefined {
    const open = this.#read().offer;
    this.#write({ offer });
    return open;
  }

  noteBackup(id: string): this {
    const { firstBackup, turn, usedTurn } = this.#read();
    if (!firstBackup || turn !== usedTurn) this.#write({ firstBackup: firstBackup ?? id, usedTurn: turn });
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
      if (!fs.existsSync(this.#file)) renewFolder(path.dirname(this.#file), FORGOTTEN_MILLISECONDS);
      writeWhole(this.#file, JSON.stringify({ ...this.#read(), ...more }), { durable: false });
    } catch {
      // Ignore the failure: the backup itself reports a full disk.
    }
  }
}

function folderOf(account: Context['account']): string {
  return path.join(account.folder, 'sessions');
}

function unusedTurn({ turn, usedTurn }: Remembered): string | undefined {
  return turn === usedTurn ? undefined : turn;
}
