import { matchesRef } from '../../../shared/kinds/git/target.ts';
import type { Change } from '../driver.ts';
import { type Aspect, eachChange, REFLOG_MESSAGE } from './aspect.ts';
import { asLines, type Git } from './program.ts';

/** A symbolic ref has `symbolic`. HEAD has both, so that a commit made since a switch keeps it from switching back. */
export interface RefMeta {
  oid?: string;
  symbolic?: string;
}

/** Past this many, listing every ref is cheaper than matching each. */
const MOST_PATTERNS = 200;

/** The refs that match, by full name. The stash is not a ref here, but a list. */
export async function listRefs(git: Git, patterns: readonly string[]): Promise<Map<string, RefMeta>> {
  const wanted = patterns.filter((pattern) => pattern.startsWith('refs/'));
  const refs = new Map<string, RefMeta>();
  if (wanted.length === 0) return refs;
  const format = '--format=%(refname) %(objectname) %(symref)';
  for (const line of await git.lines(['for-each-ref', format, ...(wanted.length > MOST_PATTERNS ? [] : wanted)])) {
    const [name = '', oid, symbolic] = line.split(' ');
    if (name !== 'refs/stash' && matchesRef(wanted, name)) refs.set(name, symbolic ? { symbolic } : { oid });
  }
  return refs;
}

export function commitOfHead(git: Git): Promise<string | undefined> {
  return git.answer(['rev-parse', '-q', '--verify', 'HEAD']);
}

export const head: Aspect<RefMeta> = {
  prefix: ({ gitDir }) => `${gitDir}/HEAD`,
  covers: ({ refs }, name) => name === '' && refs.includes('HEAD'),
  describe: () => 'HEAD',
  objectsOf: ({ oid }) => (oid ? [oid] : []),

  async *read(git, { refs }) {
    if (!refs.includes('HEAD')) return;
    const [oid, symbolic] = await Promise.all([commitOfHead(git), git.answer(['symbolic-ref', '-q', 'HEAD'])]);
    yield { key: '', meta: { oid, symbolic } };
  },

  write: (changes, { git }) =>
    eachChange(changes, async ({ to }) => {
      if (!to) return { status: 'kept', detail: 'a repository needs a HEAD' };
      await point(git, 'HEAD', to.meta);
      return undefined;
    }),
};

export const refs: Aspect<RefMeta> = {
  prefix: ({ commonDir }) => `${commonDir}/refs/`,
  covers: (scope, name) => matchesRef(scope.refs, `refs/${name}`),
  describe: (name) => `refs/${name}`.replace(/^refs\/heads\//, 'branch ').replace(/^refs\/tags\//, 'tag '),
  objectsOf: head.objectsOf,

  async *read(git, scope) {
    for (const [name, meta] of await listRefs(git, scope.refs)) yield { key: name.slice('refs/'.length), meta };
  },

  async *write(changes, { git, scope }) {
    const worktrees = await git.lines(['worktree', 'list', '--porcelain']);
    // A first commit is taken back by removing the branch that HEAD was already on.
    const inUse = ({ key, to }: Change<RefMeta>): boolean =>
      !to && `refs/${key}` !== scope.branch && worktrees.includes(`branch refs/${key}`);
    for (const { key } of changes.filter(inUse)) yield { key, status: 'kept', detail: 'it is checked out' };

    const update = (batch: Change<RefMeta>[]): Promise<string> =>
      git.text(['update-ref', '--no-deref', '-m', REFLOG_MESSAGE, '--stdin'], { input: asLines(batch.map(command)) });
    // Removals go first, because `a/b` cannot be made while `a` is there.
    for (const batch of [changes.filter((one) => !one.to && !inUse(one)), changes.filter(({ to }) => to?.meta.oid)]) {
      if (batch.length === 0) continue;
      try {
        await update(batch);
      } catch {
        // A batch is atomic, so retry each change singly.
        yield* eachChange(batch, (change) => update([change]).then(() => undefined));
      }
    }
    yield* eachChange(changes, async ({ key, to }) => {
      if (to?.meta.symbolic) await point(git, `refs/${key}`, to.meta);
      return undefined;
    });
  },
};

/** With the old value, git refuses if the ref has moved since it was read. */
function command({ key, from, to }: Change<RefMeta>): string {
  const old = from?.meta.oid ? ` ${from.meta.oid}` : '';
  return to ? `update refs/${key} ${to.meta.oid}${old}` : `delete refs/${key}${old}`;
}

async function point(git: Git, name: string, { oid, symbolic }: RefMeta): Promise<void> {
  if (symbolic) await git.text(['symbolic-ref', '-m', REFLOG_MESSAGE, '--', name, symbolic]);
  else await git.text(['update-ref', '--no-deref', '-m', REFLOG_MESSAGE, '--', name, oid ?? '']);
}
