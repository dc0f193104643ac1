/** The type parameter says what is stored under a key, so that reads and writes of it are checked. */
export interface Key<Value> {
  partition: Partition<Value>;
  sort: string;
}
export type Partition<Value> = string & { readonly holds?: Value };

export interface Row<Value> {
  sort: string;
  value: Value;
  /** New at every write, and never used again, even after a delete. */
  revision: string;
}

export interface Range {
  /** Starts past this sort key, in the direction of the query. */
  after?: string;
  descending?: boolean;
  limit: number;
}

export const MAX_ROWS_A_READ = 100;

/**
 * JSON values in partitions, ordered by sort key. Every read sees every write that has returned. Every write is to one
 * row, is conditional, and is durable once it returns true.
 */
export interface Table {
  get<Value>(key: Key<Value>): Promise<Row<Value> | undefined>;
  /** The existing rows among at most `MAX_ROWS_A_READ` distinct keys, in the order asked. Not an atomic snapshot. */
  getMany<Value>(partition: Partition<Value>, sorts: readonly string[]): Promise<Row<Value>[]>;
  /** Fewer rows than the limit means that there are no more. */
  query<Value>(partition: Partition<Value>, range: Range): Promise<Row<Value>[]>;
  /** False if the row exists. */
  create<Value>(key: Key<Value>, value: NoInfer<Value>): Promise<boolean>;
  /** False if the row is not at that revision. */
  replace<Value>(key: Key<Value>, value: NoInfer<Value>, revision: string): Promise<boolean>;
  /** False if the row is at another revision. A row that is gone counts as deleted. */
  delete(key: Key<unknown>, revision: string): Promise<boolean>;
  close(): void;
}
