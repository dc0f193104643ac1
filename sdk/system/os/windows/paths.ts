import os from 'node:os';
import { win32 } from 'node:path';

/** Between Windows' paths and the client's, which are Git Bash's. */

/** The last drive in a path. No name holds a colon, so a folder before it can only be one that it was joined to. */
const DRIVE = /^(?:.*[\\/])?([a-z]):(?=[\\/]|$)/is;
const SHARE = /^(?:[\\/]{2}[?.][\\/]UNC|[\\/])[\\/]([^\\/?]{2,})[\\/]+([^\\/]+)/i;
const VOLUME = /^\/(?:[a-z]|unc\/[^/.][^/]*\/[^/.][^/]*)(?=\/|$)/;
/** The folders that only hold drives and shares. A name such as `.git` is never a server's or a share's. */
const ABOVE_VOLUMES = /^\/(?:unc(?:\/[^/.][^/]*)?)?\/?$/;
// biome-ignore lint/suspicious/noControlCharactersInRegex: Windows allows none in a name.
const RESERVED = /["*:<>?\\|\x01-\x1f]/g;

export function fromWindows(path: string): string {
  const [drive, letter] = DRIVE.exec(path) ?? [];
  if (drive) return withSlashes(`/${letter?.toLowerCase()}${path.slice(drive.length).replace(/^[\\/]$/, '')}`);
  const [share, server, name] = SHARE.exec(path) ?? [];
  if (share)
    return `/unc/${server}/${name}`.toLowerCase() + withSlashes(path.slice(share.length).replace(/^[\\/]$/, ''));
  // A path such as `\Users` starts at the root of the folder that it was joined to. `\\server` is left nowhere.
  const rooted = path.lastIndexOf('/\\');
  if (rooted > 0 && path.startsWith('/'))
    return withSlashes((path[rooted + 2] === '\\' ? '' : (volumeOf(path) ?? '')) + path.slice(rooted + 1));
  return withSlashes(path).replace(/^\/[A-Z](?=\/|$)/, (root) => root.toLowerCase());
}

/** `undefined` for a path from the root that is on no drive or share. A relative path stays relative. */
export function toWindows(path: string): string | undefined {
  const own = fromWindows(path).replace(/^\/tmp(?=\/|$)/, () => fromWindows(os.tmpdir()));
  if (own === '/dev/null') return '\\\\.\\NUL';
  const volume = volumeOf(own);
  if (volume === undefined && own.startsWith('/')) return undefined;
  const root = volume?.length === 2 ? `${volume[1]?.toUpperCase()}:` : volume?.replace('/unc', '/');
  const rest = portable(own.slice(volume?.length ?? 0));
  return (root === undefined ? rest : root + (rest || '/')).replaceAll('/', '\\');
}

/** Moves the characters that Windows reserves to the private use area, as Git Bash and WSL do. */
export function portable(relative: string): string {
  return relative.replace(RESERVED, (character) => String.fromCharCode(0xf000 + character.charCodeAt(0)));
}

/** The drive or share that a path of the client's lies on. */
export function volumeOf(path: string): string | undefined {
  return VOLUME.exec(path)?.[0];
}

export function isAboveVolumes(path: string): boolean {
  return ABOVE_VOLUMES.test(path);
}

/** A path for a system call: of any length, and with `nul` or a dot at the end as a name like any other. */
export function forKernel(path: string): string {
  const native = toWindows(path) ?? nowhere(path);
  // Node 22 drops the last slash of `\\?\C:\`, which then names the disk and not its top folder.
  return win32.parse(native).root === native ? native : win32.toNamespacedPath(native);
}

/** Nothing is below a file, and nothing can be made there. */
function nowhere(path: string): string {
  return `${process.execPath}\\${portable(fromWindows(path)).replaceAll(/\/(?:\.\.(?=\/|$))?/g, '\\')}`;
}

function withSlashes(path: string): string {
  return path.replace(/[\\/]+/g, '/');
}
