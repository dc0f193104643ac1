import fs from 'node:fs';
import { quietly } from '../../errors.ts';
import type { System } from '../system.ts';
import { restrictToUser } from './access.ts';
import { finalPath } from './files.ts';
import { forKernel, fromWindows, isAboveVolumes, portable, toWindows } from './paths.ts';
import { listenOnPipe, pipeOf } from './pipes.ts';
import { ownEnvironment, programPath, variable } from './programs.ts';

const { S_IFMT, S_IFREG } = fs.constants;
const SERVER = /^\/unc\/[^/]+/;

export const windows: System = {
  name: 'win32',
  user: { uid: 0, gid: 0 },

  fromNative: fromWindows,
  // Git Bash, PowerShell and Windows' own calls all take this slash.
  toNative: (path) => toWindows(path)?.replaceAll('\\', '/') ?? path,
  portable,
  // To look at a share is to log in to its server, so a call must not be able to choose one.
  canLookAt(path, cwd) {
    const own = fromWindows(path);
    const [server] = SERVER.exec(own) ?? [];
    if (server === undefined) return isAboveVolumes(own) || toWindows(own) !== undefined;
    const real = quietly(() => fromWindows(String(finalPath(forKernel(cwd))))) ?? cwd;
    return server === SERVER.exec(real)?.[0];
  },
  environment: ownEnvironment,
  settingsHome: (env) => fromWindows(variable(env, 'USERPROFILE') ?? '') || env.HOME,
  variable,
  findProgram(name, env) {
    const found = programPath(name, env);
    return found && fromWindows(found);
  },
  opener: () => ['rundll32', 'url.dll,FileProtocolHandler'],

  modeOf: (mode) => ((mode & S_IFMT) === S_IFREG ? 0o444 : 0o555) | (mode & 0o200),
  makePrivate(path) {
    // FAT and exFAT have no access lists.
    quietly(() => restrictToUser(forKernel(path), { inherited: true }));
  },
  syncFolder(folder) {
    // Only NTFS and ReFS flush a folder, and only for a user who may write to it.
    const descriptor = quietly(() => fs.openSync(forKernel(folder), 'r+'));
    if (descriptor === undefined) return;
    quietly(() => fs.fsyncSync(descriptor));
    fs.closeSync(descriptor);
  },

  listen: listenOnPipe,
  addressOf: pipeOf,
  halfCloses: false,
};
