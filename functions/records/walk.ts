import { readBatch, type Source } from '../storage/page.ts';
import { MAX_ROWS_A_READ, type Table } from '../storage/table.ts';

/**
 * Work that pauses whenever its progress is fit to be saved. It may be dropped at any pause, and started again from
 * any progress that was ever saved, so each piece of it has to be safe to repeat.
 */
export type Work = AsyncGenerator<void, void>;

/** How far a walk has come. It is part of the saved progress, and is changed in place. */
export interface Position {
  after?: string;
  done?: true;
}

/** Visits each record from a position on, until there are no more or `enough` says so. */
export async function* walk<Value>(
  table: Table,
  source: Source<Value>,
  position: Position,
  visit: (value: Value) => Work | Promise<void> | void,
  enough: () => boolean = () => false,
): Work {
  while (!position.done && !enough()) {
    const rows = await readBatch(table, source, position.after, MAX_ROWS_A_READ);
    for (const { sort, value } of rows) {
      if (enough()) return;
      const work = value === undefined ? undefined : await visit(value);
      if (work) yield* work;
      position.after = sort;
      yield;
    }
    if (rows.length < MAX_ROWS_A_READ) position.done = true;
  }
}
