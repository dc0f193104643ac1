import type { Connection, Engine } from '../../../shared/protocol/servers/database.ts';
import type { BaseSession, SessionSyntax } from './session.ts';

export interface Column {
  name: string;
  /** As the dialect needs it to spell a value. */
  type: string;
  /** The engine computes the column, so it is neither saved nor written. */
  generated?: boolean;
  /** The column has a default, or auto-increments. */
  automatic?: boolean;
  /** The column updates automatically with its row, unless it is set explicitly. */
  touched?: boolean;
  /** An integer or a string, which equals the literal that was inserted. */
  plain?: boolean;
}

export interface Table {
  /** From `idOf(path)`. */
  id: string;
  /** The table's qualified name. */
  path: string[];
  /** A `parent` has only its partitions' rows. A `view` leads to other tables, and a `foreign` table to elsewhere. */
  kind: 'table' | 'parent' | 'view' | 'foreign';
  /** The table's unqualified name does not resolve to it. */
  offPath?: boolean;
  columns: Column[];
  /** The columns that identify a row. Empty if there are none. */
  key: string[];
  /** The name of the hidden row id column, if that is not the table's key. */
  rowid?: string;
  /** The table has a unique constraint besides its key. */
  otherUnique?: boolean;
  /** The table's definition resolves a conflict by deleting the conflicting row. */
  replaces?: boolean;
  /** The table's keys read differently under the call's settings, so they can't be pinned. */
  unpinnable?: boolean;
  /** Partitions and tables that inherit from it. */
  children?: string[];
  /** The columns that decide which partition holds a row. */
  steering?: string[];
  /** Row-level security may hide rows from this user. */
  screened?: boolean;
  denied?: boolean;
  /** The table's storage engine has no transactions. */
  unlockable?: boolean;
  bytes: number;
}

export interface ForeignKey {
  child: string;
  columns: string[];
  parent: string;
  references: string[];
  /** `set` stands for both SET NULL and SET DEFAULT. */
  onDelete?: 'cascade' | 'set';
  onUpdate?: 'cascade' | 'set';
  /** Every row is known to satisfy the constraint. */
  enforced: boolean;
}

/** The actions of a foreign key, by their names in SQL. */
export const ACTIONS: Record<string, ForeignKey['onDelete']> = {
  CASCADE: 'cascade',
  'SET NULL': 'set',
  'SET DEFAULT': 'set',
};

export interface Trigger {
  name: string;
  table: string;
  events: string[];
  /** Absent if the trigger is not written in SQL. */
  body?: string;
  /**
   * Statements that disable and re-enable the trigger. Absent if the session does not fire it anyway, or `mute` handles
   * it.
   */
  pause?: string;
  resume?: string;
}

/** A database's tables and their relationships. */
export interface Catalog {
  tables: Map<string, Table>;
  foreignKeys: ForeignKey[];
  triggers: Trigger[];
  /** The stored functions that may write, in lower case. */
  writers: Set<string>;
  /** Where a statement can reach the server's other databases. */
  server?: {
    database: string;
    /** The other databases that this user can see. */
    others: string[];
    /** The stored programs of all of them. Names are in lower case. A body is absent if this user may not read it. */
    routines: { database: string; name: string; body?: string }[];
    /** MySQL, unlike MariaDB, lists triggers only for a user who may make them, and this one may not. */
    hidesTriggers: boolean;
  };
}

/** One piece of a schema, with the statements that make and remove just that piece. */
export type Definition = {
  type: string;
  id: string;
  create: string;
  drop: string;
  /** The text to compare, if `create` includes more than this piece. */
  is?: string;
  /** Turns another version into this one, after that version's `clear`. Without it, the piece is made anew. */
  replace?: string;
  clear?: string;
  /** The table or view that this piece is, or belongs to. */
  relation?: string;
  /** The column that this piece is, or belongs to. */
  column?: string;
  /** The table's own `create` also creates this piece. */
  bundled?: boolean;
  /** The tables and views that cannot be recreated while this piece exists. */
  reads?: string[];
  /** The position among the definitions of this type. */
  order?: number;
  /** How many columns follow this one, where `create` can only put it last. */
  following?: number;
};

