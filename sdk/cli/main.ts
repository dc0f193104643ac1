#!/usr/bin/env node
import { realpathSync } from 'node:fs';
import { system } from '../system/os/index.ts';
import type { Self } from '../system/processes.ts';
import { announce } from '../system/watch/sender.ts';
import { hook } from './hook.ts';

/** The entry point, and the only place where the command reads its process. A hook skips everything else. */

const args = process.argv.slice(2);
const self: Self = [system.fromNative(process.execPath), realpathSync(process.argv[1] as string)];
const invocation = { self, env: system.environment(process.env), cwd: currentFolder() };

announce(invocation.env);

// Ignore a closed pipe, as when `head` exits early.
process.stdout.on('error', () => {});

const status =
  args[0] === 'hook' && args[1] !== undefined && !args[1].startsWith('-')
    ? await hook(args[1], invocation)
    : await command();

// Exit explicitly: an unfinished upload has been handed to the resident process, and must not keep this one alive.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((done) => stream.write('', done))));
process.exit(status);

async function command(): Promise<number> {
  // On a machine with much memory, V8 lets a heap grow to four times what is live before it collects.
  (await import('node:v8')).setFlagsFromString('--heap-growing-percent=40');
  return (await import('./dispatch.ts')).dispatch(args, invocation);
}

/** Tolerates a deleted working directory, which may be the very folder that the person wants back. */
function currentFolder(): string {
  try {
    return system.fromNative(process.cwd());
  } catch {
    return process.env.PWD?.startsWith('/') ? process.env.PWD : '/';
  }
}
