import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';
import { errorCode } from './errors.ts';

const RETRY_MILLISECONDS = 50;

/** Takes an exclusive file lock, held until it is released or the process dies. `undefined` if already locked. */
export function tryLock(file: string): (() => void) | undefined {
  // Node has no file locks, and SQLite has portable ones.
  const database = new Database(file);
  try {
    database.exec('PRAGMA busy_timeout = 0; PRAGMA journal_mode = MEMORY; BEGIN IMMEDIATE');
  } catch (error) {
    database.close();
    if (errorCode(error) === 'SQLITE_BUSY') return undefined;
    throw error;
  }
  return () => {
    database.exec('ROLLBACK');
    database.close();
  };
}

/** `signal` aborts only the wait for the lock, not the work. */
export async function withLock<T>(file: string, work: () => Promise<T>, signal?: AbortSignal): Promise<T> {
  let release = tryLock(file);
  for (; release === undefined; release = tryLock(file)) await sleep(RETRY_MILLISECONDS, undefined, { signal });
  try {
    return await work();
  } finally {
    release();
  }
}
