import { type Ending, failed } from '../common/attempt.ts';
import type { Change, Item, Outcome } from '../driver.ts';
import type { Git } from './program.ts';
import type { Pinned } from './scope.ts';

/** One sort of item in a repository. A key is the aspect's prefix and then a name, and reads like a path. */
export interface Aspect<Meta> {
  prefix(scope: Pinned): string;
  covers(scope: Pinned, name: string): boolean;
  describe(name: string): string;
  /** Yields items by name. */
  read(git: Git, scope: Pinned): AsyncIterable<Item<Meta>>;
  /** The objects that an item points at. */
  objectsOf(meta: Meta): string[];
  /** Takes changes by name, and reports those that it did not apply. */
  write(changes: Change<Meta>[], undo: Writing): AsyncIterable<Outcome>;
}

export interface Writing {
  git: Git;
  scope: Pinned;
  /** The commit that was checked out when the backup was made. */
  checkedOut?: string;
}

export const REFLOG_MESSAGE = 'unregret undo';

/** Writes one change at a time, so that one that fails does not stop the rest. */
export async function* eachChange<Meta>(
  changes: Change<Meta>[],
  write: (change: Change<Meta>) => Promise<Ending | undefined>,
): AsyncIterable<Outcome> {
  for (const change of changes) {
    const outcome = await write(change).catch(failed);
    if (outcome) yield { key: change.key, ...outcome };
  }
}
