import { spawn } from 'node:child_process';
import type { Env } from '../../system/doors/door.ts';

/** Asks the user's browser to open a link. Where there is none, nothing happens, and the printed link remains. */
export function openInBrowser(link: string, env: Env): void {
  const usual = process.platform === 'darwin' ? 'open' : env.WSL_DISTRO_NAME ? 'wslview' : 'xdg-open';
  const child = spawn(env.BROWSER?.trim() || usual, [link], { env, detached: true, stdio: 'ignore' });
  child.on('error', () => {}).unref();
}
