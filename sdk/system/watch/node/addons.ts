import { constants } from 'node:fs';
import { fileURLToPath } from 'node:url';
import type { Channel } from './channel.ts';
import { nameOf } from './disk.ts';
import type { Files } from './files.ts';
import { hook, type Members, whenLoaded } from './hooks.ts';

/** sqlite3's flag `OPEN_READONLY`. */
const READ_ONLY = 1;

/** Native code writes files unseen. SQLite's libraries are hooked where they open one, and any other is noted. */
export function watchNativeCode(channel: Channel, files: Files): void {
  function opening(given: unknown, readOnly: unknown): void {
    const name = given instanceof URL ? given.href : nameOf(given);
    const uri = name.startsWith('file:') ? new URL(name.replace(/^file:(?!\/)/, 'file:///./')) : undefined;
    if (readOnly || /^(?:ro|memory)$/.test(uri?.searchParams.get('mode') ?? '')) return;
    const file = uri ? fileURLToPath(uri).slice(name.startsWith('file:/') ? 0 : 1) : name;
    if (file !== '' && file !== ':memory:') files.open(file, constants.O_RDWR | constants.O_CREAT);
  }

  whenLoaded('sqlite', (sqlite) => {
    hook(sqlite, 'DatabaseSync', { before: ([file, options]) => opening(file, Object(options).readOnly) });
    hook(sqlite, 'backup', { before: ([, file]) => opening(file, false) });
  });
  whenLoaded('wasi', () => channel.note({ native: true }));

  hook(process, 'dlopen', {
    after(_, [module]) {
      const addon = (module as { exports: Members }).exports;
      if (!addon.Database || !addon.Statement || !addon.Backup) channel.note({ native: true });
      // Only better-sqlite3 has this function.
      else if (addon.setErrorConstructor) hook(addon, 'Database', { before: (args) => opening(args[0], args[3]) });
      else hook(addon, 'Database', { before: ([file, mode]) => opening(file, Number(mode) & READ_ONLY) });
    },
  });
}
