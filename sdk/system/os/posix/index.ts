import { once } from 'node:events';
import fs from 'node:fs';
import path from 'node:path';
import type { System } from '../system.ts';

const MAC = process.platform === 'darwin';
const same = (text: string): string => text;

/** Linux and macOS. */
export const posix: System = {
  name: MAC ? 'darwin' : 'linux',
  get user() {
    return { uid: process.geteuid?.() ?? 0, gid: process.getegid?.() ?? 0 };
  },

  fromNative: same,
  toNative: same,
  portable: same,
  canLookAt: () => true,
  environment: (variables) => variables,
  settingsHome: (env) => env.HOME,
  variable: (env, name) => (Object.hasOwn(env, name) ? env[name] : undefined),
  findProgram: (name, env) =>
    (env.PATH ?? '')
      .split(':')
      .flatMap((folder) => (path.isAbsolute(folder) ? path.join(folder, name) : []))
      .find(fs.existsSync),
  opener: (env) => [MAC ? 'open' : env.WSL_DISTRO_NAME ? 'wslview' : 'xdg-open'],

  modeOf: (mode) => mode & 0o7777,
  makePrivate() {},
  // On macOS, libuv's `fsync` is `F_FULLFSYNC`, which also empties the drive's cache.
  syncFolder(folder) {
    const descriptor = fs.openSync(folder, 'r');
    try {
      fs.fsyncSync(descriptor);
    } finally {
      fs.closeSync(descriptor);
    }
  },

  async listen(server, file) {
    fs.rmSync(file, { force: true });
    await once(server.listen(file), 'listening');
    fs.chmodSync(file, 0o700);
  },
  addressOf: same,
  halfCloses: true,
};
