import { type RedisConnection, RedisTarget } from '../../../shared/kinds/redis/target.ts';
import { grouped } from '../../../shared/lists.ts';
import type { Door } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import { admitHost } from '../common/hosts.ts';
import { ascending } from '../common/items.ts';
import type { Change, Driver, Outcome } from '../driver.ts';
import { ask, send, type Word } from './client.ts';
import { allKeys, type KeyMeta, readKeys } from './read.ts';
import { prepare } from './write.ts';

const KEYS_A_REQUEST = 200;

interface RedisScope extends RedisTarget {
  /** Absent where large streams were saved as their `DUMP`, which only another `DUMP` can be compared with. */
  streamsInPieces?: boolean;
}

/** Keys by server, database number and name. An item's content is the key's `DUMP`, or the commands that build it. */
export const redis: Driver<unknown, RedisScope, KeyMeta> = {
  kind: 'redis',
  ordered: true,
  same: ({ meta: a }, { meta: b }) => a.type === b.type && a.expires === b.expires && a.digest === b.digest,

  async resolve(given, _door, limits) {
    const target = RedisTarget.parse(given);
    admitHost(target.connection.host ?? 'localhost', limits);
    return { ...target, streamsInPieces: true };
  },

  async *read({ connection, databases, streamsInPieces = false }, door) {
    const wanted = databases ?? (await usedDatabases(connection, door));
    for (const [number, named] of Object.entries(wanted).sort(([a], [b]) => ascending(a, b))) {
      const database = { connection, door, number };
      const names = [...new Set(named === true ? await allKeys(database) : named)].sort();
      for await (const item of readKeys(database, names, streamsInPieces)) {
        yield { ...item, key: `${placeOf(connection)}${number}/${item.key}` };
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

  narrow({ connection, streamsInPieces }, keys) {
    const groups = grouped(keys, (key) => split(connection, key)[0]);
    const named = Array.from(groups, ([number, own]) => [number, own.map((key) => split(connection, key)[1])]);
    return { connection, databases: Object.fromEntries(named), streamsInPieces };
  },

  fold: {
    store: ({ connection, streamsInPieces }) => JSON.stringify([connection, streamsInPieces]),
    join: ([{ scope }]) => ({ ...scope, databases: undefined }),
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

async function* write(connection: RedisConnection, door: Door, batch: Change<KeyMeta>[]): AsyncIterable<Outcome> {
  const commands = new Map<string, Word[]>();
  for (const { key, to } of batch) {
    const [number, name] = split(connection, key);
    try {
      commands.set(key, await prepare({ connection, door, number }, name, to));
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
