// How PowerShell and Windows' programs spell a path. The planner's paths all start at `/`, where a drive is a folder.

import { escapePattern } from '../../pattern.ts';
import { isLiteral, unknown } from '../arg.ts';
import type { Inquiry } from '../inquiry.ts';
import type { Value } from '../stream.ts';

/** Where drives appear: under WSL, and under Git Bash. */
const MOUNTS = ['/mnt/', '/'];
const DRIVE = /^(?:(?:\/mnt)?\/[a-z]|\/unc\/[^/]+\/[^/]+)(?=\/|$)/;

export interface Place {
  readonly cwd: string | undefined;
  kindOf(path: string): string | null | undefined;
}

/** The root of the drive or share that a planner's path lies on, if it is on one. */
export function driveOf(path: string): string | undefined {
  return DRIVE.exec(path)?.[0];
}

/** A path with forward slashes and no drive letter. One on another share than the folder's, or on a drive that is not found, is unknown. */
export function fromWindows(path: Value, place: Place, onWindows = true): Value {
  if (!isLiteral(path)) {
    const prefix = path.within ? path.prefix : fromWindows(path.prefix, place, onWindows);
    if (!isLiteral(prefix)) return prefix;
    const rest = path.pattern?.slice(escapePattern(path.prefix).length).replaceAll('\\\\', '/');
    return { ...path, prefix, pattern: rest === undefined ? undefined : escapePattern(prefix) + rest };
  }
  const slashed = path.replace(/^\\\\\?\\(?=[a-z]:)/i, '').replaceAll('\\', '/');
  // Windows drops the dots and spaces at the end of a name.
  const names = slashed
    .split('/')
    .map((name) => (onWindows && /^(?![. ]+$).{1,255}$/.test(name) ? name.replace(/[. ]+$/, '') : name));
  const text = names.join('/');
  const lost = unknown(path, { single: true });
  const letter = /^([a-z]):/i.exec(text)?.[1]?.toLowerCase();
  if (letter) {
    const root = MOUNTS.map((mount) => mount + letter).find((folder) => place.kindOf(folder) === 'folder');
    return root && text[2] === '/' ? root + text.slice(2) : lost;
  }
  if (!onWindows || !text.startsWith('/')) return onWindows && /^nul:?$/i.test(text) ? '/dev/null' : text;
  if (place.cwd === undefined) return lost;
  const [share] = /^\/\/[^/]+(?:\/[^/]+)?/.exec(text) ?? [];
  if (share) {
    const root = `/unc${share.slice(1).toLowerCase()}`;
    return root === driveOf(place.cwd) ? root + text.slice(share.length) : lost;
  }
  return path.startsWith('/') && driveOf(text) ? text : (driveOf(place.cwd) ?? '') + text;
}

/** Where a path of Git Bash leads, if it holds a spelling of Windows, which only the client can place. */
export function placed(path: string, inquiry: Inquiry): string | undefined {
  const isWindows = driveOf(path) !== undefined && /\\|\/[a-z]:(?:\/|$)/i.test(path);
  return isWindows ? (inquiry.ask({ kind: 'real', path }) ?? undefined) : path;
}

/** Whether a path lies on a drive of Windows itself, and not under WSL or in a folder that only has such a name. */
export function isOnWindows(path: string, inquiry: Inquiry): boolean {
  return driveOf(path) !== undefined && inquiry.ask({ kind: 'env', name: 'OS' }) === 'Windows_NT';
}

/** A PowerShell wildcard for one name as a shell pattern, or `undefined` if the name has none. */
export function wildcardPattern(name: string): string | undefined {
  return /[*?[`]/.test(name) ? name.replace(/`.|\[[^\]]{1,255}\]|./gsu, patternPiece) : undefined;
}

/** A pattern for all that a wildcard of cmd or `-Filter` matches. `*.*` needs no dot, and `?` may match nothing. */
export function filterPattern(filter: string, onWindows: boolean): string {
  // On Windows the short name of a.html matches *.htm.
  const wide = onWindows ? filter.replace(/(?<=\*\.\w{3})$/, '*') : filter;
  return wide.replace(/\?|\.[*?]*$/g, '*').replace(/./gsu, patternPiece);
}

function patternPiece(piece: string): string {
  if (piece === '*' || piece === '?') return piece;
  const [lower, upper] = [piece.toLowerCase(), piece.toUpperCase()];
  if (/^\[./s.test(piece)) return `[${(lower.slice(1, -1) + upper.slice(1, -1)).replace(/[!^\\[]/g, '\\$&')}]`;
  if (/^`./s.test(piece)) return /^`[*?]/.test(piece) ? `\\${piece.slice(1)}` : patternPiece(piece.slice(1));
  return lower === upper ? escapePattern(piece) : `[${lower}${upper}]`;
}
