import { createReadStream } from 'node:fs';

/** A longer line is an image or a tool's output, and is never held in memory. */
export const LONGEST_LINE_BYTES = 32 << 20;
const NEWLINE = 0x0a;

/** The lines of a file that are not blank, streamed. `undefined` stands for one that is too long. */
export async function* linesOf(file: string): AsyncIterable<string | undefined> {
  const parts: Buffer[] = [];
  let length = 0;
  const add = (part: Buffer): void => {
    length += part.length;
    if (length <= LONGEST_LINE_BYTES) parts.push(part);
  };
  function* end(): Iterable<string | undefined> {
    // Trimming also takes a byte-order mark and a carriage return.
    const line = length > LONGEST_LINE_BYTES ? undefined : Buffer.concat(parts).toString().trim();
    parts.length = length = 0;
    if (line !== '') yield line;
  }
  for await (const piece of createReadStream(file, { highWaterMark: 1 << 20 }) as AsyncIterable<Buffer>) {
    let start = 0;
    for (let at = piece.indexOf(NEWLINE); at !== -1; at = piece.indexOf(NEWLINE, start)) {
      add(piece.subarray(start, at));
      yield* end();
      start = at + 1;
    }
    add(piece.subarray(start));
  }
  yield* end();
}
