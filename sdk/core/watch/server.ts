import net from 'node:net';
import { nameFromBytes } from '../../../shared/format/names.ts';
import { system } from '../../system/os/index.ts';
import { fromProbe, skipsForProbe } from '../../system/watch/wire-paths.ts';

/**
 * The socket on which watched programs report. Each line is JSON. A client's first line names its watch, and a later one
 * that has an `id` waits for an answer with the same. docs/internals/watch.md has the messages.
 */

/** A client lets its program go on after this much silence, so a client that waits gets an empty line each second. */
export const SILENCE_MILLISECONDS = 10_000;
const PULSE_MILLISECONDS = 1000;
const LONGEST_LINE_BYTES = 128 << 20;
/** Reading stops while this many messages wait, which bounds memory and in the end holds the program. */
const MOST_WAITING = 5000;

export type Message = Record<string, unknown>;

/** Gets each later line of one connection, in order, and resolves to the fields of its answer. */
export interface Listener {
  hear(message: Message): Promise<Message | undefined>;
  closed(): void;
}

export class Connection {
  #listener: Listener | undefined;
  #pieces: Buffer[] = [];
  #bytes = 0;
  #waiting = 0;

  constructor(
    private readonly socket: net.Socket,
    private readonly greet: (hello: Message, connection: Connection) => Listener | Promise<void> | undefined,
  ) {
    const pulse = setInterval(() => this.#waiting > 0 && socket.write('\n'), PULSE_MILLISECONDS).unref();
    socket.unref();
    socket.on('error', () => {}).on('data', (piece) => this.#read(piece));
    socket.on('close', () => {
      clearInterval(pulse);
      this.#listener?.closed();
    });
  }

  send(message: Message): void {
    const skip = message.skip && skipsForProbe(message.skip as Record<string, boolean>);
    this.socket.write(`${JSON.stringify({ ...message, skip })}\n`);
  }

  close(): void {
    this.socket.destroy();
  }

  #read(piece: Buffer): void {
    let start = 0;
    for (let end = piece.indexOf('\n'); end >= 0; start = end + 1, end = piece.indexOf('\n', start)) {
      const line = Buffer.concat([...this.#pieces, piece.subarray(start, end)]);
      [this.#pieces, this.#bytes] = [[], 0];
      try {
        this.#hear(fromProbe(JSON.parse(nameFromBytes(line))));
      } catch {
        this.close();
      }
    }
    if (start < piece.length) this.#pieces.push(piece.subarray(start));
    this.#bytes += piece.length - start;
    if (this.#bytes > LONGEST_LINE_BYTES) this.close();
    if (this.#waiting > MOST_WAITING) this.socket.pause();
  }

  #hear(message: Message): void {
    if (this.socket.destroyed) return;
    const { id } = message;
    const heard = this.#listener ? this.#listener.hear(message) : this.greet(message, this);
    if (!(heard instanceof Promise)) {
      this.#listener = heard;
      if (heard === undefined) this.close();
      return;
    }
    this.#waiting++;
    const answer = (fields: unknown): void => {
      if (--this.#waiting < MOST_WAITING / 2) this.socket.resume();
      if (this.#listener === undefined) this.close();
      else if (id !== undefined) this.send({ id, ...(fields as Message) });
    };
    heard.then(answer, () => this.close());
  }
}

/** `greet` gives a listener for a connection's first line, or else work after which the connection is closed. */
export async function listen(file: string, greet: ConstructorParameters<typeof Connection>[1]): Promise<net.Server> {
  const server = net.createServer((socket) => new Connection(socket, greet));
  await system.listen(server, file);
  return server.unref();
}
