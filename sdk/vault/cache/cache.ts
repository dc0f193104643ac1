import fs from 'node:fs';
import path from 'node:path';
import type { PackedChunk } from '../../../shared/format/pack.ts';
import type { Extent } from '../../../shared/format/record.ts';
import { Lease } from '../../../shared/protocol/backups/pack.ts';
import { isDiskFull } from '../../system/errors.ts';
import { makePrivateFolder } from '../../system/own-files.ts';
import { hashOf } from '../../system/primitives.ts';
import { CacheFile } from './cache-file.ts';

const SCHEMA = `
  PRAGMA busy_timeout = 30000;
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = NORMAL;
  PRAGMA secure_delete = ON;
  CREATE TABLE IF NOT EXISTS packs (
    number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT UNIQUE, vault TEXT, until TEXT, proof TEXT, unfit INTEGER DEFAULT 0);
  CREATE TABLE IF NOT EXISTS chunks (
    id TEXT, pack INTEGER, offset INTEGER, length INTEGER, PRIMARY KEY (id, pack)) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS stamps (item TEXT PRIMARY KEY, checksum TEXT, stamped TEXT, day INTEGER) WITHOUT ROWID;
  CREATE TABLE IF NOT EXISTS boxes (position INTEGER PRIMARY KEY, id TEXT UNIQUE, box TEXT, day INTEGER);
  CREATE TABLE IF NOT EXISTS notes (name TEXT PRIMARY KEY, value TEXT) WITHOUT ROWID;`;

const CHECK_CHARACTERS = 8;
/** Room for the boxes of some thousands of calls. */
const BOX_CHARACTERS = 64 << 20;
const PACK_ID = /^[0-9a-hjkmnp-tv-z]{26}$/;

export interface Location {
  pack: string;
  offset: number;
  length: number;
  /** The pack is lost or damaged. Reads may still try it, but no new backup may rely on it. */
  unfit: number;
}

export interface Stamped {
  stamp: string;
  content: Extent;
}

/** The client's local cache. Everything in it can be rebuilt, and it stores no paths or content in the clear. */
export class Cache extends CacheFile {
  readonly #unfit = new Set<string>();

  constructor(
    folder: string,
    /** Holds an empty marker file for each damaged pack, since only a full `verify` could rebuild that list. */
    private readonly damagedFolder: string,
  ) {
    super(path.join(folder, 'cache-1.db'), SCHEMA);
  }

  /** The cache may be deleted at any time. Returns whether this is a different one from the last call's. */
  refresh(): boolean {
    if (this.intact) return false;
    this.close();
    return true;
  }

  override close(): void {
    super.close();
    this.#unfit.clear();
  }

  hasPack(id: string): boolean {
    return this.rows('SELECT 1 FROM packs WHERE id = ?', id).length > 0;
  }

  addPack(id: string, vault: string, chunks: PackedChunk[]): void {
    this.transaction(() => {
      const unfit = Number(fs.existsSync(path.join(this.damagedFolder, id)));
      this.run('INSERT OR IGNORE INTO packs (id, vault, unfit) VALUES (?, ?, ?)', id, vault, unfit);
      this.run(
        `INSERT OR REPLACE INTO chunks SELECT value ->> 'id', number, value ->> 'offset', value ->> 'length'
         FROM json_each(?), packs WHERE packs.id = ?`,
        JSON.stringify(chunks),
        id,
      );
    });
  }

  /** The locations of each chunk, newest pack first. Batch lookups: one costs nearly as much as a dozen. */
  locate(chunks: string[]): Location[][] {
    const places = this.list<[at: number, age: number, pack: string, offset: number, length: number, unfit: number]>(
      `SELECT json_array(wanted.key, -number, packs.id, offset, length, unfit) AS member
       FROM json_each(?) AS wanted CROSS JOIN chunks ON chunks.id = wanted.value JOIN packs ON number = chunks.pack`,
      JSON.stringify(chunks),
    );
    const found = chunks.map((): Location[] => []);
    if (!places.every(([, , pack, ...counts]) => PACK_ID.test(pack) && counts.every(Number.isInteger))) {
      this.clear();
      return found;
    }
    for (const [at, , pack, offset, length, unfit] of places.sort(([, a], [, b]) => a - b)) {
      found[at]?.push({ pack, offset, length, unfit });
    }
    return found;
  }

