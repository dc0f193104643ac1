import fs, { type BigIntStats } from 'node:fs';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { closeFile, inodeOf, mayBeDatabase, openFile } from '../../system/disk/descriptors.ts';
import { mounts } from '../../system/disk/mounts.ts';
import { child, isWithin, linkTarget, namesIn, native } from '../../system/disk/paths.ts';
import { asSpelled } from '../../system/disk/spelling.ts';
import { linkKind, readXattrs } from '../../system/disk/syscalls.ts';
import type { Door } from '../../system/doors/door.ts';
import { errorCode, messageOf } from '../../system/errors.ts';
import { Memo } from '../../system/memo.ts';
import { system } from '../../system/os/index.ts';
import type { FileMeta } from '../common/file-meta.ts';
import { Omissions } from '../common/omissions.ts';
import type { Item } from '../driver.ts';
import { FileReader, stampIfSettled, stampOf } from './disk/content.ts';
import type { FileEntry } from './disk/meta.ts';
import type { StatRecord } from './disk/stat-record.ts';
import { gapFor, noteFor, savedInside } from './rebuildable/index.ts';
import { RebuildableFolders } from './rebuildable/local.ts';
import { type Private, PrivatePaths } from './scope/private.ts';
import { type Branch, branchesOf, Depth, depthAt, type FilesScope } from './scope/scope.ts';
import { databaseOf, liveDatabase } from './sqlite/sqlite.ts';

/** The kernel's own views, which hold nothing to save. */
export const VIRTUAL = new Set(['/proc', '/sys', '/dev']);
/** A path that cannot exist holds nothing either. */
const ABSENT = ['ENOENT', 'ENOTDIR', 'ENAMETOOLONG'];
const LONGEST_PATH = 1000;
const CAUSES: Record<string, string> = { EACCES: 'permission denied', EBUSY: 'another program has it locked' };

/** Cache of the stamps of files that a snapshot found without extended attributes. Setting one changes the stamp. */
const plain = new Memo<true>();

/** The result for one name: its own item, and the items under `path/`. */
interface Visit {
  own?: FileEntry;
  below?: Iterable<FileEntry>;
}

/** Yields everything in a scope, in key order, without following links. A `comparing` walk saves nothing. */
export function walk(named: FilesScope, door: Door, statRecord?: StatRecord, comparing = false): Iterable<FileEntry> {
  const scope = asSpelled(named);
  const top = branchesOf(scope);
  if (top.below !== Depth.none) statRecord?.doubt();
  const names = top.below === Depth.none ? [] : namesIn('/');
  return new Walk(scope, door, statRecord, comparing).folder('/', top, top.below, names);
}

class Walk {
  readonly #omissions: Omissions;
  readonly #private: PrivatePaths;
  readonly #rebuildable: RebuildableFolders;
  readonly #reader: FileReader;
  readonly #user = system.user.uid;
  #kernelMounts: Set<string> | undefined;

  constructor(
    private readonly scope: FilesScope,
    private readonly door: Door,
    private readonly statRecord: StatRecord | undefined,
    comparing: boolean,
  ) {
    this.#reader = new FileReader(scope.ownFolder);
    this.#omissions = new Omissions(scope);
    this.#private = new PrivatePaths(scope);
    this.#rebuildable = new RebuildableFolders(scope, statRecord, comparing);
  }

  /** `a/x` sorts after `a.txt`, so a folder's contents wait until the names between have passed. */
  *folder(path: string, branch: Branch | undefined, depth: number, listed: string[]): Iterable<FileEntry> {
    const names = branch?.children.size ? [...new Set([...listed, ...branch.children.keys()])] : listed;
    const waiting: { prefix: string; below: Iterable<FileEntry> }[] = [];
    for (const name of names.sort()) {
      for (let next = waiting.at(-1); next && next.prefix < name; next = waiting.at(-1)) {
        waiting.pop();
        yield* next.below;
      }
      const { own, below } = this.#visit(child(path, name), branch?.children.get(name), depth);
      if (own) yield own;
      if (below) waiting.push({ prefix: `${name}/`, below });
    }
    for (const { below } of waiting.reverse()) yield* below;
  }

