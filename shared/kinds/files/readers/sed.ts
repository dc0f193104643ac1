import { only, type Reader, valuesOf } from '../../../shell/rules/reader.ts';
import { Cursor } from './cursor.ts';

const STREAMS = ['/dev/stdout', '/dev/stderr', '/dev/null'];
const REST_OF_LINE = /[^\n]*/y;
const BLANKS = /[ \t]*/y;

export const sed: Reader = only(
  `-n -r -E -s -u -z -e= --quiet --silent --regexp-extended --separate --unbuffered --null-data --posix --debug
   --sandbox --expression=`,
  (scan) => {
    const expressions = valuesOf(scan, '-e --expression');
    const scripts = expressions.length > 0 ? expressions : scan.operands.slice(0, 1);
    return !scripts.includes(undefined) && filesWrittenBySed(scripts.join('\n'))?.length === 0;
  },
);

/** The files that a sed script's `w` commands and flags write. `undefined` if it runs commands, or cannot be read. */
export function filesWrittenBySed(script: string): string[] | undefined {
  const cursor = new Cursor(script);
  const files: string[] = [];
  for (cursor.take(/[\s;]*/y); !cursor.done; cursor.take(/[\s;]*/y)) {
    if (!skipAddress(cursor) || (cursor.take(/,/y) && !skipAddress(cursor))) return undefined;
    cursor.take(/[ \t!]*/y);
    const outcome = readCommand(cursor);
    if (outcome === 'unknown') return undefined;
    if (outcome === 'writes') files.push(cursor.take(REST_OF_LINE).trimStart());
  }
  return files.filter((file) => !STREAMS.includes(file));
}

function skipAddress(cursor: Cursor): boolean {
  cursor.take(/[\d \t$~+]*/y);
  const delimiter = cursor.take(/\/|\\./y).at(-1);
  if (delimiter === undefined) return true;
  const closed = cursor.until(delimiter, 'regex') !== undefined;
  cursor.take(/[IM \t]*/y);
  return closed;
}

/** After `writes`, the cursor stands before the file's name. */
function readCommand(cursor: Cursor): 'reads' | 'writes' | 'unknown' {
  const command = cursor.next();
  if (command === '') return 'unknown';
  if ('wW'.includes(command)) return 'writes';
  if ('sy'.includes(command)) {
    const delimiter = cursor.next();
    if (cursor.until(delimiter, command === 's' ? 'regex' : 'text') === undefined) return 'unknown';
    if (cursor.until(delimiter, 'text') === undefined) return 'unknown';
    // The flags `w` and `e` do what the commands of those names do, and are read as such.
    cursor.take(/[gpiImM\d \t]*/y);
  } else if ('aic'.includes(command)) cursor.until('\n', 'text');
  else if ('#rR'.includes(command)) cursor.take(REST_OF_LINE);
  else if (':btTv'.includes(command)) {
    cursor.take(BLANKS);
    cursor.take(/[^\s;]*/y);
  } else if ('lqQ'.includes(command)) cursor.take(/[\d \t]*/y);
  else if (!'{}=dDgGhHnNpPxzF'.includes(command)) return 'unknown';
  return 'reads';
}
