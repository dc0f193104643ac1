import { nameFromBytes, nameToBytes } from '../../../shared/format/names.ts';
import { concat } from '../../../shared/format/primitives.ts';
import type { GapCode } from '../../../shared/protocol/planning/gap.ts';
import { quote } from '../../../shared/shell/quote.ts';
import type { Exec, Output } from './types.ts';

/** Linux takes an argument of up to 128 KiB, and each `ssh` on the way quotes it again. */
const LONGEST_ARGUMENT = 48 << 10;
const LONGEST_ERROR = 2000;

/** Something was not saved, for a reason that has a gap's code. */
export class Unsaved extends Error {
  constructor(
    readonly code: GapCode,
    message: string,
  ) {
    super(message);
  }
}

export interface ScriptOptions {
  cwd?: string;
  /** Text, and then perhaps a stream. */
  input?: string;
  more?: AsyncIterable<Uint8Array>;
  /** The most bytes that it may print. */
  limit?: number;
  signal?: AbortSignal;
}

export async function* piecesOf(output: Output = ''): AsyncGenerator<Uint8Array, void> {
  if (typeof output === 'string') yield nameToBytes(output);
  else if (output instanceof Uint8Array) yield output;
  else yield* output;
}

export async function bytesOf(output: Output | undefined, keep = Number.POSITIVE_INFINITY): Promise<Uint8Array> {
  const pieces: Uint8Array[] = [];
  let size = 0;
  for await (const piece of piecesOf(output)) {
    if (size < keep) pieces.push(piece);
    size += piece.length;
  }
  return concat(pieces).subarray(0, keep);
}

function streamOf(pieces: AsyncGenerator<Uint8Array, void>): ReadableStream<Uint8Array> {
  return new ReadableStream({
    async pull(controller) {
      const { done, value } = await pieces.next();
      if (done) controller.close();
      else controller.enqueue(value);
    },
  });
}

/** Where the state is: scripts, run through the user's `exec`. */
export class Machine {
  constructor(readonly exec: Exec) {}

  /** Streams what a script prints. Ends by throwing its error text, unless it exits with 0. */
  async *stream(script: string, options: ScriptOptions = {}): AsyncGenerator<Uint8Array, void> {
    const { cwd, input, more, limit = Number.POSITIVE_INFINITY } = options;
    const whole = nameToBytes(`${cwd ? `cd ${quote(cwd)} 2>/dev/null || cd /\n` : ''}${script}`);
    // A script that no argument can carry goes ahead of the input. `dd` reads not a byte past it.
    const isSent = whole.length > LONGEST_ARGUMENT || /[\udc80-\udcff]/u.test(script);
    const line = isSent ? `eval "$(dd bs=1 count=${whole.length} 2>/dev/null)"` : nameFromBytes(whole);
    let unsent: unknown;
    async function* inputs(): AsyncGenerator<Uint8Array, void> {
      if (isSent) yield whole;
      if (input) yield nameToBytes(input);
      try {
        yield* more ?? [];
      } catch (error) {
        unsent = error;
      }
    }
    const ending = new AbortController();
    const signal = AbortSignal.any([ending.signal, ...(options.signal ? [options.signal] : [])]);
    try {
      signal.throwIfAborted();
      const { stdout, stderr, status } = await this.exec(line, {
        stdin: isSent || input || more ? streamOf(inputs()) : undefined,
        signal,
      });
      const ended = Promise.all([status, bytesOf(stderr, LONGEST_ERROR)]);
      ended.catch(() => {});
      if (typeof stdout === 'string' && stdout.includes('\ufffd'))
        throw new TypeError('exec must give bytes, not text');
      let size = 0;
      for await (const piece of piecesOf(stdout)) {
        signal.throwIfAborted();
        size += piece.length;
        if (size > limit) throw new Unsaved('too-large', `it is over ${limit >> 20} MiB`);
        yield piece;
      }
      const [code, errors] = await ended;
      if (unsent) throw unsent;
      if (code === 0) return;
      const message = nameFromBytes(errors).trim() || `its command exited with ${code}`;
      throw new Unsaved(/never captured|neverCapture/.test(message) ? 'excluded' : 'unreadable', message);
    } catch (error) {
      const isLate = signal.aborted;
      ending.abort();
      throw isLate ? new Unsaved('deadline', 'it ran out of time') : error;
    }
  }

  async text(script: string, options?: ScriptOptions): Promise<string> {
    return nameFromBytes(await bytesOf(this.stream(script, options)));
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
