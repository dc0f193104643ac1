import { createRequire } from 'node:module';
import { toWindows } from './paths.ts';

/**
 * The part of `libsql` that the client and the service use, on Node's own SQLite. `libsql` keeps a closed database's
 * file open until its statements are collected, and Windows then lets nobody remove it.
 */

const OLDEST_NODE = '22.16';
/** SQLite's primary result codes that callers tell apart. */
const CODES: Record<number, string> = { 1: 'ERROR', 5: 'BUSY', 11: 'CORRUPT', 13: 'FULL', 26: 'NOTADB' };

type Statement = Record<'get' | 'all' | 'run', (...values: unknown[]) => unknown>;

interface DatabaseSync {
  readonly isOpen: boolean;
  readonly isTransaction: boolean;
  exec(sql: string): void;
  prepare(sql: string): Statement;
  close(): void;
}

export class NodeDatabase {
  readonly #database: DatabaseSync;

  constructor(file: string) {
    const { DatabaseSync } = nodeSqlite();
    this.#database = coded(() => new DatabaseSync(file === ':memory:' ? file : (toWindows(file) ?? file)));
  }

  get open(): boolean {
    return this.#database.isOpen;
  }

  get inTransaction(): boolean {
    return this.#database.isTransaction;
  }

  exec(sql: string): void {
    coded(() => this.#database.exec(sql));
  }

  prepare(sql: string): Record<keyof Statement, (values: unknown[]) => unknown> {
    const statement = coded(() => this.#database.prepare(sql));
    const using = (way: keyof Statement) => (values: unknown[]) => coded(() => statement[way](...values));
    return { get: using('get'), all: using('all'), run: using('run') };
  }

  close(): void {
    if (this.open) this.#database.close();
  }
}

function nodeSqlite(): { DatabaseSync: new (file: string) => DatabaseSync } {
  if (process.versions.node.localeCompare(OLDEST_NODE, 'en', { numeric: true }) < 0)
    throw new Error(`On Windows unregret needs Node ${OLDEST_NODE} or newer, and this is ${process.versions.node}.`);
  // Loading it warns that it is experimental, and a hook must print nothing.
  const { emitWarning } = process;
  process.emitWarning = () => {};
  try {
    return createRequire(import.meta.url)('node:sqlite');
  } finally {
    process.emitWarning = emitWarning;
  }
}

function coded<T>(work: () => T): T {
  try {
    return work();
  } catch (error) {
    const { errcode } = error as { errcode?: number };
    if (errcode === undefined) throw error;
    throw Object.assign(error as Error, { code: `SQLITE_${CODES[errcode & 0xff] ?? errcode}` });
  }
}
