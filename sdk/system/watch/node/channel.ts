import path from 'node:path';
import { StringDecoder } from 'node:string_decoder';
import type { Effect } from '../../../../shared/protocol/planning/effect.ts';
import { quietly } from '../../errors.ts';
import { closeSync, openSync, readFileSync, readSync, writeSync } from './disk.ts';
import { binding, type Members, Refused } from './hooks.ts';

const SILENCE_MILLISECONDS = 10_000;
/** The first and the longest pause between two looks at the socket, in milliseconds. */
const PAUSES = [0.04, 4] as const;

const { dirname, join, sep } = path;
const { parse, stringify } = JSON;

interface Message {
  id?: number;
  refuse?: string;
  skip?: Record<string, boolean>;
  reset?: boolean;
}

interface Pipe {
  fd: number;
  connect(request: Members, path: string): number;
  unref(): void;
  close(): void;
}

/**
 * The connection to the watch's server. It is synchronous, since most hooks cannot wait in any other way. A Unix socket
 * is connected as soon as `connect` returns, so its descriptor is used directly, and the event loop never reads it.
 */
export class Channel {
  #setup: { socket: string; skip: Map<string, boolean> } | undefined;
  #link: Pick<Pipe, 'fd' | 'close'> | undefined;
  #off = false;
  #lastId = 0;
  #unread = '';
  readonly #decoder = new StringDecoder();
  readonly #sent = new Set<string>();
  readonly #buffer = Buffer.allocUnsafeSlow(1 << 14);

  constructor(private readonly folder: string) {}

  /** Whether the server wants no file effects at this path, and with `recursive` none below it. */
  skips(file: string, recursive = false): boolean {
    const { skip } = this.#read();
    if (recursive) for (const [prefix, skipped] of skip) if (!skipped && prefix.startsWith(file + sep)) return false;
    for (let above = file; ; above = dirname(above)) {
      const skipped = skip.get(above);
      if (skipped !== undefined || above === dirname(above)) return skipped === true;
    }
  }

  /** Waits until the state at stake is saved. Throws `Refused` if the effect must not happen. */
  hold(effect: Effect): void {
    const id = ++this.#lastId;
    const answer = this.#using(() => {
      this.#write({ id, effect });
      return patiently(() => this.#receive(id));
    });
    if (answer?.refuse !== undefined) throw new Refused(answer.refuse);
  }

  /** Like `hold`, but an effect that this thread has had saved is not sent again. */
  holdOnce(effect: Effect): void {
    const text = stringify(effect);
    if (!this.#sent.has(text)) this.hold(effect);
    this.#sent.add(text);
  }

  tell(effect: Effect): void {
    this.#using(() => {
      // A pipe on Windows cannot be read without waiting.
      if (process.platform !== 'win32') this.#receive();
      this.#write({ effect });
    });
  }

  tellOnce(effect: Effect): void {
    if (this.#sent.size < this.#sent.add(stringify(effect)).size) this.tell(effect);
  }

  /** Adds a line to the notes from which the server judges whether the probes saw everything. Each is added once. */
  note(note: { probed: string[] } | { native: true }): void {
    const line = `${stringify(note)}\n`;
    if (this.#sent.size < this.#sent.add(line).size) this.#append('notes', line);
  }

  open(): void {
    this.#using(() => {});
  }

  /** After any failure the program goes on unwatched, and the file `off` tells the server and the other probes. */
  #using<T>(work: () => T): T | undefined {
    if (this.#off) return undefined;
    try {
      if (!this.#link) this.#connect();
      return work();
    } catch {
      this.#off = true;
      this.#link?.close();
      this.#append('off', '');
      return undefined;
    }
  }

  #read(): { socket: string; skip: Map<string, boolean> } {
    if (this.#setup) return this.#setup;
    // A watch that has ended has no folder, and then everything is skipped.
    this.#setup = { socket: '', skip: new Map([['/', true]]) };
    const { socket, skip } = parse(readFileSync(join(this.folder, 'setup.json'), 'utf8'));
    this.#setup = { socket, skip: new Map(Object.entries(skip)) };
    return this.#setup;
  }

  #connect(): void {
    const { socket } = this.#read();
    if (quietly(() => readFileSync(join(this.folder, 'off')))) throw new Error('another probe has given up');
    this.#link = process.platform === 'win32' ? openNamedPipe(socket) : openSocket(socket);
    this.#write({ watch: this.folder, pid: process.pid });
  }

  #write(message: object): void {
    const bytes = Buffer.from(`${stringify(message)}\n`);
    for (let at = 0; at < bytes.length; ) {
      at += patiently(() => unlessBlocked(() => writeSync(this.#link?.fd ?? -1, bytes, at)) ?? this.#receive());
    }
  }

  /** Reads what has arrived. Gives the answer with this id, or else whether anything came. */
  #receive(): boolean;
  #receive(id: number): Message | boolean;
  #receive(id?: number): Message | boolean {
    const size = unlessBlocked(() => readSync(this.#link?.fd ?? -1, this.#buffer, 0, this.#buffer.length, null));
    if (size === undefined) return false;
    if (size === 0) throw new Error('the server has gone');
    const lines = (this.#unread + this.#decoder.write(this.#buffer.subarray(0, size))).split('\n');
    this.#unread = lines.pop() ?? '';
    const messages = lines.filter(Boolean).map((line): Message => parse(line));
    const { skip } = this.#read();
    for (const message of messages) {
      if (message.reset) skip.clear();
      for (const [prefix, skipped] of Object.entries(message.skip ?? {})) skip.set(prefix, skipped);
    }
    return (id !== undefined && messages.find((message) => message.id === id)) || true;
  }

  #append(name: string, text: string): void {
    const fd = openSync(join(this.folder, name), 'a', 0o600);
    try {
      writeSync(fd, text);
    } finally {
      closeSync(fd);
    }
  }
}

function openSocket(file: string): Pipe {
  const wrap = binding('pipe_wrap') as {
    Pipe: new (type: number) => Pipe;
    PipeConnectWrap: new () => Members;
    constants: { SOCKET: number };
  };
  const pipe = new wrap.Pipe(wrap.constants.SOCKET);
  pipe.unref();
  pipe.connect(Object.assign(new wrap.PipeConnectWrap(), { oncomplete() {} }), file);
  return pipe;
}

function openNamedPipe(name: string): Pick<Pipe, 'fd' | 'close'> {
  // A pipe is busy until the server has taken its last callers.
  const fd = patiently(() => unlessBlocked(() => openSync(name, 'r+'), 'EBUSY') ?? false);
  return { fd, close: () => closeSync(fd) };
}

function unlessBlocked(transfer: () => number, blocked = 'EAGAIN'): number | undefined {
  try {
    return transfer();
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === blocked) return undefined;
    throw error;
  }
}

let neverWoken: Int32Array | undefined;

/**
 * Tries until there is a result. `true` is a sign of life, and `false` is none. Silence is the sum of the pauses, so
 * neither a mocked clock nor a stopped process can count as it.
 */
function patiently<T>(attempt: () => T | boolean): T {
  neverWoken ??= new Int32Array(new SharedArrayBuffer(4));
  for (let silence = 0; silence < SILENCE_MILLISECONDS; ) {
    const result = attempt();
    if (typeof result !== 'boolean') return result;
    const pause = result ? 0 : Math.min(PAUSES[0] + silence / 8, PAUSES[1]);
    Atomics.wait(neverWoken, 0, 0, pause);
    silence = result ? 0 : silence + pause;
  }
  throw new Error('the server is silent');
}