  #visit(path: string, branch: Branch | undefined, inherited: number): Visit {
    if (path === this.scope.ownFolder) return namedInOwnFolder(path, branch);
    const depth = Math.max(inherited, branch?.entry ?? Depth.none);
    try {
      const stats = fs.lstatSync(native(path), { bigint: true, throwIfNoEntry: false });
      const withheld = stats && depth !== Depth.none ? this.#private.at(path, stats.isDirectory()) : undefined;
      if (stats && withheld && withheld.kind !== 'credential') return this.#stateVisit(path, stats, branch, withheld);
      if (depth === Depth.none && stats?.isDirectory()) this.statRecord?.passed(path);
      else this.statRecord?.saw(path, stats);
      if (stats === undefined) return {};
      const excluded = depth === Depth.none ? undefined : this.#omissions.excluded(path);
      if (excluded) return omitted(path, excluded, stats.isDirectory() ? undefined : stampOf(stats));
      if (withheld) return this.#credentialVisit(path, stats, branch, inherited, withheld.gap);
      if (!stats.isDirectory()) return depth === Depth.none ? {} : { own: this.#leaf(path, stats, depth) };
      const below = VIRTUAL.has(path) ? Depth.none : Math.max(inherited, branch?.below ?? Depth.none);
      if (below === Depth.content && this.#isKernelMount(path)) {
        const message = `${path} is a mount of devices or of the kernel's state, which cannot be saved. Unmount it first`;
        return omitted(path, { code: 'unsupported', message, blocking: true });
      }
      return this.#folderVisit(path, stats, branch, depth, below);
    } catch (error) {
      this.statRecord?.doubt();
      // A name that was listed is there, even if its path is too long to use.
      const absent = ABSENT.includes(errorCode(error) ?? '') && (branch !== undefined || path.length < LONGEST_PATH);
      return absent ? {} : omitted(path, unreadable(path, error));
    }
  }

  #folderVisit(path: string, stats: BigIntStats, branch: Branch | undefined, depth: number, below: number): Visit {
    const own: Item<FileMeta> | undefined =
      depth === Depth.none ? undefined : { key: path, meta: metaOf(path, 'folder', stats) };
    let names: string[];
    try {
      if (own && this.#holdsOnlyOurs(path)) own.incidental = true;
      names = below === Depth.none ? [] : namesIn(path);
      if (below !== Depth.none) this.statRecord?.listed(path, stats, names);
    } catch (error) {
      return { own, below: omitted(path, unreadable(path, error)).below };
    }
    const rebuildable = own && below !== Depth.none ? this.#rebuildable.at(path, stats, names) : undefined;
    if (!own || !rebuildable) return { own, below: this.folder(path, branch, below, names) };
    const inside = savedInside(this.scope, path, rebuildable, below);
    const left = this.#omittedBut(path, gapFor(path, rebuildable), inside);
    if (!inside) return left;
    return { ...left, own: { key: path, meta: { ...own.meta, rebuild: noteFor(rebuildable) }, incidental: true } };
  }

