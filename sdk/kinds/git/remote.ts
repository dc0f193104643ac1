import { CURRENT_BRANCH, GitRemoteTarget, matchesRef } from '../../../shared/kinds/git/target.ts';
import { inBatches } from '../../../shared/lists.ts';
import { type Change, type Driver, type Outcome, sameItem } from '../driver.ts';
import { addressesOf, checkReach, defaultRemote } from './address.ts';
import { Connection, type Mirror, type Remote } from './mirror.ts';
import { importPack, isConnected, packOf } from './pack.ts';
import { Git, locate, withoutPassword } from './program.ts';
import { listRefs } from './refs.ts';

interface RemoteScope extends Remote {
  refs: string[];
  /** Ids of commits that are reachable both before and after the call. */
  keeps: string[];
}

interface Tip {
  oid: string;
}

const REFS_PER_PUSH = 200;

/** The refs of a remote repository, by address and name. They are read with `ls-remote`, and put back with a lease. */
export const gitRemote: Driver<unknown, RemoteScope | null, Tip> = {
  kind: 'git-remote',
  same: sameItem,

  async resolve(input, door, limits) {
    const target = GitRemoteTarget.parse(input);
    const location = await locate(door, target.repository);
    if (!location) throw new Error('the repository that it pushes from is not there before the call');
    const git = Git.at(door, location);
    const branch = await git.answer(['symbolic-ref', '-q', 'HEAD']);
    const name = target.remote ?? (await defaultRemote(git, branch));
    const addresses = await addressesOf(git, name, location);
    for (const address of addresses) checkReach(address, limits, target.remote?.includes(':') === true);
    const current = branch && target.refs.includes(CURRENT_BRANCH) ? await destinationsOf(git, branch) : [];
    const refs = [...target.refs.filter((pattern) => pattern !== CURRENT_BRANCH), ...current];
    const keeps = await git.existing((target.keeps ?? []).map((revision) => `${revision}^{commit}`));
    return { ...location, name, addresses: [...new Set(addresses.map(withoutPassword))], refs, keeps };
  },

  async *read(scope, door) {
    if (!scope?.refs.length) return;
    const connection = await Connection.to(scope, door);
    for (const address of scope.addresses) {
      for (const [name, oid] of await connection.list(address, scope.refs)) {
        yield { key: `${address} ${name}`, meta: { oid } };
      }
    }
  },

  async *payload(scope, door) {
    if (!scope?.refs.length) return;
    const connection = await Connection.to(scope, door);
    async function* open(pinned: RemoteScope): AsyncIterable<Uint8Array> {
      const mirror = await connection.mirror();
      try {
        yield* await fetchAndPack(connection, mirror, pinned);
      } finally {
        await mirror.remove();
      }
    }
    yield { key: 'pack', meta: {}, content: { open: () => open(scope) } };
  },

  async *apply(changes, door, { scope, payload }) {
    const batch: Change<Tip>[] = [];
    for await (const change of changes) if (gitRemote.covers?.(scope, change.key)) batch.push(change);
    if (!scope || batch.length === 0) return;
    const connection = await Connection.to(scope, door);
    const mirror = await connection.mirror();
    try {
      await importPack(mirror.git, payload());
      for (const plain of scope.addresses) {
        const own = batch.filter(({ key }) => split(key).address === plain);
        const address = connection.withPassword(plain);
        const needed = own.flatMap(({ to }) => to?.meta.oid ?? []);
        // The pack leaves out the history that stayed, which the user's repository may no longer have.
        if (!(await isConnected(mirror.git, needed))) await mirror.fetch(address, ['refs/heads/*', 'refs/tags/*']);
        for (const some of inBatches(own, REFS_PER_PUSH)) yield* await push(mirror.git, address, some);
      }
    } finally {
      await mirror.remove();
    }
  },

  narrow: (scope, keys) => scope && { ...scope, refs: keys.map((key) => split(key).name) },

  covers(scope, key) {
    const { address, name } = split(key);
    return scope ? scope.addresses.includes(address) && matchesRef(scope.refs, name) : false;
  },

  describe(key) {
    const { address, name } = split(key);
    return `${name} on ${address}`;
  },
};

/** A ref's name has no space in it. */
function split(key: string): { address: string; name: string } {
  const at = key.lastIndexOf(' ');
  return { address: key.slice(0, at), name: key.slice(at + 1) };
}

async function destinationsOf(git: Git, branch: string): Promise<string[]> {
  const mode = await git.answer(['config', '--get', 'push.default']);
  if (mode === 'matching') return ['refs/heads/'];
  const upstream = await git.answer(['config', '--get', `branch.${branch.slice('refs/heads/'.length)}.merge`]);
  return upstream && (mode === 'upstream' || mode === 'tracking') ? [branch, upstream] : [branch];
}

async function fetchAndPack(
  connection: Connection,
  mirror: Mirror,
  scope: RemoteScope,
): Promise<AsyncIterable<Uint8Array> | Iterable<Uint8Array>> {
  const [tips, others] = [[] as string[], [] as string[]];
  for (const address of scope.addresses) {
    const listed = await connection.list(address, ['refs/heads/', 'refs/tags/', ...scope.refs]);
    const atStake = [...listed.keys()].filter((name) => matchesRef(scope.refs, name));
    await mirror.fetch(connection.withPassword(address), atStake);
    for (const [name, oid] of listed) (matchesRef(scope.refs, name) ? tips : others).push(oid);
  }
  for (const { oid } of (await listRefs(mirror.git, ['refs/'])).values()) if (oid) tips.push(oid);
  const stay = await mirror.git.existing([...scope.keeps, ...others]);
  return (await packOf(mirror.git, { tips, stay })).content?.open() ?? [];
}

async function push(git: Git, address: string, changes: Change<Tip>[]): Promise<Outcome[]> {
  const leases = changes.map(({ key, from }) => `--force-with-lease=${split(key).name}:${from?.meta.oid ?? ''}`);
  const refspecs = changes.map(({ key, to }) => `${to?.meta.oid ?? ''}:${split(key).name}`);
  const { status, stdout, stderr } = await git.try(['push', '--porcelain', ...leases, '--', address, ...refspecs]);
  const reports = [...stdout.toString().matchAll(/^(.)\t[^\t]*:([^\t]+)\t(.*)$/gm)];
  return changes.map(({ key }): Outcome => {
    const [, flag = status === 0 ? ' ' : '!', , summary = withoutPassword(stderr.trim())] =
      reports.find(([, , name]) => name === split(key).name) ?? [];
    if (flag !== '!') return { key, status: 'applied' };
    return { key, status: summary.includes('stale info') ? 'conflict' : 'failed', detail: summary };
  });
}
