import { nameFromBytes } from '../../../shared/format/names.ts';
import { collected, inBatches } from '../../../shared/lists.ts';
import { GapError } from '../../system/gap-error.ts';
import { contentOf } from '../common/items.ts';
import { pages } from '../common/pages.ts';
import type { Item } from '../driver.ts';
import { type Database, evaluate, withClient } from './client.ts';
import { encoded, readInPieces } from './pieces.ts';

export type KeyMeta = {
  type: string;
  /** Milliseconds since 1970, or 0 for never. */
  expires: number;
  /** Equal values may be dumped in another order or encoding, so they are compared by a digest of what they hold. */
  digest: string;
  /** The content is the commands that build the key, and not its `DUMP`. */
  pieces?: boolean;
};

const KEYS_A_REQUEST = 200;

const SCAN = "return redis.call('SCAN', ARGV[2], 'COUNT', 5000)";

/**
 * A script blocks the server while it runs. So this one skips a key of more than 2,000 elements or 1 MiB, and stops
 * once it has read that much in total. It first returns how many keys it processed. A stream's digest depends on how it
 * is read, so the choice ignores its memory usage, which fluctuates.
 */
const READ = `
local readers = { string = {'GET'}, list = {'LRANGE', 0, -1}, zset = {'ZRANGE', 0, -1, 'WITHSCORES'}, set = {'SMEMBERS'}, hash = {'HGETALL'} }
local counters = { string = 'STRLEN', list = 'LLEN', zset = 'ZCARD', set = 'SCARD', hash = 'HLEN' }
if ARGV[2] == 'pieces' then counters.stream = 'XLEN' end
local found, spent = {0}, 0
for at = 3, #ARGV do
  if spent > 1 then break end
  found[1] = at - 2
  local key = ARGV[at]
  local kind = redis.call('TYPE', key).ok
  local length = counters[kind] and redis.call(counters[kind], key) or 0
  local bytes = kind == 'string' and length or tonumber(redis.pcall('MEMORY', 'USAGE', key)) or 0
  local cost = math.max(kind == 'string' and 0 or length / 2000, readers[kind] and bytes / 1048576 or 0)
  local dump = kind ~= 'none' and cost <= 1 and redis.call('DUMP', key)
  if dump then
    local reader, parts, step = readers[kind], {}, kind == 'hash' and 2 or 1
    local values = reader and redis.call(reader[1], key, unpack(reader, 2)) or dump
    if kind == 'string' or not reader then values = {values} end
    for i = 1, #values, step do parts[#parts + 1] = redis.sha1hex(values[i]) .. redis.sha1hex(values[i + step - 1]) end
    if kind == 'set' or kind == 'hash' then table.sort(parts) end
    found[#found + 1] = {key, kind, redis.call('PEXPIRETIME', key), redis.sha1hex(table.concat(parts)), dump}
    spent = spent + cost
  elseif cost > 1 then
    found[#found + 1] = {key, kind, redis.call('PEXPIRETIME', key), '', length .. ' ' .. bytes}
  end
end
return found`;
type Found = [name: Buffer, type: Buffer, expires: Buffer, digest: Buffer, dump: Buffer];
const FIELDS = 5;

export async function allKeys(database: Database): Promise<string[]> {
  const fetch = (cursor = '0'): Promise<Buffer[]> => evaluate(database, SCAN, [cursor]);
  const all = await collected(pages(fetch, ([cursor]) => (String(cursor) === '0' ? undefined : String(cursor))));
  return all.flatMap(([, ...names]) => names.map((name) => nameFromBytes(name)));
}

/** Yields the keys that exist among these, each under its bare name. */
export async function* readKeys(
  database: Database,
  names: string[],
  streamsInPieces: boolean,
): AsyncIterable<Item<KeyMeta>> {
  for (let at = 0; at < names.length; ) {
    const batch = names.slice(at, at + KEYS_A_REQUEST);
    const [done, ...values] = await evaluate(database, READ, [streamsInPieces ? 'pieces' : '', ...batch]);
    at += Number(String(done));
    for (const [name, type, expires, digest, dump] of inBatches(values, FIELDS) as Found[]) {
      const key = nameFromBytes(name);
      const meta = { type: String(type), expires: Math.max(Number(String(expires)), 0), digest: String(digest) };
      const [length = 0, bytes = 0] = meta.digest ? [] : String(dump).split(' ').map(Number);
      const large = meta.digest
        ? undefined
        : await withClient(database, (evaluate) => readInPieces({ evaluate, name: key, length, bytes }, meta.type));
      if (!large) yield { key, meta, content: contentOf(dump) };
      else if (large.commands.length > 0) {
        const lines = large.commands.map(encoded);
        const size = lines.reduce((sum, line) => sum + line.length, 0);
        function* open(): Iterable<Buffer> {
          yield* lines;
          if (large?.torn) throw new GapError('unstable', 'it changed while it was being read');
        }
        yield { key, meta: { ...meta, digest: large.digest, pieces: true }, content: { open, size } };
      }
    }
  }
}