  /** A chunk as it is in its pack, if it is among the newest that `saveBoxes` was given. */
  box(id: string): Uint8Array | undefined {
    const text = this.text('SELECT CAST(box AS BLOB) AS text FROM boxes WHERE id = ?', id);
    return text === undefined ? undefined : Buffer.from(text, 'base64');
  }

  /** A row's `position` is the size of all boxes up to it, so the oldest are dropped by one comparison. */
  saveBoxes(boxes: [id: string, box: Uint8Array][]): void {
    this.transaction(() => {
      let position = Number(this.text('SELECT CAST(max(position) AS BLOB) AS text FROM boxes') ?? 0);
      const rows = boxes.map(([id, box]) => {
        const text = Buffer.from(box).toString('base64');
        position += text.length + id.length;
        return [position, id, text];
      });
      const insert = 'INSERT OR REPLACE INTO boxes SELECT value ->> 0, value ->> 1, value ->> 2, ? FROM json_each(?)';
      this.run(insert, today(), JSON.stringify(rows));
      this.run('DELETE FROM boxes WHERE position <= ?', position - BOX_CHARACTERS);
    });
  }

  /** Whether this process has marked the pack unfit. */
  foundUnfit(pack: string): boolean {
    return this.#unfit.has(pack);
  }

  markUnfit(pack: string): void {
    this.#unfit.add(pack);
    this.run('UPDATE packs SET unfit = 1, until = NULL WHERE id = ?', pack);
  }

  markDamaged(pack: string): void {
    this.markUnfit(pack);
    try {
      makePrivateFolder(this.damagedFolder);
      fs.writeFileSync(path.join(this.damagedFolder, pack), '');
    } catch (error) {
      if (!isDiskFull(error)) throw error;
    }
  }

  saveLease({ pack, until, proof }: Lease): void {
    this.run('UPDATE packs SET until = ?, proof = ? WHERE id = ? AND NOT unfit', until, proof, pack);
  }

  /** A pack's lease, if it lasts past this time. */
  lease(pack: string, past: number): Lease | undefined {
    const [lease] = this.list(
      "SELECT json_object('pack', id, 'until', until, 'proof', proof) AS member FROM packs WHERE id = ? AND until > ?",
      pack,
      new Date(past).toISOString(),
    );
    return Lease.safeParse(lease).data;
  }

  /** The stamps of the first `most` items whose names begin with `start`. */
  stamps(start: string, most: number): Map<string, Stamped> {
    const rows = this.list<[item: string, checksum: string, json: string]>(
      `SELECT json_array(item, checksum, stamped) AS member FROM stamps WHERE item >= ? AND item < ? LIMIT ?`,
      start,
      `${start}~`,
      most,
    );
    const sound = rows.filter(([item, checksum, json]) => checksum === checkOf(item, json));
    return new Map(sound.map(([item, , json]) => [item, JSON.parse(json)]));
  }

  saveStamps(stamps: [item: string, stamped: Stamped][]): void {
    this.run(
      `INSERT OR REPLACE INTO stamps SELECT value ->> 0, value ->> 1, value ->> 2, ?
       FROM json_each(?)`,
      today(),
      JSON.stringify(
        stamps.map(([item, stamped]) => {
          const json = JSON.stringify(stamped);
          return [item, checkOf(item, json), json];
        }),
      ),
    );
  }

  /** Deletes stamps and boxes at least `days` old. A stamp's hashes are keys to content, so the log is truncated too. */
  dropStamps(days: number): void {
    for (const table of ['stamps', 'boxes'])
      this.run(`DELETE FROM ${table} WHERE day <= ?`, days > 0 ? today() - days : Number.MAX_SAFE_INTEGER);
    this.rows('PRAGMA wal_checkpoint(TRUNCATE)');
  }

  note(name: string): string | undefined {
    return this.text('SELECT CAST(value AS BLOB) AS text FROM notes WHERE name = ?', name);
  }

  saveNote(name: string, value: string): void {
    this.run('INSERT OR REPLACE INTO notes VALUES (?, ?)', name, value);
  }
}

/** A checksum for a stamp row. SQLite doesn't verify what it reads, and a stamp's content enters backups unread. */
function checkOf(item: string, json: string): string {
  return hashOf(`${item}${json}`).slice(0, CHECK_CHARACTERS);
}

function today(): number {
  return Math.floor(Date.now() / 86_400_000);
}
