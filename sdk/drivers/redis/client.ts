import { redisClient } from '../../../shared/commands/redis.ts';
import { nameToBytes } from '../../../shared/format/names.ts';
import type { RedisConnection } from '../../../shared/protocol/targets/redis.ts';
import type { Door } from '../../doors/door.ts';
import { demandPassword, findPassword } from '../references.ts';

export type Word = string | Uint8Array;
/** A reply's values, with nested lists flattened, or what the server refused it with. */
export type Reply = Buffer[] | Error;

const ESCAPES: Record<string, string> = { n: '\n', r: '\r', t: '\t', a: '\x07', b: '\b' };

/** Sends commands through the call's own client, and gives a reply for each. The login travels on its input. */
export async function send(connection: RedisConnection, door: Door, commands: Word[][]): Promise<Reply[]> {
  const { user } = connection;
  const inherited = door.hops.length === 0 ? door.env.REDISCLI_AUTH : undefined;
  const password = (await (inherited ? findPassword : demandPassword)(connection, door)) ?? inherited;
  const login = password ? [['AUTH', ...(user ? [user] : []), password]] : [];
  const input = [...login, ...commands].map((words) => `${words.map(quoted).join(' ')}\n`).join('');
  const { stdout, stderr } = await door.run([...redisClient(connection), '--csv'], { input });
  const replies = stdout.toString('latin1').split('\n').slice(0, -1).map(parseReply);
  if (replies.length !== login.length + commands.length)
    throw new Error(stderr.trim().split('\n').at(-1) || 'the server did not answer');
  return replies.slice(login.length);
}

/** One command's values. */
export async function ask(connection: RedisConnection, door: Door, command: Word[]): Promise<Buffer[]> {
  const [reply = []] = await send(connection, door, [command]);
  if (reply instanceof Error) throw reply;
  return reply;
}

/** One of a server's numbered databases. */
export interface Database {
  connection: RedisConnection;
  door: Door;
  number: string;
}

/** Each script selects its database itself, so that it can never land in another. Its own arguments start at `ARGV[2]`. */
export function scripted(verb: 'EVAL' | 'EVAL_RO', { number }: Database, script: string, words: Word[]): Word[] {
  return [verb, `redis.call('SELECT', ARGV[1]) ${script}`, '0', number, ...words];
}

/** The values of a script that cannot write. */
export function evaluate(database: Database, script: string, words: Word[]): Promise<Buffer[]> {
  return ask(database.connection, database.door, scripted('EVAL_RO', database, script, words));
}

function quoted(word: Word): string {
  const text = Buffer.from(typeof word === 'string' ? nameToBytes(word) : word).toString('latin1');
  return `"${text.replace(/[^ !#-[\]-~]/g, (byte) => `\\x${byte.charCodeAt(0).toString(16).padStart(2, '0')}`)}"`;
}

function parseReply(line: string): Reply {
  // With every escaped quote and backslash spelled in hex, each quote that is left opens or closes a value.
  const plain = line.replace(/\\["\\]/g, (pair) => (pair[1] === '"' ? '\\x22' : '\\x5c'));
  const values = Array.from(plain.matchAll(/"([^"]*)"|[^,]+/g), ([bare, text = bare]) =>
    Buffer.from(unescaped(text), 'latin1'),
  );
  return line.startsWith('ERROR,') ? new Error(String(values[1])) : values;
}

function unescaped(text: string): string {
  return text.replace(/\\(?:x(..)|(.))/g, (_, hex, letter) =>
    hex ? String.fromCharCode(Number.parseInt(hex, 16)) : (ESCAPES[letter] ?? letter),
  );
}
