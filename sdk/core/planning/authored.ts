import { lstatSync } from 'node:fs';
import path from 'node:path';
import type { FilePath } from '../../../shared/protocol/file-path.ts';
import { expandGlob } from '../../system/disk/glob.ts';
import { child, namesIn, native, physicalEntry } from '../../system/disk/paths.ts';
import { readDisposable, writeWhole } from '../../system/own-files.ts';
import { hashOf } from '../../system/primitives.ts';
import type { Account } from '../account/account.ts';

/** Past this many entries, a backup costs less than finding out whether it can be skipped. */
const MOST_ENTRIES = 2000;
const MOST_REMEMBERED = 10_000;

/** A stamp for each entry that exists, by its path. */
export type Entries = Map<string, string>;

/**
 * Tracks the files that the agent made, as it left them. Only a call that changed nothing but the agent's own entries
 * can add to the record, so a person's file does not become the agent's by being moved or edited. Losing the record
 * only means more backups.
 */
export class Authored {
  readonly #file: string;

  constructor({ folder }: Account) {
    this.#file = path.join(folder, 'authored.json');
  }

  madeAll(entries: Entries): boolean {
    const known = new Set(this.#read());
    return marksOf(entries).every((mark) => known.has(mark));
  }

  /** Marks paths as the agent's, after a call that changed only the agent's own entries. */
  claim(paths: readonly string[]): void {
    // A folder that was named without its contents may hold a person's files, so each is taken only as it was named.
    const entries = entriesAt(
      paths.map((claimed) => ({ path: claimed.replace(/\/$/, ''), recursive: claimed.endsWith('/') })),
    );
    const marks = [...new Set([...this.#read(), ...marksOf(entries ?? new Map())])];
    writeWhole(this.#file, JSON.stringify(marks.slice(-MOST_REMEMBERED)), { durable: false });
  }

  #read(): string[] {
    const marks = readDisposable<unknown>(this.#file);
    return Array.isArray(marks) ? marks : [];
  }
}

/** Undefined if the entries are too many or unreadable, or include a link of either kind, which may lead anywhere. */
export function entriesAt(paths: readonly FilePath[]): Entries | undefined {
  const entries: Entries = new Map();
  const visit = (entry: string, recursive: boolean): boolean => {
    const stats = lstatSync(native(entry), { bigint: true, throwIfNoEntry: false });
    if (!stats) return true;
    if (entries.size >= MOST_ENTRIES || !(stats.isDirectory() || (stats.isFile() && stats.nlink === 1n))) return false;
    // Every write updates a file's ctime. A folder's is unused: it follows its entries, which have their own stamps.
    entries.set(
      entry,
      stats.isFile() ? `${stats.ino} ${stats.size} ${stats.ctimeNs}` : `${stats.ino} ${stats.birthtimeNs}`,
    );
    return stats.isFile() || !recursive || namesIn(entry).every((name) => visit(child(entry, name), true));
  };
  try {
    const read = paths.every(({ path: named, glob, recursive = false }) =>
      (glob ? expandGlob(named) : [named]).every((each) => visit(physicalEntry(each), recursive)),
    );
    return read ? entries : undefined;
  } catch {
    return undefined;
  }
}

function marksOf(entries: Entries): string[] {
  return Array.from(entries, (entry) => hashOf(entry.join('\0')).slice(0, 16));
}
