import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { errorCode, quietly } from './errors.ts';
import { system } from './os/index.ts';

/** The client's own files are private, written atomically, and synced to disk before it relies on them. */

export const TEMPORARY = '.tmp';

export function makePrivateFolder(folder: string): void {
  const first = fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (first === undefined) return;
  for (let made = folder; made.length >= first.length; made = path.dirname(made)) {
    system.makePrivate(made);
    syncFolder(path.dirname(made));
  }
}

export const { syncFolder } = system;

export interface WriteOptions {
  /** A file that is already there wins, so that racing processes agree on one. */
  once?: boolean;
  /** Whether to sync to disk. Off for data that may be lost in a power cut. */
  durable?: boolean;
}

export function writeWhole(file: string, data: string | Uint8Array, options: WriteOptions = {}): void {
  const { once = false, durable = true } = options;
  const temporary = `${file}.${randomUUID()}${TEMPORARY}`;
  try {
    fs.writeFileSync(temporary, data, { mode: 0o600, flush: durable });
    if (durable) system.makePrivate(temporary);
    if (once) fs.linkSync(temporary, file);
    else fs.renameSync(temporary, file);
  } catch (error) {
    if (errorCode(error) !== 'EEXIST') throw error;
  } finally {
    fs.rmSync(temporary, { force: true });
  }
  if (durable) syncFolder(path.dirname(file));
}

/** Runs a read of something that another process, or the user, may have removed. */
export function ifPresent<T>(read: () => T): T | undefined {
  try {
    return read();
  } catch (error) {
    if (errorCode(error) === 'ENOENT' || errorCode(error) === 'ENOTDIR') return undefined;
    throw error;
  }
}

/** Reads a JSON file that the client can do without. A damaged file counts as absent. */
export function readDisposable<T>(file: string): T | undefined {
  return quietly(() => JSON.parse(fs.readFileSync(file, 'utf8')));
}

/** Writes a JSON file that the client can do without, so a full disk or a missing folder is no error. */
export function writeDisposable(file: string, value: unknown): void {
  quietly(() => writeWhole(file, JSON.stringify(value), { durable: false }));
}

/** Deletes the files of a folder that were last written longer ago than this. */
export function forgetOld(folder: string, milliseconds: number, prefix = ''): void {
  for (const name of listFolder(folder).filter((one) => one.startsWith(prefix))) {
    const file = path.join(folder, name);
    ifPresent(() => Date.now() - fs.statSync(file).mtimeMs > milliseconds && fs.rmSync(file));
  }
}

/** Makes a private folder, or clears the old files out of the one that is there. */
export function renewFolder(folder: string, milliseconds: number): void {
  makePrivateFolder(folder);
  forgetOld(folder, milliseconds);
}

export function listFolder(folder: string): string[] {
  return ifPresent(() => fs.readdirSync(folder).sort()) ?? [];
}
