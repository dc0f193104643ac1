const MOST_ARGUMENTS = 500;

/** Well below the 256 KiB that the smallest systems allow a program's arguments, even at three bytes a character. */
const MOST_CHARACTERS = 48_000;

/** Cuts a list into runs whose paths fit on one command line. */
export function* batches<T>(all: readonly T[], pathOf: (one: T) => string): Iterable<T[]> {
  let batch: T[] = [];
  let characters = 0;
  for (const one of all) {
    batch.push(one);
    characters += pathOf(one).length;
    if (batch.length < MOST_ARGUMENTS && characters < MOST_CHARACTERS) continue;
    yield batch;
    [batch, characters] = [[], 0];
  }
  if (batch.length > 0) yield batch;
}
