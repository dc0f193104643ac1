import { escapePattern } from '../pattern.ts';
import { type Arg, glob, isLiteral, join, prefixOf } from './arg.ts';

// Stand-ins for names that are unknown but fixed. Each uses a Unicode noncharacter, and never leaves the planner.
/** Marks the name that `mktemp` picks, which no file had before the call. */
export const FRESH = '\ufdd0';
/** Where a command starts beyond a hop: the home folder for ssh, and the working folder of a container. */
export const REMOTE_HOME = '/\ufdd1';
/** The working folder of a command that is judged by its text alone. */
export const ANYWHERE = '/\ufdd2/\ufdd2/\ufdd2';

/** Whether text holds one of those names, so that it cannot be compared with other text. */
export function hasStandIn(text: string): boolean {
  return /[\ufdd0-\ufdd2]/.test(text);
}

/** An absolute path without `.` or doubled slashes. `..` and a last slash stay: their meaning depends on links. */
export function tidy(path: string): string {
  const names = path.split('/').filter((name) => name !== '' && name !== '.');
  return `/${names.join('/')}${names.length > 0 && /\/\.?$/.test(path) ? '/' : ''}`;
}

/** An absolute path read as text alone, as `cd` reads it. */
export function collapse(path: string): string {
  return `/${namesOf(path).join('/')}`;
}

/** A path as seen from a folder: one from the root stays as it is. */
export function pathFrom(folder: string, path: string): string {
  return path.startsWith('/') ? path : `${folder}/${path}`;
}

export function namesOf(path: string): string[] {
  const names: string[] = [];
  for (const name of path.split('/')) {
    if (name === '..') names.pop();
    else if (name !== '' && name !== '.') names.push(name);
  }
  return names;
}

/** Everything up to and with the last slash. */
export function folderOf(path: string): string {
  return path.slice(0, path.lastIndexOf('/') + 1);
}

/** The folders above a collapsed path, outermost first. */
export function ancestorsOf(path: string): string[] {
  const ancestors = path === '/' ? [] : ['/'];
  for (let at = path.indexOf('/', 1); at > 0; at = path.indexOf('/', at + 1)) ancestors.push(path.slice(0, at));
  return ancestors;
}

export function isWithin(path: string, folder: string): boolean {
  return path === folder || path.startsWith(folder === '/' ? '/' : `${folder}/`);
}

/** Whether a collapsed path is a folder where every program and user keeps files. */
export function isTemporaryFolder(path: string): boolean {
  return /^(?:\/private)?(?:\/var)?\/tmp$/.test(path);
}

/** A word as a path from the root, as far as it and the folder are known. */
export function absolute(path: Arg, cwd: Arg): Arg {
  const prefix = prefixOf(path);
  const unplaced = !isLiteral(path) && path.kind === 'unknown' && (path.within || (prefix === '' && !path.pattern));
  if (unplaced) return path;
  const rooted = prefix.startsWith('/');
  if (!isLiteral(path) && path.kind === 'glob' && (rooted || isLiteral(cwd))) {
    return glob(tidy(rooted ? path.pattern : `${escapePattern(cwd as string)}/${path.pattern}`));
  }
  const whole = rooted ? path : join(cwd, '/', path);
  return isLiteral(whole) ? tidy(whole) : whole;
}

/** An absolute path as a target spells it: relative, when it starts at the remote home folder. */
export function spellTarget(path: string): string {
  return path.startsWith(REMOTE_HOME) ? path.slice(REMOTE_HOME.length + 1) || '.' : path;
}
