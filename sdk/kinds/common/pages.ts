import { GapError } from '../../system/gap-error.ts';

/** Each page of a list. `next` gives the cursor for the following one, or `undefined` after the last. */
export async function* pages<Page, Cursor>(
  fetch: (cursor: Cursor | undefined) => Promise<Page>,
  next: (page: Page) => Cursor | undefined,
): AsyncIterable<Page> {
  let cursor: Cursor | undefined;
  do {
    const page = await fetch(cursor);
    yield page;
    const following = next(page);
    if (following !== undefined && JSON.stringify(following) === JSON.stringify(cursor)) throw cutShort();
    cursor = following;
  } while (cursor !== undefined);
}

/** The error for a truncated list, which must never be treated as complete. */
export function cutShort(): GapError {
  return new GapError('unreadable', 'the server cut a list short, and did not say how to go on');
}
