import { collapse } from '../../../../shared/shell/paths.ts';
import { baseName, child, parent } from '../../../system/disk/paths.ts';
import { quietly } from '../../../system/errors.ts';
import { type Entry, type Evidence, type Owner, ownPaths, type Rebuildable } from './evidence.ts';

/** Each installer writes its record into `node_modules` when it has finished. */
const INSTALLERS = [
  { record: '.package-lock.json', lock: 'npm-shrinkwrap.json', command: 'npm ci' },
  { record: '.package-lock.json', lock: 'package-lock.json', command: 'npm ci' },
  { record: '.modules.yaml', lock: 'pnpm-lock.yaml', command: 'pnpm install --frozen-lockfile' },
  { record: '.yarn-state.yml', lock: 'yarn.lock', command: 'yarn install --immutable' },
  { record: '.yarn-integrity', lock: 'yarn.lock', command: 'yarn install --frozen-lockfile' },
];

/** The installers' records, and the caches that bundlers keep beside the packages. */
const HOUSEKEEPING = /^(?:\.package-lock\.json|\.modules\.yaml|\.pnpm-workspace-state.*|\.yarn-.*|\.vite(?:-temp)?)$/;

/** The longest expected pause within an install. A longer one only causes some files to be saved needlessly. */
const PAUSE_MILLISECONDS = 400;

interface NpmLock {
  packages?: Record<string, { version?: string; resolved?: string } | undefined>;
}

type IsLocked = (path: string) => boolean;
type PackageFile = Entry & { path: string };

interface Install {
  /** The installer's record. */
  finished: Entry;
  isLocked: IsLocked;
  packages: PackageFile[][];
}

/** A `node_modules` with a manifest and a lock file beside it, and the installer's record inside. */
export function nodeModules(disk: Evidence, folder: string): Rebuildable | undefined {
  const project = parent(folder);
  const found = INSTALLERS.flatMap((installer) => {
    const finished = disk.entry(child(folder, installer.record));
    const text = finished && disk.text(child(project, installer.lock));
    return finished && text ? [{ ...installer, finished, text }] : [];
  });
  const [last] = found.sort((a, b) => b.finished.modified - a.finished.modified);
  if (last === undefined || !disk.entry(child(project, 'package.json'))) return undefined;
  const isLocked =
    last.command === 'npm ci' ? lockedByNpm(disk, folder, last.text, last.finished) : lockedByName(last.text);
  const install: Install = { finished: last.finished, isLocked, packages: [] };
  const own = strangers(disk, folder, install).concat(patchedFiles(install));
  return { how: `\`${last.command}\` in ${project} installs it again`, own };
}

function lockedByNpm(disk: Evidence, folder: string, lockText: string, finished: Entry): IsLocked {
  const project = parent(folder);
  const [lock, record] = [lockText, disk.text(child(folder, '.package-lock.json'))].map(packagesIn);
  return (path) => {
    const key = path.slice(child(project, '').length);
    const [wanted, installed] = [lock?.[key], record?.[key]];
    if (!wanted || !installed || wanted.version !== installed.version) return false;
    if (!installed.resolved?.startsWith('file:')) return true;
    const source = installed.resolved.slice('file:'.length);
    const tarball = disk.entry(collapse(source.startsWith('/') ? source : child(project, source)));
    return tarball?.type === 'file' && tarball.modified <= finished.modified;
  };
}

function packagesIn(text = ''): NpmLock['packages'] {
  return quietly(() => (JSON.parse(text.trimStart()) as NpmLock).packages);
}

function lockedByName(lockText: string): IsLocked {
  const names = new Set(lockText.split(/[\s"':,]+/).map((word) => word.replace(/^\/|(?<=[^/])@.*/g, '')));
  return (path) => names.has(path.slice(path.lastIndexOf('/node_modules/') + '/node_modules/'.length));
}

/** The paths that no locked package accounts for. The files of the locked ones are added to `install.packages`. */
function strangers(disk: Evidence, folder: string, install: Install): string[] {
  const nested: string[][] = [];
  const own = ownPaths(disk, folder, (path, name): Owner => {
    if (HOUSEKEEPING.test(name)) return 'tool';
    const [entry, above] = [disk.entry(path), baseName(parent(path))];
    if (entry === undefined) return 'person';
    const isFolder = entry.type === 'folder';
    if (above === '.bin') return isNewer(entry, install.finished) ? 'person' : 'tool';
    if (above === '.cache') return isFolder ? 'tool' : 'person';
    if (above === '.pnpm') return isFolder ? 'mixed' : name === 'lock.yaml' ? 'tool' : 'person';
    if (isFolder && /^(?:@|(?:\.bin|\.cache|\.pnpm|node_modules)$)/.test(name)) return 'mixed';
    if (entry.type === 'file' || !install.isLocked(path)) return 'person';
    if (!isFolder) return isNewer(entry, install.finished) ? 'person' : 'tool';
    nested.push(strangersInPackage(disk, path, install));
    return 'tool';
  });
  return own.concat(nested.flat());
}

function strangersInPackage(disk: Evidence, folder: string, install: Install): string[] {
  const files: PackageFile[] = [];
  install.packages.push(files);
  let nested: string[] = [];
  const unread = ownPaths(disk, folder, (path, name): Owner => {
    const entry = disk.entry(path);
    if (entry === undefined) return 'person';
    if (entry.type !== 'folder') files.push({ path, ...entry });
    else if (name !== 'node_modules' || parent(path) !== folder) return 'mixed';
    else nested = strangers(disk, path, install);
    return 'tool';
  });
  return unread.concat(nested);
}

/** Whether ctime can reveal a file moved in with its old mtime. Not if all were copied or linked since. */
function hasTellingChangeTime(entry: Entry, finished: Entry): boolean {
  return entry.links === 1 && finished.changed === finished.modified;
}

function isNewer(entry: Entry, finished: Entry): boolean {
  return (
    entry.modified > finished.modified || (hasTellingChangeTime(entry, finished) && entry.changed > finished.changed)
  );
}

/**
 * The files that were written after their package was. A later install makes the record newer than a patch, so the
 * times are also cut into bursts of writing: a package's files all belong to the burst in which it was unpacked.
 */
function patchedFiles({ packages, finished }: Install): string[] {
  const written = packages.map((files) => {
    // A file that is linked from the installer's store has the time at which it came into the store.
    const unlinked = files.filter(({ links }) => links === 1);
    const start = unlinked.reduce((first, { changed }) => Math.min(first, changed), Number.POSITIVE_INFINITY);
    const keptOldTime = (file: Entry): boolean => file.modified < start && hasTellingChangeTime(file, finished);
    return unlinked.map((file) => ({ path: file.path, time: keptOldTime(file) ? file.changed : file.modified }));
  });
  const times = Float64Array.from(written.flat(), ({ time }) => time).sort();
  const burstEnds = times.filter((time, at) => (times[at + 1] ?? Number.POSITIVE_INFINITY) - time > PAUSE_MILLISECONDS);
  const late = written.flatMap((files) => {
    const first = files.reduce((earliest, { time }) => Math.min(earliest, time), Number.POSITIVE_INFINITY);
    const end = burstEnds.find((time) => time >= first) ?? first;
    return files.filter(({ time }) => time > end);
  });
  const newer = packages.flat().filter((file) => isNewer(file, finished));
  return [...new Set([...late, ...newer].map(({ path }) => path))];
}
