import fs from 'node:fs';
import path from 'node:path';
import type { Hash } from '../../../shared/format/cipher.ts';
import { Damaged } from '../../../shared/format/primitives.ts';
import { AfterFields, BackupFields } from '../../../shared/protocol/backups/backup.ts';
import { randomId } from '../../../shared/protocol/ids.ts';
import { parse } from '../../../shared/protocol/parse.ts';
import {
  ifPresent,
  listFolder,
  makePrivateFolder,
  readDisposable,
  TEMPORARY,
  writeWhole,
} from '../../system/own-files.ts';
import { hasEnded } from '../../system/processes.ts';
import { Segment } from './segment.ts';
import { SegmentWriter } from './segment-writer.ts';

const SEGMENT = '.segment';
const RECORD = /^(\w+)\.(backup|after)\.json$/;
const ABANDONED_AFTER_MILLISECONDS = 86_400_000;

/** A record that is durable here and not yet committed. */
export type Pending =
  { part: 'backup'; id: string; fields: BackupFields } | { part: 'after'; id: string; fields: AfterFields };

/**
 * Captured data that has not reached the service. Any process may add to it, but only the holder of the upload lock
 * removes. A segment is always published before the record that needs it.
 */
export class Spool {
  readonly #segments = new Map<string, Segment>();
  readonly #segmentByHash = new Map<Hash, Segment>();

  constructor(readonly folder: string) {}

  /** Holds the files that an `rm` done as a rename moved here, until they become an ordinary backup. */
  get heldFolder(): string {
    return path.join(this.folder, 'held');
  }

  get holding(): boolean {
    return listFolder(this.heldFolder).length > 0;
  }

  /** The backups that are held back from upload, because the watch of their call may still add to them. */
  watched(): string[] {
    return listFolder(path.join(this.folder, 'watched'));
  }

  watchedFolder(id: string): string {
    return path.join(this.folder, 'watched', id);
  }

  /** A name for a new segment. */
  segmentFile(): string {
    return path.join(this.folder, `${Date.now()}-${randomId(8)}${SEGMENT}`);
  }

  newSegment(): SegmentWriter {
    makePrivateFolder(this.folder);
    return new SegmentWriter(this.segmentFile()).announce();
  }

  /** A private folder for content in the clear. The caller removes it, or after a crash a later upload does. */
  scratchFolder(): string {
    const folder = path.join(this.folder, `${randomId(8)}.${process.pid}${TEMPORARY}`);
    makePrivateFolder(folder);
    return folder;
  }

  /** Whether a capture is under way, which may be relying on any chunk here. */
  get capturing(): boolean {
    return (
      this.watched().length > 0 ||
      listFolder(this.folder).some((name) => name.endsWith(TEMPORARY) && !isAbandoned(path.join(this.folder, name)))
    );
  }

