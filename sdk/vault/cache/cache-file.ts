import fs from 'node:fs';
import path from 'node:path';
import Database from 'libsql';
import { errorCode, isDiskFull } from '../../system/errors.ts';
import { ifPresent, makePrivateFolder } from '../../system/own-files.ts';

type Value = string | number;

/** A SQLite file that may be deleted or damaged at any time, and is then an empty one. */
export class CacheFile {
  readonly #statements = new Map<string, Database.Statement>();
  #inTransaction = false;
  #open: { database: Database.Database; inode?: number } | undefined;

  constructor(
    private readonly file: string,
    private readonly schema: string,
  ) {}

  /** Whether the database is open and its file still exists. */
  get intact(): boolean {
    return this.#open?.inode !== undefined && this.#open.inode === ifPresent(() => fs.statSync(this.file).ino);
  }

  close(): void {
    this.#statements.clear();
    this.#open?.database.close();
    this.#open = undefined;
  }

  /** Forgets everything. */
  clear(): void {
    this.close();
    try {
      for (const suffix of ['', '-wal', '-shm']) fs.rmSync(this.file + suffix, { force: true });
    } catch (error) {
      // Windows keeps a file that another process has open.
      if (errorCode(error) !== 'EBUSY') throw error;
      this.#useMemory();
    }
  }

  /** Scans the whole database, so call it only when an expected entry is missing. */
  clearIfDamaged(): void {
    if (this.rows("SELECT 1 FROM pragma_integrity_check WHERE integrity_check <> 'ok' LIMIT 1").length > 0)
      this.clear();
  }

  /** The `text` column of one row. Fetched as bytes, because the binding aborts the process on invalid UTF-8. */
  protected text(sql: string, ...values: Value[]): string | undefined {
    const row = this.#mending(() => this.#statement(sql).get(values) as { text: Uint8Array | null } | undefined);
    return row?.text ? Buffer.from(row.text).toString() : undefined;
  }

  /** The column `member` of a query's rows, each a JSON value. The binding is many times slower row by row. */
  protected list<Member>(query: string, ...values: Value[]): Member[] {
    const sql = `SELECT CAST('[' || group_concat(member) || ']' AS BLOB) AS text FROM (${query})`;
    return JSON.parse(this.text(sql, ...values) ?? '[]');
  }

  protected rows(sql: string, ...values: Value[]): unknown[] {
    return this.#mending(() => this.#statement(sql).all(values));
  }

  protected run(sql: string, ...values: Value[]): void {
    this.#mending(() => this.#statement(sql).run(values));
  }

  protected transaction(work: () => void): void {
    this.#mending(() => {
      const database = this.#database();
      database.exec('BEGIN IMMEDIATE');
      this.#inTransaction = true;
      try {
        work();
        database.exec('COMMIT');
      } finally {
        this.#inTransaction = false;
        // After some failures SQLite has rolled back by itself, and doing it again would hide the cause.
        if (database.inTransaction) database.exec('ROLLBACK');
      }
    });
  }

  /** Recovers from a corrupt file by clearing it, and from a full disk by using an in-memory database until closed. */
  #mending<T>(work: () => T): T {
    try {
      return work();
    } catch (error) {
      // Inside a transaction, rethrow so that the whole transaction is retried.
      if (this.#inTransaction) throw error;
      if (isDiskFull(error)) this.#useMemory();
      else if (/^SQLITE_(CORRUPT|NOTADB|ERROR)/.test(errorCode(error) ?? '')) this.clear();
      else throw error;
      return work();
    }
  }

  #useMemory(): void {
    this.close();
    this.#open = { database: new Database(':memory:') };
    this.#open.database.exec(this.schema);
  }

  #statement(sql: string): Database.Statement {
    const statement = this.#statements.get(sql) ?? this.#database().prepare(sql);
    this.#statements.set(sql, statement);
    return statement;
  }

  #database(): Database.Database {
    if (this.#open === undefined) {
      makePrivateFolder(path.dirname(this.file));
      const database = new Database(this.file);
      database.exec(this.schema);
      this.#open = { database, inode: fs.statSync(this.file).ino };
    }
    return this.#open.database;
  }
}
