import path from 'node:path';
import { quietly } from '../../errors.ts';
import { watchNativeCode } from './addons.ts';
import { Channel } from './channel.ts';
import { watchChildren } from './children.ts';
import { real } from './disk.ts';
import { takeVariables } from './environment.ts';
import { Files, watchFiles } from './files.ts';
import { safely } from './hooks.ts';
import { watchSockets } from './sockets.ts';

/**
 * The probe for Node. `NODE_OPTIONS` loads it into each process and worker of a watched call, before the program.
 * docs/internals/watch.md has the messages that it sends.
 */

const OLDEST_NODE = 18;

function start(): void {
  delete require.cache[__filename];
  const watch = takeVariables(process.env);
  const { node, bun, deno } = process.versions;
  // A runtime that is not probed leaves no note, so the watch knows what it has missed.
  if (
    !watch.UNREGRET_WATCH ||
    bun ||
    deno ||
    Reflect.has(process, 'permission') ||
    Number.parseInt(node, 10) < OLDEST_NODE
  )
    return;
  const [, script] = process.argv;
  if (script !== undefined && isOwnCommand(script)) {
    // unregret saves what it changes by itself, and may be the very server that a probe would wait for.
    delete process.env.UNREGRET_WATCH;
    return;
  }

  const channel = new Channel(watch.UNREGRET_WATCH);
  const files = new Files(channel);
  const byKernel = Boolean(watch.UNREGRET_WATCH_KERNEL);
  watchFiles(files, byKernel);
  watchChildren(channel, watch, process.env);
  watchSockets(channel, { byKernel, env: process.env });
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

safely(start);
