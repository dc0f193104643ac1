import fs, { type BigIntStats } from 'node:fs';
import { createRequire } from 'node:module';
import { PassThrough } from 'node:stream';
import { nameToBytes } from '../../../../shared/format/names.ts';
import { closeFile, mayBeDatabase, openFile } from '../../../system/disk/descriptors.ts';
import { native } from '../../../system/disk/paths.ts';
import type { Door } from '../../../system/doors/door.ts';
import { openDoor } from '../../../system/doors/open.ts';
import { quietly } from '../../../system/errors.ts';
import { GapError } from '../../../system/gap-error.ts';
import { system } from '../../../system/os/index.ts';
import type { Content } from '../../driver.ts';
import { stampIfSettled, stampOf } from '../disk/content.ts';
import { notedCounters } from './counters.ts';
import { isHotJournal, readJournal } from './journal.ts';
import { type Log, readLog } from './log.ts';

/**
 * A SQLite database is one item: its file, with what is committed in its write-ahead log laid over it. That is the file
 * as the next checkpoint will leave it. A hot journal is laid over it too. As separate items, the two could be saved or undone at different moments.
 */

const MAGIC = 'SQLite format 3\0';
const HEADER_BYTES = 100;
const PIECE_BYTES = 1 << 20;
/** A database that was written this recently may be written again while it is read. */
const BUSY_MILLISECONDS = 5000;

/** Holds a read transaction until its input ends. Runs as a separate process, since closing a file drops its locks. */
const READER = `
  const database = new (require(process.argv[1]))(process.argv[2]);
  database.exec('PRAGMA busy_timeout = 5000; BEGIN; SELECT count(*) FROM sqlite_schema');
  console.log('reading');
  process.stdin.resume().on('end', () => process.kill(process.pid, 'SIGKILL'));`;

/** The database to which this log, log index or hot journal belongs. */
export function databaseOf(path: string): string | undefined {
  const database = namedAfter(path);
  if (database === undefined || !isDatabase(database)) return undefined;
  return !path.endsWith('-journal') || quietly(() => isHotJournal(path)) ? database : undefined;
}

/** The path of the database that a file with this name would belong to. */
export function namedAfter(path: string): string | undefined {
  return /^(.+)-(?:wal|shm|journal)$/s.exec(path)?.[1];
}

/** The files beside a database that hold a part of its state. */
export function logsOf(database: string): string[] {
  const logs = [`${database}-wal`, `${database}-shm`].filter((log) => fs.existsSync(native(log)));
  return quietly(() => isHotJournal(`${database}-journal`)) ? [...logs, `${database}-journal`] : logs;
}

/** Removes the logs, which would corrupt any version of the database but the one that they were written for. */
export function removeLogs(database: string): void {
  for (const log of logsOf(database)) fs.rmSync(native(log), { force: true });
}

/**
 * A log whose database is gone or damaged is in no backup. If it has commits that the restored copy lacks, renames it
 * and returns a note.
 */
export function keepStrayLog(database: string, restored: string): string | undefined {
  const log = readLog(`${database}-wal`);
  let [start, later] = [0, false];
  try {
    for (const piece of log?.size ? pieces(restored, { stable: true }) : []) {
      const logged = Buffer.from(piece);
      log?.layOver(logged, start);
      // The counters in the header may differ where nothing else does.
      const from = start === 0 ? HEADER_BYTES : 0;
      later ||= !logged.subarray(from).equals(piece.subarray(from));
      start += piece.length;
    }
  } finally {
    log?.close();
  }
  if (!later) return undefined;
  const kept = `${database}-wal.${Date.now()}`;
  fs.renameSync(native(`${database}-wal`), native(kept));
  return `its log has commits that the backup lacks, and is kept as ${kept}`;
}

export function addressOf(path: string, query: string): string {
  const escaped = Array.from(nameToBytes(system.toNative(path)), (byte) => `%${byte.toString(16).padStart(2, '0')}`);
  return `file:${escaped.join('')}?${query}`;
}

export function isDatabase(path: string): boolean {
  const stats = fs.existsSync(native(path)) ? fs.lstatSync(native(path), { bigint: true }) : undefined;
  return stats?.isFile() === true && mayBeDatabase(stats.size) && headerOf(path, stats) !== undefined;
}

