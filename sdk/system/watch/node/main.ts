import { takeVariables } from './environment.ts';

/**
 * The probe for Node. `NODE_OPTIONS` loads it into each process and worker of a watched call, before the program. A
 * runtime that it does not support leaves no note, so the watch knows what it has missed.
 */

const OLDEST_NODE = 18;

try {
  const { node, bun, deno } = process.versions;
  // Deno would ask for permission to read the environment.
  const watch = bun || deno ? {} : takeVariables(process.env);
  if (watch.UNREGRET_WATCH && Number.parseInt(node, 10) >= OLDEST_NODE && !Reflect.has(process, 'permission')) {
    // Loaded only now, since its modules take hold of Node's own functions.
    (require('./start.ts') as typeof import('./start.ts')).start(watch.UNREGRET_WATCH, watch, process.env);
  }
  delete require.cache[__filename];
} catch {}
