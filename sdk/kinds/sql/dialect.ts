import type { Connection, Engine } from '../../../shared/protocol/database.ts';
import type { BaseSession, SessionSyntax } from './session.ts';

export interface Column {
  name: string;
  /** As the dialect needs it to spell a value. */
  type: string;
  /** The engine computes it, so it is neither saved nor written. */
  generated?: boolean;
  /** It has a default, or numbers the rows. */
  automatic?: boolean;
  /** It changes by itself when its row does, unless it is set. */
  touched?: boolean;
  /** An integer or a string, which equals the literal that was inserted. */
  plain?: boolean;
}

export interface Table {
  /** From `idOf(path)`. */
  id: string;
  /** Its name with its qualifiers. */
  path: string[];
  /** A `parent` has only its partitions' rows. A `view` leads to other tables, and a `foreign` table to elsewhere. */
  kind: 'table' | 'parent' | 'view' | 'foreign';
  /** Its bare name does not lead to it. */
  offPath?: boolean;
  columns: Column[];
  /** The columns that tell its rows apart. Empty if there are none. */
  key: string[];
  /** The name of the hidden column that numbers its rows, where that is not its key. */
  rowid?: string;
  /** A row can clash with another on more than its key. */
  otherUnique?: boolean;
  /** Its own definition removes a row that a write clashes with. */
  replaces?: boolean;
  /** Its keys read differently under the call's settings, so none can be pinned. */
  unpinnable?: boolean;
  /** Partitions and tables that inherit from it. */
  children?: string[];
  /** The columns that decide which partition holds a row. */
  steering?: string[];
  /** Row-level security may hide rows from this user. */
  screened?: boolean;
  denied?: boolean;
  /** Its storage engine has no transactions. */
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
  /** Every row is known to satisfy it. */
  enforced: boolean;
}

export interface Trigger {
  name: string;
  table: string;
  events: string[];
  /** Absent if it is not SQL. */
  body?: string;
  /** Keep it from firing, and let it again. Absent if the session does not fire it anyway, and where `mute` does that. */
  pause?: string;
  resume?: string;
}

/** How the tables of a database hang together. */
export interface Catalog {
  tables: Map<string, Table>;
  foreignKeys: ForeignKey[];
  triggers: Trigger[];
  /** The stored functions that may write, in lower case. */
  writers: Set<string>;
  /** Where a statement can reach the server's other databases. */
  server?: {
    database: string;
    /** The others that this user sees. */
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
  /** What is compared, where `create` says more than the piece is. */
  is?: string;
  /** Turns another version into this one, after that version's `clear`. Without it, the piece is made anew. */
  replace?: string;
  clear?: string;
  /** The table or view that it is, or is a part of. */
  relation?: string;
  /** The column that it is, or is a part of. */
  column?: string;
  /** Its table's `create` makes it too. */
  bundled?: boolean;
  /** The tables and views that cannot be made anew while it exists. */
  reads?: string[];
  /** Among those of its type. */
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
  /** The last value that it gave, or one step before its first. */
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

/** `probe` reads as the call's own session would. `read` gives every value in one exact form. Neither can write. */
export type Mode = 'probe' | 'read' | 'write';

/** All that differs between engines. */
export interface Dialect extends SessionSyntax {
  engine: Engine;
  /** The client. It reads statements on its input, and goes on after one that fails. */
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
  /** The start of an INSERT, what follows its columns, and the start of an UPDATE. None may remove a row. */
  verbs: { insert: string; values: string; update: string; locking: string };
  /** A condition for `count` of the rows that match another. */
  some(table: string, condition: string, count: number): string;
  /** Keeps others from writing to a table until the transaction ends. */
  lock?(table: string): string;
  /** Runs the checks that were put off. */
  settle?: string;

  catalog(session: Session): Promise<Catalog>;
  definitions(session: Session): Promise<Schema>;
  /** `skipped` hears of each that is there and cannot be read now. */
  counters(session: Session, skipped?: (id: string) => void): Promise<Counter[]>;
  /** The types of definition in the order of their making. Rows go between the two. */
  stages: { early: string[]; late: string[] };
  /** Parts that must go before their table can. */
  separable?: string[];
  /** The types of definition that a user may be able to drop and not to make, and why making one would fail. */
  programs?: { types: string[]; rehearse(session: Session, definition: Definition): Promise<string | undefined> };
  /** Keeps triggers from firing in this session until `unmute`, and returns the names of those for which it could. */
  mute?(session: Session, triggers: Trigger[]): Promise<string[]>;
  unmute?(session: Session): Promise<void>;
  /** Gives a table another definition and keeps its rows, where ALTER TABLE cannot. */
  rebuild?(session: Session, table: Table, to: Definition): Promise<void>;

  /** Gives a text that differs between any two snapshots that may hold different rows. */
  version?: string;
  /** In place of that: aggregates that add up a column of digests exactly. */
  sums?(digest: string): string[];
  /** A query for one row that differs once any row of a table has been written. */
  stamp(source: string, columns: Column[]): [cells: string[], rest: string];
  /** Each table's own size, where the catalog has only a guess because this costs more. */
  sizes?(session: Session): Promise<Map<string, number>>;
  /** Gives the session's database. */
  current?: string;
  /** How to reach the server when the database is not there. */
  server?(connection: Connection): Connection[];
  /** Has a row if the database exists. */
  exists?(database: string): string;
}

export type Session = BaseSession<Dialect>;