export interface Schema {
  definitions: Definition[];
  /** The kinds of object that are there and have no definition, and a text that differs once one of them changes. */
  unsaved: string[];
  stamp?: string;
  /** The definitions that cannot be read now. With `prefix`, all whose ids start so. */
  unread?: { type: string; id: string; relation: string; prefix?: boolean; locked?: boolean }[];
}

/** Where a sequence stands. */
export type Position = {
  /** The last value that the sequence issued, or one step before its first. */
  used: string;
  descends?: boolean;
  restore: string;
};

export interface Counter {
  id: string;
  position: Position;
  /** The columns that take their values from it. */
  feeds: { table: string; column: string }[];
}

/** `probe` reads as the call's own session would. `read` gives every value in one exact form. Both are read-only. */
export type Mode = 'probe' | 'read' | 'write';

/** All that differs between engines. */
export interface Dialect extends SessionSyntax {
  engine: Engine;
  /** The client's command line. The client reads statements on stdin, and continues after a failed one. */
  argv(connection: Connection, mode: Mode): string[];
  /** Starts a transaction, with limits on how long it waits for locks and runs a statement. */
  begin(mode: Mode): string;
  /** The settings under which saved literals and definitions mean what they did. */
  restoring: string;

  name(identifier: string): string;
  string(text: string): string;
  /** Gives a column's value as an SQL literal. */
  literal(column: string, type: string): string;
  /** A literal that means the same and is easier to read. */
  tidy?(literal: string): string;
  joined(texts: string[]): string;
  digest(text: string): string;
  /** Orders a text by its UTF-8. */
  bytes(text: string): string;
  /** A table's own rows, for FROM. */
  only: string;
  /** The start of an INSERT, what follows its columns, and the start of an UPDATE. These must never delete a row. */
  verbs: { insert: string; values: string; update: string; locking: string };
  /** A condition for `count` of the rows that match another. */
  some(table: string, condition: string, count: number): string;
  /** Keeps others from writing to a table until the transaction ends. */
  lock?(table: string): string;
  /** Runs the deferred constraint checks. */
  settle?: string;

  catalog(session: Session): Promise<Catalog>;
  definitions(session: Session): Promise<Schema>;
  /** `skipped` hears of each that is there and cannot be read now. */
  counters(session: Session, skipped?: (id: string) => void): Promise<Counter[]>;
  /** The types of definition in creation order. Rows are written between `early` and `late`. */
  stages: { early: string[]; late: string[] };
  /** `skipped` is called for each counter that exists but cannot be read now. */
  separable?: string[];
  /** The types of definition that a user may be able to drop and not to make, and why making one would fail. */
  programs?: { types: string[]; rehearse(session: Session, definition: Definition): Promise<string | undefined> };
  /** Keeps triggers from firing in this session until `unmute`, and returns the names of those for which it could. */
  mute?(session: Session, triggers: Trigger[]): Promise<string[]>;
  unmute?(session: Session): Promise<void>;
  /** Gives a table another definition and keeps its rows, where ALTER TABLE cannot. */
  rebuild?(session: Session, table: Table, to: Definition): Promise<void>;

  /** An expression whose text differs between any two snapshots that may hold different rows. */
  version?: string;
  /** The fallback for `version`: aggregates that sum a column of digests exactly. */
  sums?(digest: string): string[];
  /** A query for one row that differs once any row of a table has been written. */
  stamp(source: string, columns: Column[]): [cells: string[], rest: string];
  /** Each table's own size, where the catalog has only a guess because this costs more. */
  sizes?(session: Session): Promise<Map<string, number>>;
  /** Gives the session's database. */
  current?: string;
  /** How to reach the server when the database is not there. */
  server?(connection: Connection): Connection[];
  /** A query that returns a row if the database exists. */
  exists?(database: string): string;
  /** A query for the users' databases that this login may use. */
  databases?: [name: string, rest: string];
}

export type Session = BaseSession<Dialect>;
