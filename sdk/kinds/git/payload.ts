import { matchesRef } from '../../../shared/kinds/git/target.ts';
import type { Item, Unread } from '../driver.ts';
import { type EntryMeta, entries } from './entries.ts';
import { packOf } from './pack.ts';
import type { Git } from './program.ts';
import { commitOfHead, listRefs } from './refs.ts';
import { exclusionOf, type Pinned } from './scope.ts';
import { listStashes } from './stashes.ts';

/** The commit that is checked out, and a pack of the objects that the call may make unreachable. */
export async function* payloadOf(git: Git, scope: Pinned): AsyncIterable<Item | Unread> {
  const checkedOut = await commitOfHead(git);
  yield { key: 'checked-out', meta: checkedOut ?? null };

  const tips = [...scope.dangling];
  for await (const { key, meta } of staged(git, scope, checkedOut)) {
    const gap = exclusionOf(scope, `${scope.workTree}/${key}`);
    if (gap) yield { key: `index/${key}`, gap };
    else tips.push(...entries.objectsOf(meta));
  }
  const blobsOnly = scope.drops.length + scope.dangling.length === 0 && !scope.stashes;
  if (scope.stashes) for (const { oid } of (await listStashes(git)).values()) tips.push(oid);
  const [stay, likely] = [[...scope.keeps], [] as string[]];
  // A HEAD that is on a branch loses nothing by leaving it.
  const detached = !blobsOnly && !(await git.answer(['symbolic-ref', '-q', 'HEAD']));
  if (detached && checkedOut) (scope.drops.includes('HEAD') ? tips : stay).push(checkedOut);
  for (const [name, { oid }] of blobsOnly ? [] : await listRefs(git, ['refs/'])) {
    const lasting = /^refs\/(?:heads|tags)\//.test(name);
    if (oid) (matchesRef(scope.drops, name) ? tips : lasting ? stay : likely).push(oid);
  }

  const present = await git.existing(tips);
  if (present.length === 0) return;
  const [sure, probable] = await Promise.all([git.existing(stay), git.existing(likely)]);
  yield await packOf(git, { tips: present, stay: sure, likely: probable, maxBytes: scope.maxBytes });
}

/** The entries that differ from HEAD's commit, and so may be all that holds their blobs. */
async function* staged(git: Git, scope: Pinned, checkedOut: string | undefined): AsyncIterable<Item<EntryMeta>> {
  if (scope.index !== true && scope.index.length === 0) return;
  const differing = ['diff-index', '--cached', '-z', '--name-only', checkedOut ?? '', '--'];
  const usable = checkedOut !== undefined && (await git.existing([checkedOut])).length > 0;
  const paths = usable ? (await git.text(differing)).split('\0').filter(Boolean) : undefined;
  const index = paths?.filter((path) => entries.covers(scope, path)) ?? scope.index;
  yield* entries.read(git, { ...scope, index });
}
