import { spawnSync } from 'node:child_process';
import { randomId } from '../../../shared/protocol/ids.ts';
import type { Caller } from '../../core/context.ts';
import type { Engine } from '../../core/protect/engine.ts';
import type { Env } from '../../system/doors/door.ts';
import { hashOf } from '../../system/primitives.ts';

/** The session for calls that no hook saw. Shared by the servers of one parent process, and by no later process. */
export function sessionOfParent(env: Env): string {
  const ps = spawnSync('ps', ['-o', 'pid=', '-o', 'lstart=', '-p', String(process.ppid)], {
    env: { PATH: env.PATH },
    encoding: 'utf8',
  });
  return `mcp-${ps.status === 0 ? hashOf(ps.stdout).slice(0, 12) : randomId(12)}`;
}

export interface CallGuardOptions {
  engine: Engine;
  caller: Caller;
  server: string;
  /** The fallback session, for calls that no hook saw. */
  session: string;
  warn(message: string): void;
}
