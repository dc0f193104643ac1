import { localShell } from './exec.ts';
import { LightGuard } from './guard.ts';
import type { Guard, GuardOptions } from './types.ts';

export { localShell, type ShellOptions } from './exec.ts';
export { Stopped } from './stopped.ts';
export type * from './types.ts';

/**
 * A guard that has the service plan each call, and runs the plan's commands through `exec`.
 *
 * @example
 * const guard = createGuard({ url: process.env.UNREGRET_URL, token: process.env.UNREGRET_TOKEN });
 * await guard.run('rm -r uploads');
 * await guard.undo();
 */
export function createGuard(options: GuardOptions = {}): Guard {
  const env = options.env ?? globalThis.process?.env ?? {};
  const { url = env.UNREGRET_URL, token = env.UNREGRET_TOKEN, key = env.UNREGRET_KEY || undefined } = options;
  return new LightGuard({ ...options, url, token, key, exec: options.exec ?? localShell({ env }) });
}