  /** A folder that is left out, but for the roots below it. */
  #omittedBut(path: string, gap: Gap, branch: Branch | undefined): Visit {
    const { own, below = [] } = omitted(path, gap);
    return { own, below: joined(below, this.folder(path, branch, Depth.none, [])) };
  }

  /** A harness's state changes all the time, so only its presence is recorded. */
  #stateVisit(path: string, stats: BigIntStats, branch: Branch | undefined, { kind, gap }: Private): Visit {
    if (kind === 'transient') return {};
    this.statRecord?.passed(path, stats.isDirectory());
    return stats.isDirectory() ? this.#omittedBut(path, gap, branch) : { own: { key: path, gap } };
  }

  /** Each file in a store of credentials is listed unread, so that the one that is lost can be named. */
  #credentialVisit(path: string, stats: BigIntStats, branch: Branch | undefined, inherited: number, gap: Gap): Visit {
    if (!stats.isDirectory()) return stats.isSocket() ? {} : { own: { key: path, gap, stamp: stampOf(stats) } };
    const names = namesIn(path);
    this.statRecord?.listed(path, stats, names);
    const below = Math.max(inherited, branch?.below ?? Depth.none);
    return { own: { key: path, gap }, below: this.folder(path, branch, below, names) };
  }

  #leaf(key: string, stats: BigIntStats, depth: number): FileEntry | undefined {
    // Git's refs are read through this link, whose target the stat record can't check.
    if (stats.isSymbolicLink() && key.endsWith('/packed-refs')) this.statRecord?.doubt();
    if (stats.isSymbolicLink())
      return { key, meta: { ...metaOf(key, 'link', stats), target: linkTarget(key), linkKind: linkKind(key) } };
    if (stats.isFIFO()) return { key, meta: metaOf(key, 'fifo', stats) };
    if (stats.isBlockDevice())
      return { key, gap: { code: 'unsupported', message: `${key} is a disk`, blocking: true } };
    // Sockets and character devices hold no data.
    if (!stats.isFile()) return undefined;

    const database = databaseOf(key);
    if (database && depthAt(this.scope, database) === Depth.content) return undefined;

    const stamp = stampIfSettled(stats);
    const meta = metaOf(key, 'file', stats, this.statRecord && stamp);
    if (stats.nlink > 1n) Object.assign(meta, { inode: inodeOf(stats), links: Number(stats.nlink) });
    if (depth === Depth.metadata) return { key, meta };
    if (mayBeDatabase(stats.size)) this.#recordAlso(`${key}-wal`);
    const gap = this.#omissions.tooLarge(key, Number(stats.size)) ?? denied(key, stats, this.#user);
    return gap
      ? { key, gap, stamp: stampOf(stats) }
      : { key, meta, content: liveDatabase(key, stats, this.door) ?? this.#reader.content(key, stats, stamp) };
  }

  #isKernelMount(folder: string): boolean {
    this.#kernelMounts ??= new Set(mounts().flatMap(({ path, kernel }) => (kernel ? path : [])));
    return this.#kernelMounts.has(folder);
  }

  /** Also records a file that affects how another is read, since the walk may not reach it. */
  #recordAlso(path: string): void {
    if (!this.statRecord?.certain) return;
    const stats = fs.existsSync(native(path)) ? fs.lstatSync(native(path), { bigint: true }) : undefined;
    if (stats?.isSymbolicLink()) this.statRecord.doubt();
    else this.statRecord.saw(path, stats);
  }

  /**
   * Whether a folder only leads to unregret's own. After a home folder is lost, a new client recreates these with its
   * own modes.
   */
  #holdsOnlyOurs(folder: string): boolean {
    if (folder === this.scope.ownFolder) return true;
    const [only, other] = isWithin(this.scope.ownFolder, folder) ? namesIn(folder) : [];
    return only !== undefined && other === undefined && this.#holdsOnlyOurs(child(folder, only));
  }
}

function metaOf(path: string, type: FileMeta['type'], stats: BigIntStats, stamp?: string): FileMeta {
  const [mode, uid, gid] = [system.modeOf(Number(stats.mode)), Number(stats.uid), Number(stats.gid)];
  const xattrs = stamp && plain.has(stamp) ? undefined : readXattrs(path);
  if (stamp && !xattrs) plain.set(stamp, true);
  return { type, mode, uid, gid, mtime: String(stats.mtimeNs), xattrs };
}

/** unregret's own folder is never saved. Reports a gap if a call names something in it that nothing else guards. */
function namedInOwnFolder(folder: string, branch: Branch | undefined): Visit {
  const named = [...(branch?.children.keys() ?? [])].find((name) => !['spool', 'cache', 'service'].includes(name));
  if (named === undefined) return {};
  const message = `${child(folder, named)} is in unregret's own folder (UNREGRET_HOME), which is never saved`;
  return { below: omitted(folder, { code: 'excluded', message, blocking: true }).below };
}

function omitted(path: string, gap: Gap, stamp?: string): Visit {
  return { own: { key: path, gap, stamp }, below: [{ key: `${path}/`, prefix: true, gap }] };
}

function* joined(first: Iterable<FileEntry>, second: Iterable<FileEntry>): Iterable<FileEntry> {
  yield* first;
  yield* second;
}

/** Opens the file only if its mode doesn't show that this user can read it. */
function denied(path: string, stats: BigIntStats, user: number): Gap | undefined {
  try {
    if (!(stats.mode & (Number(stats.uid) === user ? 0o400n : 0o004n))) closeFile(openFile(path, stats), stats);
    return undefined;
  } catch (error) {
    return unreadable(path, error);
  }
}

function unreadable(path: string, error: unknown): Gap {
  const cause = CAUSES[errorCode(error) ?? ''] ?? messageOf(error);
  return { code: 'unreadable', message: `${path}: ${cause}`, blocking: true };
}
