import fs from 'node:fs';
import { nameFromBytes, nameToBytes } from '../../../../shared/format/names.ts';
import { errorCode, quietly } from '../../errors.ts';
import { forKernel, fromWindows, isAboveVolumes, toWindows, volumeOf } from './paths.ts';

/** `node:fs` and `node:fs/promises` for the client's paths. */

// biome-ignore lint/suspicious/noExplicitAny: these wrap functions of every shape.
type Operation = (...args: any[]) => any;
type Operations = Record<string, Operation | undefined>;

const ONE_PATH =
  'access appendFile chmod chown createReadStream createWriteStream exists lchown lstat lutimes mkdir mkdtemp open opendir readdir readFile readlink realpath rm rmdir stat statfs truncate unlink utimes watch writeFile';
const TWO_PATHS = 'copyFile cp link rename';
const GIVES_PATH = /^(?:mkdir|mkdtemp|readlink|realpath)/;
const DRIVE_LETTERS = [...'abcdefghijklmnopqrstuvwxyz'];
/** A virus scanner or an indexer holds a file for a moment after it is written. These are the pauses, in milliseconds. */
const RETRIES = [5, 20, 80, 200];

export function withOwnPaths(module: object): object {
  const real = module as Operations;
  const own: Operations = Object.create(module);
  const set = (name: string, value: unknown): unknown =>
    Object.defineProperty(own, name, { value, configurable: true });
  for (const [at, names] of [ONE_PATH, TWO_PATHS].entries()) {
    for (const name of names.split(' ').flatMap((one) => [one, `${one}Sync`]))
      if (real[name]) set(name, translated(name, real[name], at + 1));
  }
  if (module !== fs) return own;

  const realpath = translated('realpath', finalPath, 1);
  const aboveVolumes = (operation: Operation, answer: Operation): Operation => {
    return (path, ...rest) => (typeof path === 'string' && isAboveVolumes(path) ? answer : operation)(path, ...rest);
  };
  const realpathSync = aboveVolumes(realpath, (path, encoding) => (encoding === 'buffer' ? Buffer.from(path) : path));
  set('realpathSync', Object.assign(realpathSync, { native: realpathSync }));
  for (const name of ['existsSync', 'statSync', 'lstatSync', 'statfsSync']) {
    const ofRoot: Operation = (_, ...rest) => real[name]?.(process.execPath.slice(0, 3), ...rest);
    set(name, aboveVolumes(own[name] as Operation, ofRoot));
  }
  const drives: Operation = (path, options) =>
    path === '/' && !options ? DRIVE_LETTERS.filter((letter) => fs.existsSync(`${letter}:\\`)) : [];
  set('readdirSync', aboveVolumes(own.readdirSync as Operation, drives));
  set('symlinkSync', (target: string, path: string, type?: fs.symlink.Type) =>
    fs.symlinkSync(toWindows(target) ?? target, forKernel(path), type),
  );
  set('renameSync', translated('renameSync', replacing, 2));
  set('promises', withOwnPaths(fs.promises));
  return own;
}

function translated(name: string, operation: Operation, paths: number): Operation {
  const finish = (result: unknown): unknown => (GIVES_PATH.test(name) ? inText(result, ownResult) : result);
  return (...args) => {
    const natives = args.map((arg, at) => (at < paths ? inText(arg, forKernel) : arg));
    const fail = (error: Error): never => {
      // A message names the path as the rest of the output does.
      let at = 0;
      error.message = error.message.replace(/(?<= )'.*?'(?= ->|$)/gs, (quoted) =>
        typeof args[at] === 'string' && at < paths ? `'${args[at++]}'` : quoted,
      );
      throw error;
    };
    try {
      const result = operation(...natives);
      return result instanceof Promise ? result.then(finish, fail) : finish(result);
    } catch (error) {
      return fail(error as Error);
    }
  };
}

/** The target of a junction may end in a slash or not, by the program that made it. */
function ownResult(path: string): string {
  return fromWindows(path).replace(/(?<=^\/.+)\/$/s, '');
}

function inText(path: unknown, translate: (path: string) => string): unknown {
  if (Buffer.isBuffer(path)) return Buffer.from(nameToBytes(translate(nameFromBytes(path))));
  return typeof path === 'string' && path !== '' ? translate(path) : path;
}

/** Some disks, such as those in memory, cannot tell a file's final path. Node then follows the links itself. */
export function finalPath(path: string | Buffer, encoding?: 'buffer'): string | Buffer {
  let found: string | undefined;
  try {
    found = fs.realpathSync.native(path);
  } catch (error) {
    if (!['EISDIR', 'UNKNOWN'].includes(errorCode(error) ?? '')) throw error;
  }
  if (!found || !volumeOf(fromWindows(found))) found = fs.realpathSync(toWindows(String(path)) ?? path);
  return encoding ? Buffer.from(found) : found;
}

/** Windows refuses to rename over a link to a folder, and over a file that is read-only or open. */
function replacing(from: string, to: string): void {
  let mode: number | undefined;
  for (const pause of [...RETRIES, undefined]) {
    try {
      fs.renameSync(from, to);
      return;
    } catch (error) {
      if (pause === undefined || !['EPERM', 'EBUSY'].includes(errorCode(error) ?? '')) {
        if (mode !== undefined) fs.chmodSync(to, mode);
        throw error;
      }
      const stats = quietly(() => fs.lstatSync(to));
      if (stats?.isSymbolicLink()) fs.unlinkSync(to);
      else if (stats?.isFile() && stats.nlink === 1 && !(stats.mode & 0o200)) {
        fs.chmodSync(to, 0o666);
        mode = stats.mode;
      } else Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, pause);
    }
  }
}
