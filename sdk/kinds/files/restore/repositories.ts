import fs from 'node:fs';
import { commonDirOf, isGitDir } from '../../../system/disk/git-folder.ts';
import { isWithin, native, parent, physical } from '../../../system/disk/paths.ts';
import { textAt } from '../../../system/disk/text-files.ts';
import type { Door } from '../../../system/doors/door.ts';
import { messageOf } from '../../../system/errors.ts';
import type { Ending } from '../../common/attempt.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import { bytesOf } from '../../common/items.ts';
import type { Outcome, Restoring } from '../../driver.ts';
import type { FileChange } from '../disk/meta.ts';
import { readIndex } from '../repositories/index-file.ts';
import { Layout } from '../repositories/layout.ts';
import { packedRefs, unpack } from '../repositories/packed-refs.ts';
import { withRepositories } from '../repositories/read.ts';
import { Depth, depthAt, type FilesScope, narrowFiles } from '../scope/scope.ts';
import { walk } from '../walk.ts';
import { applyFiles } from './apply.ts';

type Source = Restoring<FileMeta, FilesScope>;

const OBJECT_FILE = /\/objects\/(?:[0-9a-f]{2}\/[0-9a-f]+|pack\/pack-\w+\.(?:pack|idx|promisor))$/;
const OBJECT_ID = /\b(?!0+\b)(?:[0-9a-f]{40}|[0-9a-f]{64})\b/g;

/** Writes a batch of changes, and leaves every repository among them whole. */
export async function applyWithRepositories(changes: FileChange[], door: Door, source: Source): Promise<Outcome[]> {
  const [settled, rest] = removeRepositories(changes, door, source.scope);
  const layout = new Layout();
  const packedAgain = rest.filter(({ from, to }) => !from && to?.meta.git?.packed);
  const first = new Set(packedAgain);
  const others = rest.filter((change) => !first.has(change));
  const outcomes = await applyFiles(others, source);
  // `packed-refs` has been restored by now, if it was gone, and with it most of these refs.
  const loose = await stillMissing(packedAgain, layout);
  outcomes.push(...(await applyFiles(loose, source)));

  const written = new Set(outcomes.flatMap(({ key, status }) => (status === 'applied' ? key : [])));
  const parts = rest.flatMap((change) => {
    const part = written.has(change.key) ? layout.partOf(change.key) : undefined;
    return part && part.role !== 'object' ? [{ ...part, change }] : [];
  });
  const failed: Outcome[] = [];
  for (const gitDir of new Set(parts.map((part) => part.gitDir))) {
    const own = parts.filter((part) => part.gitDir === gitDir);
    const removed = own.filter(({ name, change }) => name.startsWith('refs/') && !change.to && change.from?.content);
    const restored = own.filter(({ change }) => change.to?.content).map(({ name }) => name);
    try {
      forgetRefs(gitDir, new Set(removed.map(({ name }) => name)));
      await bringObjects(gitDir, restored, door, source);
    } catch (error) {
      for (const { change } of own) failed.push({ key: change.key, status: 'failed', detail: messageOf(error) });
    }
  }
  const byKey = new Map([...settled, ...outcomes, ...failed].map((outcome) => [outcome.key, outcome]));
  return changes.map(({ key }) => byKey.get(key) ?? { key, status: 'applied' });
}

/** An undo's own backup holds all of a repository that it may remove, objects too. */
export function narrowWithRepositories(scope: FilesScope, keys: string[]): FilesScope {
  const { roots, ...rest } = narrowFiles(scope, keys);
  const whole = new Set(keys);
  const gitDirs = keys
    .filter((key) => whole.has(`${key}/HEAD`) && depthAt(scope, `${key}/HEAD`) === Depth.content && isGitDir(key))
    .map((path) => ({ path, recursive: true }));
  return { ...rest, roots: [...roots, ...gitDirs], narrowed: true };
}

/** Removes a repository that the call made as a whole, or keeps all of it if it holds later work. */
function removeRepositories(changes: FileChange[], door: Door, scope: FilesScope): [Outcome[], FileChange[]] {
  const leaving = new Set(changes.flatMap(({ key, to }) => (to || depthAt(scope, key) === Depth.none ? [] : key)));
  const settled = new Map<string, Outcome>();
  for (const gitDir of leaving) {
    if (settled.has(gitDir) || !isGitDir(gitDir)) continue;
    const whole = { ...scope, roots: [{ path: gitDir, recursive: true }], maxItemBytes: undefined };
    const found = [...withRepositories(walk(whole, door), whole)];
    const later = found.some((item) => !leaving.has(item.key) && ('gap' in item || !item.incidental));
    let outcome: Ending = { status: 'kept', detail: 'the repository holds later work' };
    try {
      if (!later) fs.rmSync(native(gitDir), { recursive: true });
      if (!later) outcome = { status: 'applied' };
    } catch (error) {
      outcome = { status: 'failed', detail: messageOf(error) };
    }
    for (const key of leaving) if (isWithin(key, gitDir)) settled.set(key, { key, ...outcome });
  }
  return [[...settled.values()], changes.filter(({ key }) => !settled.has(key))];
}

async function stillMissing(changes: FileChange[], layout: Layout): Promise<FileChange[]> {
  const packed = new Map<string, Map<string, string>>();
  const missing: FileChange[] = [];
  for (const change of changes) {
    const { gitDir = '', name = '' } = layout.partOf(change.key) ?? {};
    if (!packed.has(gitDir)) packed.set(gitDir, packedRefs(gitDir));
    const text = String(await bytesOf(change.to?.content));
    if (packed.get(gitDir)?.get(name) !== text.trim()) missing.push(change);
  }
  return missing;
}

/** Removes refs from `packed-refs` too, since deleting the loose file would leave a packed ref in place. */
function forgetRefs(gitDir: string, names: Set<string>): void {
  unpack(gitDir, names);
  for (const log of Array.from(names, (name) => `${gitDir}/logs/${name}`)) {
    // Don't follow a link in the path, which could lead anywhere.
    if (physical(parent(log)) === parent(log)) fs.rmSync(native(log), { force: true });
  }
}

/** Restores from the backup any objects that a restored ref or index needs, since they may have been pruned. */
async function bringObjects(gitDir: string, restored: string[], door: Door, source: Source): Promise<void> {
  const named = restored.flatMap(
    (name) => (name === 'index' ? readIndex(gitDir)?.blobs() : textAt(`${gitDir}/${name}`).match(OBJECT_ID)) ?? [],
  );
  const oids = [...new Set(named)];
  const commonDir = commonDirOf(gitDir);
  const { Git } = await import('../../git/index.ts');
  const there = await Git.at(door, { gitDir, commonDir })
    .existing(oids)
    .catch(() => []);
  if (there.length === oids.length) return;
  const missing: FileChange[] = [];
  for await (const to of source.savedBelow?.(`${commonDir}/objects/`) ?? []) {
    if (OBJECT_FILE.test(to.key) && !fs.existsSync(native(to.key))) missing.push({ key: to.key, to });
  }
  await applyFiles(missing, source);
}
