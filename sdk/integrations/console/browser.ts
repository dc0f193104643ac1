import { spawn } from 'node:child_process';
import type { Env } from '../../system/doors/door.ts';
import { system } from '../../system/os/index.ts';

/** Asks the user's browser to open a link. Where there is none, nothing happens, and the printed link remains. */
export function openInBrowser(link: string, env: Env): void {
  const [program = '', ...args] = env.BROWSER?.trim() ? [env.BROWSER.trim()] : system.opener(env);
  const child = spawn(program, [...args, link], { env, detached: true, stdio: 'ignore' });
  child.on('error', () => {}).unref();
}