/** The content of a database that is in use, or `undefined` for any file that can simply be copied. */
export function liveDatabase(path: string, stats: BigIntStats, door: Door): Content | undefined {
  if (!mayBeDatabase(stats.size)) return undefined;
  const logs = logsOf(path);
  const logPath = logs.find((one) => !one.endsWith('-shm'));
  const log = logPath ? fs.statSync(native(logPath), { bigint: true, throwIfNoEntry: false }) : undefined;
  const busy = [stats, log].some((one) => one && Date.now() - Number(one.mtimeMs) < BUSY_MILLISECONDS);
  const header = log || busy || notedCounters(path) ? headerOf(path, stats) : undefined;
  if (header === undefined) return undefined;

  // Opening a database in WAL mode would make the index, if no other program had.
  const canPin = busy && (header[18] === 1 || (logs.includes(`${path}-wal`) && logs.includes(`${path}-shm`)));
  const stamps = log ? [stampIfSettled(stats), stampIfSettled(log)] : [stampIfSettled(stats)];
  const stamp = stamps.includes(undefined) ? undefined : stamps.join();
  return { size: Number(stats.size), stamp, open: () => image(path, canPin ? door : undefined) };
}

/** The content of a database to which nobody can commit at the moment. */
export function lockedImage(path: string): Iterable<Buffer> {
  return pieces(path, { stable: true, counters: notedCounters(path) });
}

/** The header as the next reader will see it. */
export function committedHeader(path: string): Buffer {
  const [first = Buffer.alloc(0)] = pieces(path, { stable: true });
  return first.subarray(0, HEADER_BYTES);
}

function headerOf(path: string, stats: BigIntStats): Buffer | undefined {
  let file: number | undefined;
  try {
    file = openFile(path, stats);
    const header = Buffer.alloc(32);
    fs.readSync(file, header, 0, header.length, 0);
    return header.toString('latin1', 0, MAGIC.length) === MAGIC ? header : undefined;
  } catch {
    return undefined; // Fall back to a plain file read, which reports the error.
  } finally {
    if (file !== undefined) closeFile(file, stats);
  }
}

async function* image(path: string, door: Door | undefined): AsyncIterable<Uint8Array> {
  const release = door && (await pin(path, door));
  try {
    yield* pieces(path, { pinned: release !== undefined, counters: notedCounters(path) });
  } finally {
    await release?.();
  }
}

interface Reading {
  /** A read transaction is open. */
  pinned?: boolean;
  /** The caller guarantees that nothing commits during the read. */
  stable?: boolean;
  counters?(header: Buffer): void;
}

function* pieces(path: string, { pinned, stable, counters }: Reading): Iterable<Buffer> {
  const stats = fs.lstatSync(native(path), { bigint: true });
  const file = openFile(path, stats);
  let log: Log | undefined;
  try {
    // While a read transaction is open, any journal belongs to a transaction that has not touched the database yet.
    log = readLog(`${path}-wal`) ?? (pinned ? undefined : readJournal(`${path}-journal`));
    const size = log?.size ?? Number(stats.size);
    for (let start = 0; start < size; start += PIECE_BYTES) {
      const piece = Buffer.alloc(Math.min(PIECE_BYTES, size - start));
      fs.readSync(file, piece, 0, piece.length, start);
      log?.layOver(piece, start);
      if (start === 0) counters?.(piece);
      yield piece;
    }
    // Under a reader, a checkpoint writes only pages that the log holds, and a log restarts only once it is all written.
    const moved = stampOf(fs.fstatSync(file, { bigint: true })) !== stampOf(stats);
    if (moved && !stable && !(pinned && log)) throw new GapError('unstable', 'the database changed while it was read');
  } finally {
    log?.close();
    closeFile(file, stats);
  }
}

/** Keeps the database from changing under its reader. `undefined` if it cannot be opened. */
async function pin(path: string, door: Door): Promise<(() => Promise<void>) | undefined> {
  const input = new PassThrough();
  const address = addressOf(path, 'mode=ro');
  const argv = [process.execPath, '-e', READER, createRequire(import.meta.url).resolve('libsql'), address];
  const here = openDoor({ ...door, hops: [] });
  const lines = here.stream(argv, { input, env: { NODE_OPTIONS: '' } })[Symbol.asyncIterator]();
  // The lock lasts until the reader has exited, and a program with no busy timeout would fail on it.
  const release = async (): Promise<void> => {
    input.end();
    await lines.next().catch(() => {});
  };
  const first = await lines.next().catch(() => undefined);
  if (first?.done === false) return release;
  await release();
  return undefined;
}
