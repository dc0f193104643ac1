import { PassThrough } from 'node:stream';
import { nameToBytes } from '../../../shared/format/names.ts';
import { redisClient } from '../../../shared/kinds/redis/commands.ts';
import type { RedisConnection } from '../../../shared/kinds/redis/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { demandPassword, findPassword } from '../common/references.ts';

export type Word = string | number | Uint8Array;
/** A reply's values, with nested lists flattened, or what the server refused it with. */
export type Reply = Buffer[] | Error;

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', a: '\x07', b: '\b' };

/** Sends commands through the call's own client, and gives a reply for each. The login travels on its input. */
export async function send(connection: RedisConnection, door: Door, commands: Word[][]): Promise<Reply[]> {
  const login = await loginFor(connection, door);
  const input = [...login, ...commands].map(lineOf).join('');
  const { stdout, stderr } = await door.run([...redisClient(connection), '--csv'], { input });
  const replies = stdout.toString('latin1').split('\n').slice(0, -1).map(parseReply);
  if (replies.length !== login.length + commands.length)
    throw new Error(stderr.trim().split('\n').at(-1) || 'the server did not answer');
  return replies.slice(login.length);
}

async function loginFor(connection: RedisConnection, door: Door): Promise<Word[][]> {
  const { user } = connection;
  const inherited = door.hops.length === 0 ? door.env.REDISCLI_AUTH : undefined;
  const password = (await (inherited ? findPassword : demandPassword)(connection, door)) ?? inherited;
  return password ? [['AUTH', ...(user ? [user] : []), password]] : [];
}

/** Runs a script that cannot write. Each character of a value is one byte. */
export type Evaluate = (script: string, ...words: Word[]) => Promise<string[]>;

/** Keeps one client running for many scripts, each of which depends on the answer to the last. */
export async function withClient<T>(database: Database, work: (evaluate: Evaluate) => Promise<T>): Promise<T> {
  const { connection, door } = database;
  const input = new PassThrough();
  // Merge stderr, since a client that loses its server only prints an error and waits for the next command.
  const argv = ['sh', '-c', 'exec "$@" 2>&1', 'sh', ...redisClient(connection), '--csv'];
  const output = door.stream(argv, { input })[Symbol.asyncIterator]();
  const answer = async (command: Word[]): Promise<string> => {
    input.write(lineOf(command));
    const pieces: Buffer[] = [];
    while (pieces.at(-1)?.at(-1) !== 10) {
      const { done, value } = await output.next();
      if (done) throw new Error('the server did not answer');
      pieces.push(value);
    }
    return Buffer.concat(pieces).toString('latin1').slice(0, -1);
  };
  try {
    for (const login of await loginFor(connection, door)) await answer(login);
    return await work(async (script, ...words) => {
      const line = await answer(scripted('EVAL_RO', database, script, words));
      if (!/^(?:["\d]|$)/.test(line) || line.includes('\n')) throw new Error(line.slice(0, 300));
      return valuesIn(line);
    });
  } finally {
    input.end();
    await output.return?.();
  }
}

/** Sends a Redis command and returns the values of its reply. Throws if the reply is an error. */
export async function ask(connection: RedisConnection, door: Door, command: Word[]): Promise<Buffer[]> {
  const [reply = []] = await send(connection, door, [command]);
  if (reply instanceof Error) throw reply;
  return reply;
}

/** A numbered database on a Redis server. */
export interface Database {
  connection: RedisConnection;
  door: Door;
  number: string;
}

/** Each script selects its database itself, so it never runs in the wrong one. Its arguments start at `ARGV[2]`. */
export function scripted(verb: 'EVAL' | 'EVAL_RO', { number }: Database, script: string, words: Word[]): Word[] {
  return [verb, `redis.call('SELECT', ARGV[1]) ${script}`, '0', number, ...words];
}

/** The values of a script that cannot write. */
export function evaluate(database: Database, script: string, words: Word[]): Promise<Buffer[]> {
  return ask(database.connection, database.door, scripted('EVAL_RO', database, script, words));
}

function lineOf(words: Word[]): string {
  return `${words.map(quoted).join(' ')}\n`;
}

function quoted(word: Word): string {
  const text = Buffer.from(typeof word === 'object' ? word : nameToBytes(String(word))).toString('latin1');
  return `"${text.replace(/[^ !#-[\]-~]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`)}"`;
}

function parseReply(line: string): Reply {
  const values = valuesIn(line).map((value) => Buffer.from(value, 'latin1'));
  return line.startsWith('ERROR,') ? new Error(String(values[1])) : values;
}

function valuesIn(line: string): string[] {
  // With every escaped quote and backslash spelled in hex, each quote that is left opens or closes a value.
  const plain = line.replace(/\\["\\]/g, (pair) => (pair[1] === '"' ? '\\x22' : '\\x5c'));
  return (plain.match(/"[^"]*"|[^,]+/g) ?? []).map((value) =>
    value[0] === '"' ? unescaped(value.slice(1, -1)) : value,
  );
}

function unescaped(text: string): string {
  if (!text.includes('\\')) return text;
  return text.replace(/\\(?:x(..)|(.))/g, (_, hex, letter) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPES[letter] ?? letter),
  );
}