  /** Rescans the folder, refreshing `has`, `read` and `size`. */
  segments(): Segment[] {
    const names = new Set(listFolder(this.folder).filter((name) => name.endsWith(SEGMENT)));
    const gone = [...this.#segments.keys()].filter((name) => !names.has(name));
    for (const name of gone) this.#segments.delete(name);
    if (gone.length > 0) {
      this.#segmentByHash.clear();
      for (const segment of this.#segments.values()) this.#learn(segment);
    }
    for (const name of names) {
      const segment = this.#segments.has(name) ? undefined : this.#open(name);
      if (segment === undefined) continue;
      this.#segments.set(name, segment);
      this.#learn(segment);
    }
    return [...this.#segments.values()];
  }

  get size(): number {
    return [...this.#segments.values()].reduce((sum, segment) => sum + segment.size, 0);
  }

  /** Whether the spool has a copy of the chunk that a capture may rely on. */
  has(hash: Hash): boolean {
    return this.#segmentByHash.get(hash)?.isWhole(hash) ?? false;
  }

  /** `undefined` if the chunk is absent, was just uploaded, or is damaged. */
  read(hash: Hash): Uint8Array | undefined {
    const newest = this.#segmentByHash.get(hash);
    return newest?.readIfWhole(hash) ?? (newest && this.#otherCopy(hash, newest));
  }

  /** Refuses a record that could never be committed, so that it is not taken for a backup. */
  put({ id, part, fields }: Pending): void {
    parse(part === 'backup' ? BackupFields : AfterFields, fields, `The record of backup ${id}`);
    makePrivateFolder(this.folder);
    writeWhole(this.#recordFile(id, part), JSON.stringify(fields));
  }

  /** Oldest first, and each backup before its after record. */
  pending(): Pending[] {
    const records = listFolder(this.folder).flatMap((name): Pending[] => {
      const [, id = '', part] = RECORD.exec(name) ?? [];
      if (part === undefined) return [];
      // Take `id` and `vault` from the path: with either one damaged, the record could never be committed or opened.
      const json = { ...readDisposable<object>(path.join(this.folder, name)), id, vault: path.basename(this.folder) };
      const { data: fields } = (part === 'backup' ? BackupFields : AfterFields).safeParse(json);
      if (fields) return [{ id, part, fields } as Pending];
      this.#setAside(name);
      return [];
    });
    return records.sort((a, b) => (a.id === b.id ? (a.part === 'backup' ? -1 : 1) : a.id < b.id ? -1 : 1));
  }

  /** The pending records that no watch holds back. */
  ready(): Pending[] {
    // Holds are listed on both sides: one begins before its record is put, and ends after that is put again.
    const before = this.watched();
    const pending = this.pending();
    const held = new Set([...before, ...this.watched()]);
    return pending.filter(({ id }) => !held.has(id));
  }

  /** Damaged files, kept for a person to inspect. `doctor` lists them. */
  damaged(): string[] {
    return listFolder(this.folder)
      .filter((name) => name.endsWith('.damaged'))
      .map((name) => path.join(this.folder, name));
  }

  setRecordAside({ id, part }: Pending): void {
    this.#setAside(path.basename(this.#recordFile(id, part)));
  }

  removeRecord({ id, part }: Pending): void {
    fs.rmSync(this.#recordFile(id, part), { force: true });
  }

  removeSegments(segments: Segment[]): void {
    for (const { file } of segments) fs.rmSync(file, { force: true });
    for (const name of listFolder(this.folder)) {
      const file = path.join(this.folder, name);
      if (name.endsWith(TEMPORARY) && isAbandoned(file)) fs.rmSync(file, { recursive: true, force: true });
    }
    this.segments();
  }

  #otherCopy(hash: Hash, damaged: Segment): Uint8Array | undefined {
    for (const segment of this.#segments.values()) {
      const chunk = segment === damaged ? undefined : segment.readIfWhole(hash);
      if (chunk) return chunk;
    }
    return undefined;
  }

  #recordFile(id: string, part: Pending['part']): string {
    return path.join(this.folder, `${id}.${part}.json`);
  }

  #learn(segment: Segment): void {
    for (const { hash } of segment.spans()) this.#segmentByHash.set(hash, segment);
  }

  #open(name: string): Segment | undefined {
    try {
      return ifPresent(() => new Segment(path.join(this.folder, name)));
    } catch (error) {
      if (!(error instanceof Damaged)) throw error;
      this.#setAside(name);
      return undefined;
    }
  }

  #setAside(name: string): void {
    ifPresent(() => fs.renameSync(path.join(this.folder, name), path.join(this.folder, `${name}.damaged`)));
  }
}

/** A capture that was killed leaves a temporary file, which can be large. A segment's is named for its process. */
function isAbandoned(file: string): boolean {
  const [, writer] = /\.segment\.(\d+)\.tmp$/.exec(file) ?? [];
  if (writer && hasEnded(Number(writer))) return true;
  const modified = ifPresent(() => fs.statSync(file).mtimeMs) ?? Date.now();
  return Date.now() - modified > ABANDONED_AFTER_MILLISECONDS;
}
