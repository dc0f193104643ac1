import { existsSync, writeFileSync } from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import Database from 'libsql';
import { randomId } from '../../shared/protocol/ids.ts';
import { errorCode, StoreError } from './store-error.ts';
import type { Key, Partition, Range, Row, Table } from './table.ts';

const LOCK_WAIT_MILLISECONDS = 20_000;

// `fullfsync` matters on macOS only, where a plain fsync leaves the data in the drive's cache.
const SET_UP = `
  PRAGMA journal_mode = WAL;
  PRAGMA synchronous = FULL;
  PRAGMA fullfsync = ON;
  PRAGMA secure_delete = ON;
  CREATE TABLE IF NOT EXISTS records (
    pk TEXT NOT NULL, sk TEXT NOT NULL, value TEXT NOT NULL, revision TEXT NOT NULL, PRIMARY KEY (pk, sk)
  )`;
const SELECT = 'SELECT sk, value, revision FROM records WHERE pk = ?';

type Stored = Record<'sk' | 'value' | 'revision', string>;

/** A table in one SQLite file, which any number of processes may open at once. */
export class SqliteTable implements Table {
  private readonly statements = new Map<string, Database.Statement>();

  private constructor(private readonly database: Database.Database) {}

  static async open(file: string): Promise<SqliteTable> {
    // SQLite would make the file readable by everyone. Its log files take this one's mode.
    if (!existsSync(file)) writeFileSync(file, '', { flag: 'a', mode: 0o600 });
    const database = await whenUnlocked(() => new Database(file));
    await whenUnlocked(() => database.exec(SET_UP));
    return new SqliteTable(database);
  }

  async get<Value>({ partition, sort }: Key<Value>): Promise<Row<Value> | undefined> {
    return (await this.select<Value>(`${SELECT} AND sk = ?`, [partition, sort]))[0];
  }

  async getMany<Value>(partition: Partition<Value>, sorts: readonly string[]): Promise<Row<Value>[]> {
    const sql = `${SELECT} AND sk IN (SELECT value FROM json_each(?))`;
    const rows = await this.select<Value>(sql, [partition, JSON.stringify(sorts)]);
    return rows.sort((a, b) => sorts.indexOf(a.sort) - sorts.indexOf(b.sort));
  }

  query<Value>(partition: Partition<Value>, { after, descending, limit }: Range): Promise<Row<Value>[]> {
    const order = `ORDER BY sk ${descending ? 'DESC' : 'ASC'} LIMIT ?`;
    if (after === undefined) return this.select(`${SELECT} ${order}`, [partition, limit]);
    return this.select(`${SELECT} AND sk ${descending ? '<' : '>'} ? ${order}`, [partition, after, limit]);
  }

  create<Value>({ partition, sort }: Key<Value>, value: Value): Promise<boolean> {
    const sql = 'INSERT INTO records VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING';
    return this.write(sql, [partition, sort, JSON.stringify(value), randomId()]);
  }

  replace<Value>({ partition, sort }: Key<Value>, value: Value, revision: string): Promise<boolean> {
    const sql = 'UPDATE records SET value = ?, revision = ? WHERE pk = ? AND sk = ? AND revision = ?';
    return this.write(sql, [JSON.stringify(value), randomId(), partition, sort, revision]);
  }

  async delete(key: Key<unknown>, revision: string): Promise<boolean> {
    const sql = 'DELETE FROM records WHERE pk = ? AND sk = ? AND revision = ?';
    return (await this.write(sql, [key.partition, key.sort, revision])) || !(await this.get(key));
  }

  close(): void {
    this.statements.clear();
    if (this.database.open) this.database.close();
  }

  private async select<Value>(sql: string, parameters: unknown[]): Promise<Row<Value>[]> {
    const rows = (await this.execute(sql, (statement) => statement.all(parameters))) as Stored[];
    return rows.map(({ sk, value, revision }) => ({ sort: sk, value: JSON.parse(value), revision }));
  }

  private write(sql: string, parameters: unknown[]): Promise<boolean> {
    return this.execute(sql, (statement) => statement.run(parameters).changes === 1);
  }

  private execute<Result>(sql: string, use: (statement: Database.Statement) => Result): Promise<Result> {
    return whenUnlocked(() => {
      if (!this.database.open) throw Object.assign(new Error('The table is closed'), { code: 'CLOSED' });
      const statement = this.statements.get(sql) ?? this.database.prepare(sql);
      this.statements.set(sql, statement);
      return use(statement);
    });
  }
}

/**
 * Retries while the database is locked. SQLite's own busy timeout would block the event loop, and does not cover two
 * processes that both switch a file to WAL.
 */
async function whenUnlocked<Result>(operation: () => Result): Promise<Result> {
  const deadline = performance.now() + LOCK_WAIT_MILLISECONDS;
  for (;;) {
    try {
      return operation();
    } catch (error) {
      const locked = errorCode(error).startsWith('SQLITE_BUSY');
      if (!locked || performance.now() > deadline) throw new StoreError('The SQLite table', error);
      await sleep(1 + Math.random() * 10);
    }
  }
}
