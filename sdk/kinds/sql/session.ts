import { randomUUID } from 'node:crypto';
import { PassThrough } from 'node:stream';
import { StringDecoder } from 'node:string_decoder';
import { collected } from '../../../shared/lists.ts';
import type { Door } from '../../system/doors/door.ts';

const ESCAPES: Record<string, string> = { t: '\t', n: '\n', r: '\r', b: '\b', f: '\f', v: '\v', 0: '\0' };
const LONGEST_MESSAGE = 300;
/** Lock and statement timeouts, in any engine. Not retried, since that would only wait again. */
const LOCKED = /\b(?:55P03|ERROR 1205)\b/;
const BUSY = /\b(?:57014|40P01|ERROR (?:1213|1969|3024))\b|database is locked/;

/** Another session holds a lock on a table. */
export class LockError extends Error {
  override readonly name = 'LockError';
}

/** A statement failed, and the session goes on. */
export class SqlError extends Error {
  override readonly name = 'SqlError';
}

/** The part of a dialect that a session itself uses. */
export interface SessionSyntax {
  /** Makes the client print a line. */
  echo(line: string): string;
  /** Sets how long a read waits for a lock. After a read that failed, `recover` goes back to there. */
  lockWait?(seconds: number): string;
  recover?: string;
  /** Prints a line a row: `r`, then each cell after a tab, with tabs, line feeds and backslashes escaped. */
  select(cells: string[], rest: string): string;
  /** A change of schema ends the transaction. */
  commitsSchema?: boolean;
}

/** A database session, which lasts for one transaction. */
export abstract class BaseSession<Dialect extends SessionSyntax> {
  /** How long a read may still wait for a lock. */
  lockSeconds = 0;
  /** How many failed reads the session has recovered from. */
  failures = 0;

  constructor(readonly dialect: Dialect) {}

  /** Runs statements and streams the rows that start with `mark`. A caller that stops early must close the session. */
  abstract stream(sql: string, mark?: string): AsyncIterable<string[]>;

  /** Ends the session, and discards whatever was not committed. */
  abstract close(): Promise<void>;

  run(sql: string, mark?: string): Promise<string[][]> {
    return collected(this.stream(sql, mark));
  }

  select(cells: string[], rest = ''): Promise<string[][]> {
    return this.run(this.dialect.select(cells, rest));
  }

  /** Sets the lock timeout of a read-only session, which may `recover` from here on. */
  async waitForLocks(seconds: number): Promise<void> {
    this.lockSeconds = seconds;
    if (this.dialect.lockWait) await this.run(this.dialect.lockWait(seconds));
  }

  /** The result of a read, or `undefined` if that read alone failed. */
  unlessFailed<Result>(reading: Promise<Result>): Promise<Result | undefined> {
    return reading.catch((error) => this.recover(error).then(() => undefined));
  }

  /** Continues in the same snapshot after one read failed. Rethrows an error that affects more than that read. */
  async recover(error: unknown): Promise<void> {
    if (!(error instanceof SqlError || error instanceof LockError)) throw error;
    this.failures++;
    if (this.dialect.recover) await this.run(this.dialect.recover);
    if (error instanceof LockError) await this.waitForLocks(0);
  }

  /** Runs work in a savepoint. On failure, rolls it back and returns the error. The transaction continues. */
  async attempt(work: () => Promise<unknown>): Promise<string | undefined> {
    await this.run('SAVEPOINT attempt;');
    const failure = await failureOf(work);
    await this.run(`${failure === undefined ? '' : 'ROLLBACK TO SAVEPOINT attempt; '}RELEASE SAVEPOINT attempt;`);
    return failure;
  }

  /** Like `attempt`, for a change of schema, which in some engines commits and so has no savepoint. */
  define(work: () => Promise<unknown>): Promise<string | undefined> {
    return this.dialect.commitsSchema ? failureOf(work) : this.attempt(work);
  }
}

/** A session through a database's own client, which runs beyond the door for as long as the transaction does. */
export class ClientSession<Dialect extends SessionSyntax> extends BaseSession<Dialect> {
  readonly #input = new PassThrough();
  readonly #output: AsyncIterator<Buffer>;
  readonly #decoder = new StringDecoder();
  /** Random end marker, so row data can't imitate it. */
  readonly #end = `end-${randomUUID()}`;
  #lines: string[] = [];
  #at = 0;
  #partial = '';

  /** `argv` must send its errors to its output, so that each comes before the end of its answer. */
  constructor(dialect: Dialect, door: Door, argv: readonly string[], preamble: string) {
    super(dialect);
    this.#input.write(preamble);
    this.#output = door.stream(argv, { input: this.#input })[Symbol.asyncIterator]();
  }

  async *stream(sql: string, mark = 'r'): AsyncIterable<string[]> {
    this.#input.write(`${sql}\n${this.dialect.echo(this.#end)}\n`);
    const complaints: string[] = [];
    for (;;) {
      while (this.#at === this.#lines.length) await this.#fill(complaints);
      const line = this.#lines[this.#at++] as string;
      if (line === this.#end) break;
      const [first, ...cells] = line.split('\t').map(unescaped);
      if (first === mark && cells.length > 0) {
        if (complaints.length === 0) yield cells;
      } else if (line !== '' && complaints.length < 50) complaints.push(line);
    }
    if (complaints.length === 0) return;
    const message = gist(complaints);
    if (LOCKED.test(message)) throw new LockError(message);
    throw BUSY.test(message) ? new Error(message) : new SqlError(message);
  }

  async close(): Promise<void> {
    this.#input.end();
    // Let the client exit by itself, so that it cleans up. Kill it if it is still printing.
    await this.#output.next().catch(() => {});
    await this.#output.return?.();
  }

  async #fill(complaints: string[]): Promise<void> {
    const { done, value } = await this.#output.next().catch((error) => {
      throw complaints.length > 0 ? new Error(gist(complaints)) : error;
    });
    if (done) throw new Error(gist([...complaints, 'the client ended']));
    const lines = this.#decoder.write(value).split('\n');
    lines[0] = this.#partial + lines[0];
    this.#partial = lines.pop() as string;
    [this.#lines, this.#at] = [lines, 0];
  }
}

export async function failureOf(work: () => Promise<unknown>): Promise<string | undefined> {
  try {
    await work();
    return undefined;
  } catch (error) {
    if (error instanceof SqlError) return error.message;
    throw error;
  }
}

function unescaped(cell: string): string {
  return cell.includes('\\') ? cell.replace(/\\(.)/gs, (_, letter: string) => ESCAPES[letter] ?? letter) : cell;
}

/** Keeps one line of an error: the others repeat the statement, with its values. */
function gist(lines: string[]): string {
  const line = lines.find((each) => /^(?:\S+ ){0,2}(?:error|fatal)\b/i.test(each)) ?? lines[0] ?? '';
  return line.replace(/ (?:at|near) line \d+/, '').slice(0, LONGEST_MESSAGE);
}
