import { GitTarget } from '../../../shared/kinds/git/target.ts';
import { collected } from '../../../shared/lists.ts';
import { type Ending, failed } from '../common/attempt.ts';
import { countGitItem } from '../common/git-items.ts';
import { amongPaths } from '../common/screens.ts';
import type { Change, Driver, Item, Outcome, Restoring } from '../driver.ts';
import type { Aspect, Writing } from './aspect.ts';
import { config } from './config.ts';
import { dangling } from './dangling.ts';
import { entries } from './entries.ts';
import { foldGit } from './fold.ts';
import { importPack, isConnected } from './pack.ts';
import { payloadOf } from './payload.ts';
import { type Git, open } from './program.ts';
import { head, listRefs, refs } from './refs.ts';
import { type GitScope, type Pinned, resolveGit } from './scope.ts';
import { stashes } from './stashes.ts';

export { Git } from './program.ts';
export { gitRemote } from './remote.ts';

/** In the order of writing: HEAD leaves a branch before that is removed, and the index is judged by the restored HEAD. */
const ASPECTS: readonly Aspect<object>[] = [head, refs, stashes, entries, config, dangling];

/** A repository's HEAD, refs, stashes, index entries and settings. Its objects travel as payload. */
export const git: Driver<unknown, GitScope, object> = {
  kind: 'git',

  resolve: (target, door, limits) => resolveGit(GitTarget.parse(target), door, limits),

  async *read(scope, door) {
    const repository = scope && (await open(door, scope));
    if (scope && repository) for (const aspect of ASPECTS) yield* readAspect(aspect, repository, scope);
  },

  same: (a, b) => JSON.stringify({ ...a.meta, position: 0 }) === JSON.stringify({ ...b.meta, position: 0 }),

  async *payload(scope, door) {
    const repository = scope && (await open(door, scope));
    if (scope && repository) yield* payloadOf(repository, scope);
  },

  async *apply(changes, door, from) {
    const batch = await collected(changes);
    const repository = from.scope && (await open(door, from.scope));
    if (!from.scope || !repository) throw new Error('the repository is gone. Undo the call that removed it first');
    const outcomes = new Map<string, Outcome>();
    for await (const outcome of write(batch, repository, from.scope, from)) outcomes.set(outcome.key, outcome);
    for (const { key } of batch) yield outcomes.get(key) ?? { key, status: 'applied' };
  },

  /** An undo may take commits from any ref that it moves, so its own backup treats them all as dropped. */
  narrow(scope, keys) {
    if (!scope) return scope;
    const names = (aspect: Aspect<object>): string[] => keys.flatMap((key) => nameIn(aspect, scope, key) ?? []);
    const moved = [...names(head).map(() => 'HEAD'), ...names(refs).map((name) => `refs/${name}`)];
    const narrower = { index: names(entries), stashes: names(stashes).length > 0, dangling: names(dangling) };
    return { ...scope, ...narrower, refs: moved, drops: moved, maxBytes: undefined, narrowed: true };
  },

  covers: (scope, key) => scope !== null && ASPECTS.some((aspect) => nameIn(aspect, scope, key) !== undefined),

  livesIn(scope) {
    if (!scope) return [];
    const { gitDir, commonDir, index } = scope;
    return [
      ...(index === true || index.length > 0 ? [`${gitDir}/index`] : []),
      ...(scope.stashes ? [`${commonDir}/refs/stash`, `${commonDir}/logs/refs/stash`] : []),
    ];
  },

  count: countGitItem,
  fold: foldGit,
  hosts: () => [],

  screen({ gitDir, workTree }, { paths }, { bytes }) {
    const [forbidden, index] = [amongPaths(paths), `${gitDir}/index/`];
    return (key) => {
      if (key === undefined) return forbidden(gitDir);
      // The blobs of staged files are all in one pack.
      return bytes > 0 && key.startsWith(index) ? forbidden(`${workTree}/${key.slice(index.length)}`) : undefined;
    };
  },

  describe(key, scope) {
    const aspect = scope && ASPECTS.find((each) => key.startsWith(each.prefix(scope)));
    if (!scope || !aspect) return key;
    return `${aspect.describe(key.slice(aspect.prefix(scope).length))} in ${scope.workTree ?? scope.gitDir}`;
  },
};

