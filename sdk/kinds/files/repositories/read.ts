import fs from 'node:fs';
import { native } from '../../../system/disk/paths.ts';
import { bytesAt } from '../../../system/disk/text-files.ts';
import { quietly } from '../../../system/errors.ts';
import { system } from '../../../system/os/index.ts';
import { hashOf } from '../../../system/primitives.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import { Omissions } from '../../common/omissions.ts';
import type { Item } from '../../driver.ts';
import type { FileEntry } from '../disk/meta.ts';
import { Depth, depthAt, type FilesScope } from '../scope/scope.ts';
import { readIndex } from './index-file.ts';
import { Layout, type Part } from './layout.ts';
import { packedRefs } from './packed-refs.ts';

/** A reflog's first line starts with two ids, a name and a time. */
const REFLOG_START_BYTES = 82;

/**
 * Shows the repositories among some files as git sees them, so that its housekeeping is neither a change nor a conflict.
 * Objects are incidental, so undo brings back those that a call removed and never removes one that it added. A packed
 * ref reads as the loose file that it once was.
 */
export function* withRepositories(walked: Iterable<FileEntry>, scope: FilesScope): Iterable<FileEntry> {
  const layout = new Layout();
  const packed = new PackedItems(scope);
  for (const { path } of scope.roots) {
    const part = layout.partOf(path);
    if (part?.name.startsWith('refs/')) packed.add(part.gitDir);
  }
  for (const found of walked) {
    yield* packed.before(found.key);
    const part = 'gap' in found ? undefined : layout.partOf(found.key);
    if (part?.name === 'packed-refs') packed.add(part.gitDir);
    yield part && !('gap' in found) ? asGitSees(found, part, scope) : found;
  }
  yield* packed.before(undefined);
}

export function namesPartOfRepository({ roots }: FilesScope): boolean {
  const layout = new Layout();
  return roots.some(({ path }) => layout.partOf(path) !== undefined);
}

function asGitSees(item: Item<FileMeta>, part: Part, scope: FilesScope): Item<FileMeta> {
  const { role, gitDir } = part;
  if (item.meta.type === 'folder') return { ...item, incidental: true };
  if (!item.content) return item;
  if (role === 'housekeeping') {
    // A call that names such a file by itself is about that file.
    const inPassing = scope.narrowed || depthAt(scope, `${gitDir}/refs/heads`) === Depth.content;
    const essence = part.name.startsWith('logs/') ? startOf(item.key) : '';
    return { ...item, meta: { ...item.meta, git: inPassing ? { essence } : {} }, incidental: true };
  }
  const staged = role === 'index' ? readIndex(gitDir) : undefined;
  const meta = { ...item.meta, git: staged ? { essence: hashOf(staged.entries) } : {} };
  return role === 'object' ? { ...item, meta, incidental: true } : { ...item, meta };
}

/** The start of a reflog, which stays the same as the reflog grows. */
function startOf(reflog: string): string {
  return quietly(() => bytesAt(reflog, 0, REFLOG_START_BYTES).toString('latin1')) ?? '';
}

/** Packed refs, waiting for their place among the keys of a walk. */
class PackedItems {
  readonly #seen = new Set<string>();
  /** Last key first. */
  #waiting: Item<FileMeta>[] = [];

  constructor(private readonly scope: FilesScope) {}

  add(gitDir: string): void {
    if (this.#seen.has(gitDir)) return;
    this.#seen.add(gitDir);
    const stats = fs.statSync(native(`${gitDir}/packed-refs`), { throwIfNoEntry: false });
    if (!stats) return;
    const { mode, uid, gid, mtimeMs } = stats;
    const mtime = `${Math.trunc(mtimeMs)}000000`;
    const meta: FileMeta = { type: 'file', mode: system.modeOf(mode), uid, gid, mtime, git: { packed: true } };
    const omissions = new Omissions(this.scope);
    for (const [name, oid] of packedRefs(gitDir)) {
      const key = `${gitDir}/${name}`;
      if (depthAt(this.scope, key) !== Depth.content || omissions.excluded(key)) continue;
      this.#waiting.push({ key, meta, content: { stamp: oid, open: () => [Buffer.from(`${oid}\n`)] } });
    }
    this.#waiting.sort((a, b) => (a.key < b.key ? 1 : -1));
  }

  /** Yields the packed refs before a key, or all remaining ones. A loose ref at that key overrides a packed one. */
  *before(key: string | undefined): Iterable<Item<FileMeta>> {
    for (let next = this.#waiting.at(-1); next && (key === undefined || next.key <= key); next = this.#waiting.at(-1)) {
      this.#waiting.pop();
      if (next.key !== key) yield next;
    }
  }
}
