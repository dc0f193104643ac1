import { isLiteral, type Unknown, unknown } from './arg.ts';
import { LIMITS } from './limits.ts';

/** Text, or what is known of it. */
export type Value = string | Unknown;

/** What flows through a pipe. Most are never looked at, so their text is worked out on demand. */
export interface Stream {
  value(): Value;
  /** A self-contained command that would print the same before the call. */
  readonly producer?: () => { command: string; cwd: string } | undefined;
  /** The stream lists paths that lie in or below these. */
  readonly within?: readonly string[];
  /** The stream is the content of this file. */
  readonly file?: string;
  /** The stream is the output of this command, whose words and folder are all known. */
  readonly command?: { argv: readonly string[]; cwd: string };
}

/** What a command has printed so far, latest first. */
export interface Printed {
  readonly stream: Stream;
  readonly earlier: Printed | undefined;
}

export const EMPTY: Stream = streamOf('');

/** The call's own standard input, which is unknown: empty from a harness, but anything from a terminal. */
export const CALLS_INPUT: Stream = unknownStream('standard input');

export function streamOf(value: Value): Stream {
  return { value: () => value, within: isLiteral(value) ? undefined : value.within };
}

export function unknownStream(source: string, within?: readonly string[]): Stream {
  return streamOf(unknown(source, { within }));
}

export function lazyStream(source: string, text: () => string | undefined, known: Omit<Stream, 'value'> = {}): Stream {
  let value: Value | undefined;
  return { ...known, value: () => (value ??= text() ?? unknown(source, { within: known.within })) };
}

export function concatenate(streams: readonly Stream[]): Stream {
  const parts = streams.filter((stream) => stream !== EMPTY);
  if (parts.length <= 1) return parts[0] ?? EMPTY;
  return lazyStream('the output of several commands', () => {
    const values = parts.map((stream) => stream.value());
    const fits = values.every(isLiteral) && values.reduce((sum, text) => sum + text.length, 0) <= LIMITS.text;
    return fits ? values.join('') : undefined;
  });
}

export function streamOfPrinted(printed: Printed | undefined): Stream {
  const streams: Stream[] = [];
  for (let each = printed; each; each = each.earlier) streams.push(each.stream);
  return concatenate(streams.reverse());
}
