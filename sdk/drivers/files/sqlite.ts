import fs, { type BigIntStats } from 'node:fs';
import { createRequire } from 'node:module';
import { PassThrough } from 'node:stream';
import type { Door } from '../../doors/door.ts';
import { openDoor } from '../../doors/open.ts';
import { type Content, GapError } from '../driver.ts';
import { stampIfSettled, stampOf } from './content.ts';
import { closeFile, mayBeDatabase, openFile } from './descriptors.ts';
import { native } from './paths.ts';
import { type Log, readLog } from './sqlite-log.ts';

/**
 * A SQLite database is one item: its file, with what is committed in its write-ahead log laid over it. That is the file
 * as the next checkpoint will leave it. As separate items, the two could be saved or undone at different moments.
 */

const MAGIC = 'SQLite format 3\0';
const PIECE_BYTES = 1 << 20;
/** A database that was written this recently may be written again while it is read. */
const BUSY_MILLISECONDS = 5000;

/** Holds a read transaction until its input ends. It is a process of its own, since closing a file drops its locks. */
const READER = `
  const database = new (require(process.argv[1]))(process.argv[2]);
  database.exec('PRAGMA busy_timeout = 5000; BEGIN; SELECT count(*) FROM sqlite_schema');
  console.log('reading');
  process.stdin.resume().on('end', () => process.kill(process.pid, 'SIGKILL'));`;

/** The database that this is the log of, or the log's index. */
export function databaseOf(path: string): string | undefined {
  const database = /^(.+)-(?:wal|shm)$/s.exec(path)?.[1];
  return database !== undefined && isDatabase(database) ? database : undefined;
}

/** A log would corrupt any other state of its database than the one that it was written for. */
export function removeLog(database: string): void {
  const sidecars = [`${database}-wal`, `${database}-shm`].map(native).filter((sidecar) => fs.existsSync(sidecar));
  if (sidecars.length > 0 && isDatabase(database)) for (const sidecar of sidecars) fs.unlinkSync(sidecar);
}

export function isDatabase(path: string): boolean {
  const stats = fs.existsSync(native(path)) ? fs.lstatSync(native(path), { bigint: true }) : undefined;
  return stats?.isFile() === true && mayBeDatabase(stats.size) && headerOf(path, stats) !== undefined;
}

/** The content of a database that is in use, or `undefined` for any file that can simply be copied. */
export function liveDatabase(path: string, stats: BigIntStats, door: Door): Content | undefined {
  if (!mayBeDatabase(stats.size)) return undefined;
  const logPath = native(`${path}-wal`);
  const log = fs.existsSync(logPath) ? fs.statSync(logPath, { bigint: true, throwIfNoEntry: false }) : undefined;
  const busy = [stats, log].some((one) => one && Date.now() - Number(one.mtimeMs) < BUSY_MILLISECONDS);
  const header = log || busy ? headerOf(path, stats) : undefined;
  if (header === undefined) return undefined;

  // Opening a database in WAL mode would make the index, if no other program had.
  const canPin = busy && (header[18] === 1 || (log !== undefined && fs.existsSync(native(`${path}-shm`))));
  const stamps = log ? [stampIfSettled(stats), stampIfSettled(log)] : [stampIfSettled(stats)];
  const stamp = stamps.includes(undefined) ? undefined : stamps.join();
  return { size: Number(stats.size), stamp, open: () => image(path, stats, canPin ? door : undefined) };
}

function headerOf(path: string, stats: BigIntStats): Buffer | undefined {
  let file: number | undefined;
  try {
    file = openFile(path, stats);
    const header = Buffer.alloc(32);
    fs.readSync(file, header, 0, header.length, 0);
    return header.toString('latin1', 0, MAGIC.length) === MAGIC ? header : undefined;
  } catch {
    return undefined; // Reading it as a plain file names the cause.
  } finally {
    if (file !== undefined) closeFile(file, stats);
  }
}

async function* image(path: string, listed: BigIntStats, door: Door | undefined): AsyncIterable<Uint8Array> {
  const release = door && (await pin(path, door));
  let file: number | undefined;
  let log: Log | undefined;
  try {
    const stats = fs.lstatSync(native(path), { bigint: true });
    file = openFile(path, stats);
    log = readLog(`${path}-wal`);
    const size = log?.size ?? Number(stats.size);
    for (let start = 0; start < size; start += PIECE_BYTES) {
      const piece = Buffer.alloc(Math.min(PIECE_BYTES, size - start));
      fs.readSync(file, piece, 0, piece.length, start);
      log?.layOver(piece, start);
      yield piece;
    }
    // Under a reader, a checkpoint writes only pages that the log holds, and a log restarts only once it is all written.
    const moved = stampOf(fs.fstatSync(file, { bigint: true })) !== stampOf(stats);
    if (moved && !(release && log)) throw new GapError('unstable', 'the database changed while it was read');
  } finally {
    log?.close();
    if (file !== undefined) closeFile(file, listed);
    release?.();
  }
}

/** Keeps the database from changing under its reader. `undefined` if it cannot be opened. */
async function pin(path: string, door: Door): Promise<(() => void) | undefined> {
  const input = new PassThrough();
  const address = `file:${path.replace(/[%?#]/g, encodeURIComponent)}?mode=ro`;
  const argv = [process.execPath, '-e', READER, createRequire(import.meta.url).resolve('libsql'), address];
  const here = openDoor({ ...door, hops: [] });
  const lines = here.stream(argv, { input, env: { NODE_OPTIONS: '' } })[Symbol.asyncIterator]();
  const release = (): void => {
    input.end();
    lines.return?.().catch(() => {});
  };
  const first = await lines.next().catch(() => undefined);
  if (first?.done === false) return release;
  release();
  return undefined;
}
