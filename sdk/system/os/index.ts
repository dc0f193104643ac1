import { posix } from './posix/index.ts';
import type { System } from './system.ts';
import { windows } from './windows/index.ts';

/** Every hook loads this file. The calls that need `koffi` at once are in `../disk/syscalls.ts`. */
export const system: System = process.platform === 'win32' ? windows : posix;
