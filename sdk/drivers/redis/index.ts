import { nameFromBytes } from '../../../shared/format/names.ts';
import { collected, inBatches } from '../../../shared/lists.ts';
import { type RedisConnection, RedisTarget } from '../../../shared/protocol/targets/redis.ts';
import { messageOf } from '../../account/disk.ts';
import type { Door } from '../../doors/door.ts';
import type { Change, Driver, Outcome } from '../driver.ts';
import { admitHost } from '../hosts.ts';
import { ascending, bytesOf, contentOf } from '../items.ts';
import { pages } from '../pages.ts';
import { ask, send, type Word } from './client.ts';

const KEYS_A_REQUEST = 200;

/** Each script selects its database itself, so that a command can never land in another one. */
const SELECT = "redis.call('SELECT', ARGV[1]) ";
const SCAN = `${SELECT}return redis.call('SCAN', ARGV[2], 'COUNT', 5000)`;
const WRITE = `${SELECT}return redis.call(unpack(ARGV, 2))`;
/** Equal values may be dumped in another order or encoding, so they are compared by a digest of what they hold. */
const READ = `${SELECT}
local readers = { string = {'GET'}, list = {'LRANGE', 0, -1}, zset = {'ZRANGE', 0, -1, 'WITHSCORES'}, set = {'SMEMBERS'}, hash = {'HGETALL'} }
local found = {}
for at = 2, #ARGV do
  local key = ARGV[at]
  local type, dump = redis.call('TYPE', key).ok, redis.call('DUMP', key)
  if dump then
    local reader, parts, step = readers[type], {}, type == 'hash' and 2 or 1
    local values = reader and redis.call(reader[1], key, unpack(reader, 2)) or dump
    if type == 'string' or not reader then values = {values} end
    for i = 1, #values, step do parts[#parts + 1] = redis.sha1hex(values[i]) .. redis.sha1hex(values[i + step - 1]) end
    if type == 'set' or type == 'hash' then table.sort(parts) end
    found[#found + 1] = {key, type, redis.call('PEXPIRETIME', key), redis.sha1hex(table.concat(parts)), dump}
  end
end
return found`;
type Found = [name: Buffer, type: Buffer, expires: Buffer, digest: Buffer, dump: Buffer];
const FIELDS = 5;

interface KeyMeta {
  type: string;
  /** Milliseconds since 1970, or 0 for never. */
  expires: number;
  digest: string;
}

/** Keys by server, database number and name. An item's content is the key's `DUMP`. */
export const redis: Driver<unknown, RedisTarget, KeyMeta> = {
  kind: 'redis',
  ordered: true,
  same: (a, b) => JSON.stringify(a.meta) === JSON.stringify(b.meta),

  async resolve(given, _door, limits) {
    const target = RedisTarget.parse(given);
    admitHost(target.connection.host ?? 'localhost', limits);
    return target;
  },

  async *read({ connection, databases }, door) {
    const wanted = databases ?? (await usedDatabases(connection, door));
    for (const [database, named] of Object.entries(wanted).sort(([a], [b]) => ascending(a, b))) {
      const names = [...new Set(named === true ? await allKeys(connection, door, database) : named)].sort();
      for (const batch of inBatches(names, KEYS_A_REQUEST)) {
        const values = await ask(connection, door, ['EVAL_RO', READ, '0', database, ...batch]);
        for (const [name, type, expires, digest, dump] of inBatches(values, FIELDS) as Found[]) {
          const meta = { type: String(type), expires: Math.max(Number(String(expires)), 0), digest: String(digest) };
          yield {
            key: `${placeOf(connection)}${database}/${nameFromBytes(name)}`,
            meta,
            content: contentOf(dump),
          };
        }
      }
    }
  },

  async *apply(changes, door, { scope }) {
    const batch: Change<KeyMeta>[] = [];
    for await (const change of changes) {
      const { key, to } = change;
      if (to?.meta.expires && to.meta.expires <= Date.now())
        yield { key, status: 'kept', detail: 'it would have expired by now' };
      else if (batch.push(change) === KEYS_A_REQUEST) yield* write(scope.connection, door, batch.splice(0));
    }
    yield* write(scope.connection, door, batch);
  },

  narrow({ connection }, keys) {
    const databases: Record<string, string[]> = {};
    for (const key of keys) {
      const [database, name] = split(connection, key);
      databases[database] ??= [];
      databases[database].push(name);
    }
    return { connection, databases };
  },

  mayCause: ({ onlyRemoves }, _key, event) => !onlyRemoves || event === 'removed',

  covers({ connection, databases }, key) {
    const [database, name] = split(connection, key);
    const named = databases ? databases[database] : true;
    return key.startsWith(placeOf(connection)) && (named === true || named?.includes(name) === true);
  },
};

function placeOf({ host = '127.0.0.1', port = '6379', socket }: RedisConnection): string {
  return `redis://${socket === undefined ? `${host}:${port}` : encodeURIComponent(socket)}/`;
}

function split(connection: RedisConnection, key: string): [database: string, name: string] {
  const start = placeOf(connection).length;
  const slash = key.indexOf('/', start);
  return [key.slice(start, slash), key.slice(slash + 1)];
}

async function usedDatabases(connection: RedisConnection, door: Door): Promise<Record<string, true>> {
  // The client prints the answer to a plain INFO raw.
  const info = String(await ask(connection, door, ['EVAL_RO', "return redis.call('INFO', 'keyspace')", '0']));
  return Object.fromEntries(Array.from(info.matchAll(/^db(\d+):/gm), ([, number]) => [number, true]));
}

async function allKeys(connection: RedisConnection, door: Door, database: string): Promise<string[]> {
  const fetch = (cursor = '0'): Promise<Buffer[]> => ask(connection, door, ['EVAL_RO', SCAN, '0', database, cursor]);
  const all = await collected(pages(fetch, ([cursor]) => (String(cursor) === '0' ? undefined : String(cursor))));
  return all.flatMap(([, ...names]) => names.map((name) => nameFromBytes(name)));
}

async function* write(connection: RedisConnection, door: Door, batch: Change<KeyMeta>[]): AsyncIterable<Outcome> {
  const commands = new Map<string, Word[]>();
  for (const { key, to } of batch) {
    const [database, name] = split(connection, key);
    try {
      const command = to
        ? ['RESTORE', name, String(to.meta.expires), await bytesOf(to.content), 'REPLACE', 'ABSTTL']
        : ['DEL', name];
      commands.set(key, ['EVAL', WRITE, '0', database, ...command]);
    } catch (error) {
      yield { key, status: 'failed', detail: messageOf(error) };
    }
  }
  const replies = commands.size > 0 ? await send(connection, door, [...commands.values()]) : [];
  for (const [at, key] of [...commands.keys()].entries()) {
    const reply = replies[at];
    yield reply instanceof Error ? { key, status: 'failed', detail: reply.message } : { key, status: 'applied' };
  }
}
