import { randomUUID } from 'node:crypto';
import { inBatches } from '../../../shared/lists.ts';
import { bytesOf } from '../common/items.ts';
import type { StoredItem } from '../driver.ts';
import { type Database, scripted, send, type Word } from './client.ts';
import { type Command, decoded } from './pieces.ts';
import type { KeyMeta } from './read.ts';

/**
 * A key is built under a spare name and then renamed, so its readers see the old value or the whole new one. What it
 * replaces is freed in the background. The spare key expires by itself if the undo is killed.
 */

const VERBS = /^(?:APPEND|RPUSH|SADD|HSET|HPEXPIREAT|ZADD|XADD|XGROUP|XCLAIM|XDEL|XSETID)$/;
const WORDS_A_SCRIPT = 2000;
const BYTES_A_SCRIPT = 1 << 20;
const SCRIPTS_A_REQUEST = 16;

/** Arguments: the spare key, whether that must exist, and commands, each preceded by its number of words. */
const BUILD = `if ARGV[3] == 'begun' and redis.call('EXISTS', ARGV[2]) == 0 then
  return redis.error_reply('the server evicted the key while it was being built')
end
local at = 4
while at <= #ARGV do
  redis.call(unpack(ARGV, at + 1, at + ARGV[at]))
  redis.call('PEXPIRE', ARGV[2], 600000)
  at = at + ARGV[at] + 1
end
return 1`;

/** Arguments: the spare key, the real key, its expiry, and for a small key its DUMP. */
const SWAP = `if ARGV[5] then redis.call('RESTORE', ARGV[2], 0, ARGV[5]) end
if redis.call('EXISTS', ARGV[2]) == 0 then return redis.error_reply('the server evicted the key while it was being built') end
redis.call('UNLINK', ARGV[3])
redis.call('RENAME', ARGV[2], ARGV[3])
if ARGV[4] == '0' then return redis.call('PERSIST', ARGV[3]) end
return redis.call('PEXPIREAT', ARGV[3], ARGV[4])`;

const REMOVE = "return redis.call('UNLINK', ARGV[2])";

/** Does all but the last step of writing a key, and returns that one. */
export async function prepare(database: Database, name: string, to?: StoredItem<KeyMeta>): Promise<Word[]> {
  if (!to) return scripted('EVAL', database, REMOVE, [name]);
  // Prefix the spare key with the real name, so that it matches the same ACL patterns.
  const spare = `${name}:unregret:${randomUUID()}`;
  const content = await bytesOf(to.content);
  if (to.meta.pieces) await build(database, spare, decoded(content));
  return scripted('EVAL', database, SWAP, [spare, name, String(to.meta.expires), ...(to.meta.pieces ? [] : [content])]);
}

async function build(database: Database, spare: string, commands: Command[]): Promise<void> {
  const scripts: Word[][] = [];
  let bytes = Number.POSITIVE_INFINITY;
  for (const [verb = '', ...rest] of commands) {
    if (!VERBS.test(verb)) throw new Error(`no key is built by ${verb}`);
    if (bytes >= BYTES_A_SCRIPT || (scripts.at(-1)?.length ?? 0) >= WORDS_A_SCRIPT) {
      scripts.push([spare, scripts.length > 0 ? 'begun' : '']);
      bytes = 0;
    }
    const words: (string | Buffer)[] = rest.map((word) => Buffer.from(word, 'latin1'));
    words.splice(verb === 'XGROUP' ? 1 : 0, 0, spare);
    scripts.at(-1)?.push(String(words.length + 1), verb, ...words);
    bytes += words.reduce((sum, word) => sum + word.length, 0);
  }
  const { connection, door } = database;
  for (const some of inBatches(scripts, SCRIPTS_A_REQUEST)) {
    const request = some.map((words) => scripted('EVAL', database, BUILD, words));
    const failure = (await send(connection, door, request)).find((reply) => reply instanceof Error);
    if (!failure) continue;
    await send(connection, door, [scripted('EVAL', database, REMOVE, [spare])]);
    throw failure;
  }
}
