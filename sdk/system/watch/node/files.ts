import { constants } from 'node:fs';
import path from 'node:path';
import type { FileEffect } from '../../../../shared/protocol/planning/effect.ts';
import type { Channel } from './channel.ts';
import { fstatSync, nameOf, namesIn, type Place, placeOf, topmostMissing } from './disk.ts';
import { binding, type Hook, hook, safely } from './hooks.ts';
import { SkippedFolders } from './skipped-folders.ts';

const { O_WRONLY, O_RDWR, O_CREAT, O_EXCL, O_TRUNC, O_NOFOLLOW = 0, COPYFILE_EXCL } = constants;
const MOST_REMEMBERED = 10_000;
const { dirname, join } = path;
const { nextTick } = process;

/** Turns operations on paths into effects. */
export class Files {
  /** The latest files that were opened for writing, by inode. Only Linux tells the path of a descriptor. */
  readonly #opened = new Map<number, string>();

  readonly skipped: SkippedFolders;

  constructor(private readonly channel: Channel) {
    this.skipped = new SkippedFolders(channel);
  }

  /** Reports a change to what is there, if anything is. */
  change(does: FileEffect['does'], { path, stats }: Place, recursive = false): void {
    const isTree = recursive && stats?.isDirectory() === true;
    if (stats && !this.channel.skips(path, isTree)) this.channel.hold({ does, path, ...(isTree && { recursive }) });
  }

  /** Reports something new, if nothing is there. */
  create({ path, stats }: Place, recursive = false): void {
    if (!stats && !this.channel.skips(path))
      this.channel.tell({ does: 'create', path, ...(recursive && { recursive }) });
  }

  open(name: string, flags: number): void {
    const place = placeOf(name, !(flags & (O_NOFOLLOW | O_EXCL)));
    if (flags & O_CREAT) this.create(place);
    const writes = flags & (O_WRONLY | O_RDWR | O_TRUNC) && !(flags & O_CREAT && flags & O_EXCL);
    if (!writes || !place.stats?.isFile()) return;
    if (this.#opened.size >= MOST_REMEMBERED) this.#opened.clear();
    this.#opened.set(place.stats.ino, place.path);
    this.change(flags & O_TRUNC ? 'replace' : 'write', place);
  }

  behind(fd: number): Place {
    const name = process.platform === 'linux' ? `/proc/self/fd/${fd}` : this.#opened.get(fstatSync(fd).ino);
    return name === undefined ? { path: '' } : placeOf(name, true);
  }

  rename(from: Place, to: Place): void {
    if (!from.stats || from.path === to.path) return;
    const recursive = from.stats.isDirectory();
    this.change('move', from, recursive);
    this.change('replace', to, recursive);
    this.create(to, recursive);
  }

  /** A copy that Node makes natively. It may replace a link or write through it, depending on its options. */
  copy(from: string, to: string): void {
    const [source, entry, target] = [placeOf(from, true), placeOf(to), placeOf(to, true)];
    const isFolder = source.stats?.isDirectory();
    if (entry.path !== target.path) this.change('replace', entry);
    this.create(target, isFolder);
    if (!target.stats?.isDirectory()) this.change('replace', target);
    else if (isFolder) for (const name of namesIn(source.path)) this.copy(join(from, name), join(target.path, name));
  }
}

/** Hooks every function of the `fs` binding that makes, changes or removes something. */
export function watchFiles(files: Files, byKernel: boolean): void {
  const fs = binding('fs');
  const isRequest = (last: unknown): last is { oncomplete(...outcome: unknown[]): void } =>
    last instanceof (fs.FSReqCallback as new () => object);
  const refused: Hook['refused'] = (error, args) => {
    const last = args.at(-1);
    if (last === fs.kUsePromises) return Promise.reject(error);
    if (!isRequest(last)) throw error;
    return nextTick(() => last.oncomplete(error));
  };
  const on = (names: string, before: (...args: unknown[]) => void): void => {
    for (const name of names.split(' ')) hook(fs, name, { before: (args) => before(...args), refused });
  };
  const { skipped } = files;
  const at = (given: unknown, follow = false): Place => placeOf(nameOf(given), follow);

  on(
    'rmSync',
    (file, _, recursive) => (recursive || !byKernel) && files.change('remove', at(file), recursive === true),
  );
  hook(fs, 'rmdir', {
    before([file]) {
      if (skipped.has(file, { recursive: true })) return;
      const recursive = isRemovingTree();
      if (recursive || !byKernel) files.change('remove', at(file), recursive);
    },
    // Node's recursive removal takes EPERM for "not empty", and would go on with what is inside.
    refused: (error, args, self) => refused(Object.assign(error, isRemovingTree() && { code: 'EACCES' }), args, self),
  });
  on('rename symlink', () => skipped.forget());
  if (byKernel) return;

  const open = (file: unknown, flags: unknown): void => {
    const changes = (flags as number) & (O_WRONLY | O_RDWR | O_CREAT | O_TRUNC);
    if (changes && typeof file !== 'number' && !skipped.has(file, { follow: true }))
      files.open(nameOf(file), flags as number);
  };
  on('open openFileHandle readFileUtf8', open);
  on('writeFileUtf8', (file, _, flags) => open(file, flags));
  on('copyFile', (_, to, mode) => open(to, O_WRONLY | O_CREAT | ((mode as number) & COPYFILE_EXCL ? O_EXCL : O_TRUNC)));
  on('unlink', (file) => {
    if (skipped.has(file)) return;
    const place = at(file);
    if (!place.stats?.isDirectory()) files.change('remove', place);
  });
  on('rename', (from, to) => files.rename(at(from), at(to)));
  on('link symlink', (_, file) => files.create(at(file)));
  on('mkdir', (file, _, recursive) => {
    if (!skipped.has(file)) files.create(recursive ? topmostMissing(nameOf(file)) : at(file), recursive === true);
  });
  on('chmod chown utimes', (file) => files.change('attributes', at(file, true)));
  on('lchown lutimes', (file) => files.change('attributes', at(file)));
  on('fchmod fchown futimes', (fd) => files.change('attributes', files.behind(fd as number)));
  on('ftruncate', (fd) => files.change('replace', files.behind(fd as number)));
  on('cpSyncCheckPaths', (_, to) => files.create(topmostMissing(dirname(nameOf(to))), true));
  on('cpSyncOverrideFile cpSyncCopyDir', (from, to) => files.copy(nameOf(from), nameOf(to)));

  // The name of a temporary folder is known only once it is made.
  const made = (folder: unknown): void => files.create({ path: at(folder).path });
  hook(fs, 'mkdtemp', {
    before(args) {
      if (isRequest(args.at(-1))) hook(args.at(-1), 'oncomplete', { before: ([error, name]) => error || made(name) });
    },
    after(result) {
      if (result instanceof Promise) result.then((name) => safely(() => made(name))).catch(() => {});
      else if (result) made(result);
    },
  });
}

/** Before Node 23, and for the asynchronous forms, `rm` is JavaScript that starts on each folder with an `rmdir`. */
function isRemovingTree(): boolean {
  const { prepareStackTrace, stackTraceLimit } = Error;
  Reflect.set(Error, 'prepareStackTrace', (_: Error, sites: NodeJS.CallSite[]) =>
    sites.some((site) => site.getFileName() === 'node:internal/fs/rimraf'),
  );
  Reflect.set(Error, 'stackTraceLimit', 12);
  const found: unknown = new Error().stack;
  Reflect.set(Error, 'prepareStackTrace', prepareStackTrace);
  Reflect.set(Error, 'stackTraceLimit', stackTraceLimit);
  return found === true;
}
