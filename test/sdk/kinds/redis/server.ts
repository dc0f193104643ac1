import { spawn } from 'node:child_process';
import { expect, onTestFinished } from 'vitest';
import { needs } from '../../../support/programs.ts';
import { freePort } from '../../../support/server-program.ts';
import type { World } from '../../../support/world.ts';

export const server = needs('redis-server', 'apt-get install redis-server');
export const R = 'redis-cli -p $REDIS_PORT';

export async function startRedis(here: World) {
  here.env.REDIS_PORT = String(await freePort());
  const child = spawn(
    server as string,
    ['--bind', '127.0.0.1', '--port', here.env.REDIS_PORT, '--save', '', '--enable-debug-command', 'local'],
    {
      cwd: here.root,
      stdio: 'ignore',
    },
  );
  onTestFinished(() => void child.kill('SIGKILL'));
  await expect.poll(() => here.try(`${R} ping`).stdout, { timeout: 60_000 }).toBe('PONG\n');
  here.sh(String.raw`${R} <<'END'
    SET "bin\xff,\"\\ /x" "\x00\r\n\\\"," PXAT 4102444800000
    RPUSH list b a ""
    XADD stream 1-1 f v
    EVAL "for i = 1, 600 do redis.call('HSET', 'hash', 'f' .. i, i) redis.call('SADD', 'set', 'm' .. i) end" 0
    SELECT 10
    ZADD scores 1.5 m
END`);
}
