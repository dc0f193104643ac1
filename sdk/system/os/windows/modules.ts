import type childProcess from 'node:child_process';
import type os from 'node:os';
import nodePath from 'node:path';
import type url from 'node:url';
import { withOwnPaths } from './files.ts';
import { fromWindows, toWindows } from './paths.ts';
import { nativeStart } from './programs.ts';
import { NodeDatabase } from './sqlite.ts';

/**
 * The modules that take or give paths, as the client gets them on Windows. `scripts/windows-modules.mjs` puts each export
 * here in front of its module, for every source file outside `sdk/system/os/`.
 */

export const fs = withOwnPaths;

export function path(): object {
  const { posix, win32 } = nodePath;
  const resolve = (...paths: string[]): string =>
    paths.reduce(
      (folder, next) => posix.resolve(fromWindows(/^(?:\/|\\\\)/.test(next) ? next : `${folder}/${next}`)),
      fromWindows(win32.resolve()),
    );
  return {
    ...posix,
    delimiter: win32.delimiter,
    resolve,
    relative: (from: string, to: string) => posix.relative(resolve(from), resolve(to)),
    join: (first = '', ...rest: string[]) => posix.join(fromWindows(first), ...rest),
    isAbsolute: (text: string) => fromWindows(text).startsWith('/'),
    dirname: (text: string) => posix.dirname(fromWindows(text)),
    basename: (text: string, suffix?: string) => posix.basename(fromWindows(text), suffix),
  };
}

export function child_process(real: typeof childProcess): object {
  const starting =
    (start: (...args: never[]) => unknown) =>
    (program: string, args: readonly string[], options: childProcess.SpawnOptions = {}, ...rest: unknown[]) =>
      Reflect.apply(start, real, [...nativeStart(program, args, options), ...rest]);
  return {
    ...real,
    spawn: starting(real.spawn),
    spawnSync: starting(real.spawnSync),
    execFile: starting(real.execFile),
  };
}

function nodeOs(real: typeof os): object {
  return { ...real, tmpdir: () => fromWindows(real.tmpdir()) };
}

function nodeUrl(real: typeof url): object {
  return {
    ...real,
    fileURLToPath: (address: string | URL) => fromWindows(real.fileURLToPath(address)),
    pathToFileURL: (file: string) => real.pathToFileURL(toWindows(file) ?? file),
  };
}

export { NodeDatabase, nodeOs as os, nodeUrl as url };
