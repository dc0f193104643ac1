import { type Aspect, eachChange } from './aspect.ts';
import type { Git } from './program.ts';

export interface StashMeta {
  oid: string;
  message: string;
  /** Who stashed it and when, as the reflog has them. */
  name: string;
  email: string;
  date: string;
  /** How many older stashes there were. Not compared, since it shifts when one of those is dropped. */
  position: number;
}

const LISTED = /^(\w+)\0refs\/stash@\{(.*)\}\0(.*)\0(.*)\0(.*)$/s;

/** Oldest first, keyed by commit. A commit stashed more than once gets one more `+` each time. */
export async function listStashes(git: Git): Promise<Map<string, StashMeta>> {
  const format = ['--format=%H%x00%gD%x00%gn%x00%ge%x00%gs', '--date=raw', '--no-show-signature'];
  const stashes = new Map<string, StashMeta>();
  if ((await git.existing(['refs/stash'])).length === 0) return stashes;
  for (const line of (await git.lines(['log', '--walk-reflogs', ...format, 'refs/stash', '--'])).reverse()) {
    const [, oid = '', date = '', name = '', email = '', message = ''] = LISTED.exec(line) ?? [];
    let key = oid;
    while (stashes.has(key)) key += '+';
    stashes.set(key, { oid, message, name, email, date, position: stashes.size });
  }
  return stashes;
}

export const stashes: Aspect<StashMeta> = {
  prefix: ({ commonDir }) => `${commonDir}/stash/`,
  covers: (scope) => scope.stashes,
  describe: (name) => `stash ${name.slice(0, 10)}`,
  objectsOf: ({ oid }) => [oid],

  async *read(git, scope) {
    if (scope.stashes) for (const [key, meta] of await listStashes(git)) yield { key, meta };
  },

  async *write(changes, { git }) {
    const oldestFirst = changes.toSorted((a, b) => (a.to?.meta.position ?? -1) - (b.to?.meta.position ?? -1));
    yield* eachChange(oldestFirst, async ({ key, to }) => {
      const keys = [...(await listStashes(git)).keys()].reverse();
      if (keys.includes(key)) await drop(git, keys.indexOf(key), keys.length);
      if (to) await insert(git, to.meta);
      return undefined;
    });
  },
};

/** A reflog only grows at its end. So the newer stashes are pushed again on top, and only then are the old lines removed. */
async function insert(git: Git, stash: StashMeta): Promise<void> {
  const all = [...(await listStashes(git)).values()];
  const newer = all.slice(stash.position);
  if (all.length === 0) await git.text(['update-ref', '-d', 'refs/stash']);
  for (const { oid, message, name, email, date } of [stash, ...newer]) {
    const env = { GIT_COMMITTER_NAME: name || 'unknown', GIT_COMMITTER_EMAIL: email, GIT_COMMITTER_DATE: `@${date}` };
    await git.text(['update-ref', '--create-reflog', ...(message ? ['-m', message] : []), 'refs/stash', oid], { env });
  }
  // git logs nothing when a ref is set to the value that it has, and the count is then not to be trusted.
  const count = (await listStashes(git)).size;
  if (count !== all.length + newer.length + 1) return;
  for (const _ of newer) await drop(git, newer.length + 1, count);
}

async function drop(git: Git, depth: number, count: number): Promise<void> {
  if (count === 1) await git.text(['update-ref', '-d', 'refs/stash']);
  else await git.text(['reflog', 'delete', '--updateref', '--rewrite', `refs/stash@{${depth}}`]);
}
