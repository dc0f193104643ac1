import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { nameFromBytes, nameToBytes } from '../../../../shared/format/names.ts';
import { commandLine } from '../../../../shared/shell/quote.ts';
import type { Door } from '../../../system/doors/door.ts';
import { batches } from '../../common/batches.ts';

/** `enter` goes to a folder only if no link is on the way. A link could lead anywhere. */
const PRELUDE = `
unset CDPATH TAR_OPTIONS TAPE POSIXLY_CORRECT
enter() { cd -P -- "\${1:-/}" 2>/dev/null && [ "$PWD" = "\${1:-/}" ]; }`;

/** One POSIX shell beyond a door, which runs one script after another over a single connection. */
export class Shell {
  readonly #input = new PassThrough();
  readonly #output: AsyncIterator<Buffer>;
  /** Random end marker for each script's output, so file content can't imitate it. */
  readonly #marker = randomUUID();

  private constructor(door: Door) {
    this.#output = door.stream(['sh'], { input: this.#input })[Symbol.asyncIterator]();
  }

  /** Throws what ssh or sudo said if the door does not open. What a login script prints is passed over. */
  static async open(door: Door, definitions = ''): Promise<Shell> {
    const shell = new Shell(door);
    await shell.fields(`${PRELUDE}\n${definitions}`).catch((error: Error) => {
      const [, said] = /^sh exited with \d+: (.+)/s.exec(error.message) ?? [];
      throw said === undefined ? error : new Error(said.replace(/\s*\n/g, ' '));
    });
    return shell;
  }

  /** What a script prints. It must be read to its end before the next script is run. */
  async *stream(script: string): AsyncIterable<Buffer> {
    this.#input.write(nameToBytes(`{ :\n${script}\n} </dev/null; printf %s ${this.#marker}\n`));
    for (let held: Buffer = Buffer.alloc(0); ; ) {
      const next = await this.#output.next();
      if (next.done) throw new Error('the connection ended early');
      held = Buffer.concat([held, next.value]);
      const end = held.indexOf(this.#marker);
      const sure = end >= 0 ? end : Math.max(0, held.length - this.#marker.length);
      if (sure > 0) yield held.subarray(0, sure);
      if (end >= 0) return;
      held = held.subarray(sure);
    }
  }

  /** What a script prints, as fields that each end in a NUL. */
  async fields(script: string): Promise<string[]> {
    const output = await buffer(this.stream(script));
    const fields: string[] = [];
    for (let at = 0, end = output.indexOf(0); end >= 0; at = end + 1, end = output.indexOf(0, at)) {
      fields.push(nameFromBytes(output.subarray(at, end)));
    }
    return fields;
  }

  /** The fields that a function of the shell prints for these paths, however many there are. */
  async ask(query: string, paths: string[]): Promise<string[]> {
    const lines = Array.from(batches(paths, String), (batch) => commandLine([query, ...batch]));
    return lines.length > 0 ? this.fields(lines.join('\n')) : [];
  }

  async close(): Promise<void> {
    this.#input.end();
    await this.#output.return?.();
  }
}