function nameIn(aspect: Aspect<object>, scope: Pinned, key: string): string | undefined {
  const prefix = aspect.prefix(scope);
  return key.startsWith(prefix) && aspect.covers(scope, key.slice(prefix.length))
    ? key.slice(prefix.length)
    : undefined;
}

/** A snapshot may have restored a ref or an index whose objects were pruned. An undo treats that as not yet done. */
async function* readAspect(aspect: Aspect<object>, repository: Git, scope: Pinned): AsyncIterable<Item<object>> {
  const items = await collected(aspect.read(repository, scope));
  const checked = scope.narrowed ? items.flatMap(({ meta }) => aspect.objectsOf(meta)) : [];
  const there = new Set(await repository.existing(checked));
  for (const { key, meta } of items) {
    const item = { key: aspect.prefix(scope) + key, meta };
    const whole = !scope.narrowed || aspect.objectsOf(meta).every((oid) => there.has(oid));
    yield whole ? item : { ...item, meta: { ...meta, missing: true }, incidental: true };
  }
}

async function* write(
  batch: Change<object>[],
  repository: Git,
  scope: Pinned,
  from: Pick<Restoring<object, GitScope>, 'payload'>,
): AsyncIterable<Outcome> {
  const work = ASPECTS.map((aspect) => ({
    aspect,
    changes: batch.flatMap((change) => {
      const key = nameIn(aspect, scope, change.key);
      return key === undefined ? [] : [{ ...change, key }];
    }),
  }));
  const needed = work.flatMap(({ aspect, changes }) =>
    changes.flatMap(({ to }) => (to ? aspect.objectsOf(to.meta) : [])),
  );
  const lacking = await bringObjects(repository, [...new Set(needed)], from);
  const undo: Writing = { git: repository, scope };
  for await (const { key, meta } of from.payload()) if (key === 'checked-out' && meta) undo.checkedOut = String(meta);

  for (const { aspect, changes } of work) {
    const outcome = (key: string, rest: Ending): Outcome => ({ ...rest, key: aspect.prefix(scope) + key });
    const broken = new Set(changes.filter(({ to }) => to && aspect.objectsOf(to.meta).some((oid) => lacking.has(oid))));
    const writable = changes.filter((change) => !broken.has(change));
    const detail = 'it needs objects that another ref held when the backup was made, and that have been pruned since';
    for (const { key } of broken) yield outcome(key, { status: 'failed', detail });
    try {
      for await (const each of writable.length > 0 ? aspect.write(writable, undo) : []) yield outcome(each.key, each);
    } catch (error) {
      for (const { key } of writable) yield outcome(key, failed(error));
    }
  }
}

/** Adds the backup's pack only if objects are missing. Returns the objects that are still incomplete. */
async function bringObjects(
  repository: Git,
  needed: string[],
  from: Pick<Restoring<object, GitScope>, 'payload'>,
): Promise<Set<string>> {
  const tips = [...(await listRefs(repository, ['refs/'])).values()].flatMap(({ oid }) => oid ?? []);
  const sound = await repository.existing(tips);
  const lacking = new Set<string>();
  if (await isConnected(repository, needed, sound)) return lacking;
  await importPack(repository, from.payload());
  // Bisect, since only a few among thousands may be at fault.
  const sift = async (oids: string[]): Promise<void> => {
    if (await isConnected(repository, oids, sound)) return;
    if (oids.length === 1) lacking.add(oids[0] as string);
    else for (const half of [oids.slice(0, oids.length >> 1), oids.slice(oids.length >> 1)]) await sift(half);
  };
  await sift(needed);
  return lacking;
}
