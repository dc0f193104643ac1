import type { SpawnOptions } from 'node:child_process';
import fs from 'node:fs';
import { win32 } from 'node:path';
import type { Env } from '../../doors/door.ts';
import { call } from './kernel.ts';
import { forKernel, fromWindows, toWindows, volumeOf } from './paths.ts';

/** The variables that hold one path, and that the client reads or sets. */
const PATH_VARIABLE =
  /^(?:HOME|PWD|TMPDIR|XDG_\w+_(?:HOME|DIR)|\w+_PROJECT_DIR|UNREGRET_(?:HOME|SYSTEM_ROOT)|GIT_(?:DIR|WORK_TREE|INDEX_FILE|OBJECT_DIRECTORY))$/;
/** The programs of Git for Windows, below its top folder. Those in `bin` first set up a `PATH` with the others. */
const GIT_FOLDERS = ['bin', 'usr\\bin'];
/** Windows has other programs with these names: its `bash` starts WSL. */
const ONLY_FROM_GIT = /^(?:bash|sh|find|sort|timeout)$/;
const ENDINGS = ['.exe', '.com', '.cmd', '.bat'];

export function variable(env: Env, name: string): string | undefined {
  const wanted = name.toUpperCase();
  return env[Object.keys(env).findLast((key) => key.toUpperCase() === wanted && env[key] !== undefined) ?? ''];
}

export function ownEnvironment(variables: Env): Env {
  const own = Object.entries(variables).filter(([name]) => !/^(?:path|home)$/i.test(name));
  const all = { ...Object.fromEntries(own), PATH: variable(variables, 'PATH') };
  const home = variable(variables, 'HOME') || variable(variables, 'USERPROFILE');
  return withPaths({ ...all, HOME: home }, fromWindows);
}

function nativeEnvironment(env: Env): Env {
  return withPaths(env, (path) => toWindows(path) ?? path);
}

function withPaths(env: Env, translate: (path: string) => string): Env {
  const entries = Object.entries(env);
  return Object.fromEntries(
    entries.map(([name, value]) => [name, value && PATH_VARIABLE.test(name) ? translate(value) : value]),
  );
}

/** The native path of a program. Never one in the working folder, where Windows itself would look first. */
export function programPath(name: string, env: Env): string | undefined {
  const files = (win32.extname(name) ? ['', ...ENDINGS] : ENDINGS).map((ending) => name + ending);
  const firstIn = (folders: string[], names = files): string | undefined =>
    folders.flatMap((folder) => names.map((file) => win32.join(folder, file))).find(fs.existsSync);
  const listed = (variable(env, 'PATH') ?? '').split(';').map((folder) => folder.replaceAll('"', ''));
  const folders = listed.filter((folder) => volumeOf(fromWindows(folder)) !== undefined);
  const found = ONLY_FROM_GIT.test(name) ? undefined : firstIn(folders);
  if (found) return found;
  const known = [variable(env, 'CLAUDE_CODE_GIT_BASH_PATH'), firstIn(folders, ['git.exe'])];
  const tops = known.flatMap((file) => (file ? ['..\\..', '..\\..\\..'].map((up) => win32.join(file, up)) : []));
  const top = tops.find((folder) => fs.existsSync(win32.join(folder, 'usr\\bin\\sh.exe')));
  return top && firstIn(GIT_FOLDERS.map((folder) => win32.join(top, folder)));
}

/** The arguments for Node's own `spawn`. */
export function nativeStart(
  program: string,
  args: readonly string[],
  given: SpawnOptions,
): [string, string[], SpawnOptions] {
  const { cwd, env, stdio = 'pipe' } = given;
  // A detached program has no console, so each that it starts would open a window.
  const detached = given.detached && stdio === 'ignore';
  const isInteractive = stdio === 'inherit' || typeof stdio[0] === 'number';
  const options: SpawnOptions = {
    ...given,
    cwd: typeof cwd === 'string' ? (toWindows(cwd) ?? process.execPath.slice(0, 3)) : cwd,
    env: env && nativeEnvironment(env),
    detached,
    windowsHide: !detached && !isInteractive,
  };
  const found = /[\\/]/.test(program) ? toWindows(program) : programPath(program, env ?? {});
  const [file, words] = [found ?? forKernel(`/${program}`), args.map(nativeArgument)];
  if (!/\.(?:cmd|bat)$/i.test(file)) return [file, words, options];

  // Only cmd starts a batch file, such as `npm`. Inside quotes it still acts on these characters.
  if ([file, ...words].some((word) => /["%\r\n]/.test(word)))
    throw new Error(`${program} is a batch file, which cannot be given a quote, a percent sign or a line break`);
  const line = [file, ...words].map((word) => `"${word.replace(/\\+$/, '$&$&')}"`).join(' ');
  const cmd = programPath('cmd.exe', env ?? {}) ?? forKernel('/cmd');
  return [cmd, ['/d', '/v:off', '/s', '/c', `"${line}"`], { ...options, argv0: 'cmd', windowsVerbatimArguments: true }];
}

/** A path, alone or as `--option=PATH`, is translated if its folder is there. Any other word is left as it is. */
function nativeArgument(word: string): string {
  const [, option = '', path] = /^(--[\w-]+=)?(\/(?:[a-z]|unc)\/.*)$/.exec(word) ?? [];
  const native = path && toWindows(path);
  return native && fs.existsSync(win32.dirname(native)) ? option + native.replaceAll('\\', '/') : word;
}

/** Whether Git Bash, PowerShell and cmd all take this word as it is, with no quotes. */
export function isPlainWord(word: string): boolean {
  return /^[\p{L}\p{N}_.:/~+-]+$/u.test(word);
}

/**
 * Node and its script as a hook names them. PowerShell takes a quoted first word for mere text, and some harnesses lose
 * quotes, so a path with a space gets its 8.3 names. Where the disk keeps none, Node is left to the `PATH`.
 */
export function hookWords(paths: readonly string[]): string[] {
  const [node = '', ...rest] = paths.map((path) => {
    const native = toWindows(path) ?? path;
    const spellings = [native, shortPath(native)].map((each) => each.replaceAll('\\', '/'));
    return spellings.find(isPlainWord) ?? (spellings[0] as string);
  });
  return [isPlainWord(node) ? node : 'node', ...rest];
}

/** Only the folder is shortened, since Node goes by a script's ending. */
function shortPath(native: string): string {
  const bytes = Buffer.alloc(2 * 1024);
  const length = call('GetShortPathNameW', win32.dirname(native), bytes, bytes.length / 2);
  const isKnown = length > 0 && length < bytes.length / 2;
  return isKnown ? win32.join(bytes.toString('utf16le', 0, 2 * length), win32.basename(native)) : native;
}
