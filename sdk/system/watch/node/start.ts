import path from 'node:path';
import { quietly } from '../../errors.ts';
import { watchNativeCode } from './addons.ts';
import { Channel } from './channel.ts';
import { watchChildren } from './children.ts';
import { real } from './disk.ts';
import type { Variables } from './environment.ts';
import { Files, watchFiles } from './files.ts';
import { safely } from './hooks.ts';
import { watchSockets } from './sockets.ts';

/** Sets all the hooks. `watch` has the watch's variables, and `env` is this thread's environment. */
export function start(folder: string, watch: Variables, env: Variables): void {
  const [, script] = process.argv;
  if (script !== undefined && isOwnCommand(script)) {
    // unregret saves what it changes by itself, and may be the very server that a probe would wait for.
    delete env.UNREGRET_WATCH;
    return;
  }

  const channel = new Channel(folder);
  const files = new Files(channel);
  const byKernel = Boolean(watch.UNREGRET_WATCH_KERNEL);
  watchFiles(files, byKernel);
  watchChildren(channel, watch, env);
  watchSockets(channel, { byKernel, env });
  // Connecting gives the event loop one more turn. From within `beforeExit`, that would repeat the event.
  process.on('newListener' as string, (event) => event === 'beforeExit' && safely(() => channel.open()));
  if (byKernel) return;

  watchNativeCode(channel, files);
  const isWorker = 'disabled' in process.abort;
  if (!isWorker) channel.note({ probed: [process.argv0, script ?? []].flat().map((name) => path.basename(name)) });
}

function isOwnCommand(script: string): boolean {
  return /(?:cli\.js|unregret)$/.test(script) && quietly(() => real(script)) === path.join(__dirname, '../cli.js');
}
