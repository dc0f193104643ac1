import fs from 'node:fs';
import path from 'node:path';
import readline from 'node:readline';
import { promisify } from 'node:util';
import type { Hash } from '../../../shared/format/cipher.ts';
import type { Entry, SavedStep } from '../../../shared/format/record.ts';
import { backupId, backupTime } from '../../../shared/protocol/ids.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { FilesScope } from '../../kinds/files/index.ts';
import { system } from '../../system/os/index.ts';
import { syncFolder } from '../../system/own-files.ts';
import { SegmentWriter } from '../../vault/spool/segment-writer.ts';
import type { Spool } from '../../vault/spool/spool.ts';
import type { Recorded } from '../capture/backup.ts';

/**
 * What a watch has saved, on its way into the call's backup. It is a folder in the spool that is named for that backup,
 * and keeps it from being uploaded. Lines are only added, so whoever comes after a crash reads the same as its writer.
 */

const LINES = 'journal.jsonl';
const CONTENT = 'content';
export const OWNER = 'owner.json';
const GATHER_CHARACTERS = 1 << 16;

/** The first line: the backup as it was before the call, or for a job's later backup a blank one. */
export interface Head extends Recorded {
  /** All of the scope of files but its roots. */
  scope: Omit<FilesScope, 'roots'>;
  /** The record has been put into the spool. */
  exists: boolean;
  /** The kernel is to watch the call. */
  kernel: boolean;
}

/** The process that writes a journal, and where it listens. */
export interface Owner {
  pid: number;
  socket: string;
}

/** What one effect added. It counts together with the entries on the lines before it. */
export interface Addition {
  roots?: FilesScope['roots'];
  steps?: SavedStep[];
  /** Saved from the baseline, so older than all the call's other steps. */
  baseline?: SavedStep;
  /** The nodes of those steps' trees. */
  nodes?: string[];
  gaps?: Gap[];
  /** The steps are those that waited for approval. */
  deferred?: true;
  /** The chunks that the file `content` has gained. */
  chunks?: [Hash, number][];
}

/** The backup with this id and so many steps holds all the lines above. */
export interface Amended {
  amended: { id: string; steps: number };
}

/** `published`: the content so far is a segment now. */
export type Line = { entry: Entry } | Addition | { published: true } | Amended;

/** A later backup of a call sorts straight after the earlier, so that it stays in the call's place in history. */
export function nextId(id: string): string {
  return backupId(backupTime(id) + 1);
}

export class Journal {
  #folder: string;
  #descriptor: number;
  #length: number;
  #gathered = '';
  #synced = false;

  constructor(
    private readonly spool: Spool,
    id: string,
    owner?: Owner,
  ) {
    this.#folder = spool.watchedFolder(id);
    fs.mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    this.#descriptor = this.#open();
    this.#length = fs.fstatSync(this.#descriptor).size;
    if (owner) fs.writeFileSync(path.join(this.#folder, OWNER), JSON.stringify(owner));
  }

  /** The backup that the journal holds back. */
  get id(): string {
    return path.basename(this.#folder);
  }

  get length(): number {
    this.#write();
    return this.#length;
  }

  /** The segment that takes content until the next amendment. `chunks` are those that it has already. */
  segment(chunks?: [Hash, number][]): SegmentWriter {
    return new SegmentWriter(this.spool.segmentFile(), path.join(this.#folder, CONTENT), chunks);
  }

  add(line: Head | Line): void {
    this.#gathered += `${JSON.stringify(line)}\n`;
    if (!('entry' in line) || this.#gathered.length > GATHER_CHARACTERS) this.#write();
  }

  async sync(): Promise<void> {
    await promisify(fs.fdatasync)(this.#descriptor);
    // The names are synced only now, so that a call which needs nothing saved waits for no disk.
    const watched = path.dirname(this.#folder);
    if (!this.#synced) for (const folder of [this.#folder, watched, path.dirname(watched)]) syncFolder(folder);
    this.#synced = true;
  }

  shrinkTo(length: number): void {
    this.#gathered = '';
    // Windows does not truncate through a descriptor that appends.
    fs.truncateSync(path.join(this.#folder, LINES), length);
    this.#length = length;
  }

  /** Each line with its place, up to the first that a crash has torn. */
  async *lines(): AsyncIterable<[line: Head | Line, offset: number, length: number]> {
    this.#write();
    const input = fs.createReadStream(path.join(this.#folder, LINES), 'latin1');
    let offset = 0;
    try {
      for await (const text of readline.createInterface({ input })) {
        yield [JSON.parse(Buffer.from(text, 'latin1').toString()), offset, text.length];
        offset += text.length + 1;
      }
    } catch (error) {
      if (!(error instanceof SyntaxError)) throw error;
    } finally {
      input.destroy();
    }
  }

  entryAt(offset: number, length: number): Entry {
    const bytes = Buffer.allocUnsafe(length);
    fs.readSync(this.#descriptor, bytes, 0, length, offset);
    return JSON.parse(bytes.toString()).entry;
  }

  /** Lets the backup be uploaded. What the journal gains from now on goes into one that replaces it. */
  moveTo(id: string): void {
    const folder = this.spool.watchedFolder(id);
    // Windows does not rename a folder while a file in it is open.
    const reopens = system.name === 'win32';
    if (reopens) fs.closeSync(this.#descriptor);
    try {
      fs.renameSync(this.#folder, folder);
      this.#folder = folder;
    } finally {
      if (reopens) this.#descriptor = this.#open();
    }
    syncFolder(path.dirname(folder));
  }

  /** Leaves the journal for whoever next finds it. */
  disown(): void {
    fs.closeSync(this.#descriptor);
    fs.rmSync(path.join(this.#folder, OWNER), { force: true });
  }

  remove(): void {
    fs.closeSync(this.#descriptor);
    fs.rmSync(this.#folder, { recursive: true, force: true });
  }

  #open(): number {
    return fs.openSync(path.join(this.#folder, LINES), 'a+', 0o600);
  }

  #write(): void {
    const bytes = Buffer.from(this.#gathered);
    this.#gathered = '';
    fs.writeFileSync(this.#descriptor, bytes);
    this.#length += bytes.length;
  }
}
