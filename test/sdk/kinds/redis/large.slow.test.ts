import { describe, expect, it } from 'vitest';
import { redis } from '../../../../sdk/kinds/redis/index.ts';
import { openDoor } from '../../../../sdk/system/doors/open.ts';
import { collected } from '../../../../shared/lists.ts';
import { world } from '../../../support/world.ts';
import { R, server, startRedis } from './server.ts';

const FILL = String.raw`${R} <<'END'
  EVAL "for i = 1, 9000 do local m = 'm\xff\"' .. i redis.call('SADD', 'big:set', m) redis.call('HSET', 'big:hash', m, i) redis.call('RPUSH', 'big:list', i % 7 == 0 and '' or m) redis.call('ZADD', 'big:zset', i % 50 / 7, m) redis.call('XADD', 'big:stream', i .. '-1', 'f', m) end" 0
  ZADD big:zset inf top -inf bottom
  PEXPIREAT big:set 4102444800000
  SETRANGE big:string 3000000 "\xff\x00end"
  XGROUP CREATE big:stream readers 0
  XREADGROUP GROUP readers ada COUNT 5 STREAMS big:stream >
  XDEL big:stream 2-1
  CONFIG RESETSTAT
END`;
const STATE = `${R} debug digest; ${R} xpending big:stream readers; ${R} xinfo groups big:stream; ${R} pexpiretime big:set`;

describe.skipIf(!server)('large keys in Redis', () => {
  it('are read and restored in pieces, and appear all at once', async () => {
    const here = world();
    await startRedis(here);
    here.sh(`${R} flushall; ${FILL}`);
    const before = here.sh(STATE);
    expect(await here.call(`${R} flushdb`)).toMatchObject({ coverage: 'full' });
    expect((await here.guard.undo()).items.map(({ status }) => status)).toEqual(Array(6).fill('exact'));
    const used = here.sh(`${R} info commandstats`);
    expect(used).not.toMatch(/cmdstat_(dump|restore|smembers|hgetall|get|del):/);
    expect(used).toContain('cmdstat_rename:calls=6,');
    expect(here.sh(STATE)).toBe(before);
  });

  it('have the digest that one script gives, which is what earlier backups hold', async () => {
    const here = world();
    await startRedis(here);
    here.sh(`${R} flushall; ${FILL}`);
    const target = { connection: { client: 'redis-cli' as const, port: here.env.REDIS_PORT } };
    const items = await collected(redis.read(target, openDoor({ env: here.env, cwd: here.cwd })));
    const whole = (read: string, step = 1, sorts = false) =>
      `local v, p = ${read}, {} for i = 1, #v, ${step} do p[#p + 1] = redis.sha1hex(v[i]) .. redis.sha1hex(v[i + ${step} - 1]) end ${sorts ? 'table.sort(p)' : ''} return redis.sha1hex(table.concat(p))`;
    const scripts = [
      whole("redis.call('HGETALL', 'big:hash')", 2, true),
      whole("redis.call('LRANGE', 'big:list', 0, -1)"),
      whole("redis.call('SMEMBERS', 'big:set')", 1, true),
      whole("{redis.call('DUMP', 'big:stream')}"),
      whole("{redis.call('GET', 'big:string')}"),
      whole("redis.call('ZRANGE', 'big:zset', 0, -1, 'WITHSCORES')"),
    ];
    expect(items.map(({ meta }) => meta.digest)).toEqual(
      scripts.map((script) => here.sh(`${R} eval "${script}" 0`).trim()),
    );
  });
});
