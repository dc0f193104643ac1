import path from 'node:path';
import { isNeverHost } from '../../../shared/privacy/hosts.ts';
import { GapError } from '../../system/gap-error.ts';
import type { Limits } from '../driver.ts';
import type { Git, Location } from './program.ts';

/** `scheme://user@host:port/path`, or ssh's short `user@host:path`. */
const HOST = /^(?:(?!file:)[a-z][\w+.-]*:\/\/(?:[^/]*@)?(\[.*?\]|[^/:]+)|(?:[^/:]*@)?(\[.*?\]|[^/:]+):(?!\/\/))/i;
/** git hands such an address to the program `git-remote-NAME`. */
const HELPER = /^[\w+.-]+::|^(?!(?:https?|ssh|git|file):)[\w+.-]+:\/\//i;

/** Where a push to `remote` goes: a remote may have several addresses. A path comes back absolute. */
export async function addressesOf(git: Git, remote: string, { workTree, gitDir }: Location): Promise<string[]> {
  const named = await git.answer(['remote', 'get-url', '--push', '--all', '--', remote]);
  const addresses = named?.split('\n') ?? (await git.lines(['ls-remote', '--get-url', '--', remote]));
  return addresses.map((address) =>
    /^(?:[^/]*:|~)/.test(address) ? address : path.posix.resolve(workTree ?? gitDir, address),
  );
}

/** The remote that a bare `git push` uses. */
export async function defaultRemote(git: Git, branch: string | undefined): Promise<string> {
  const section = `branch.${branch?.slice('refs/heads/'.length)}`;
  for (const name of [`${section}.pushRemote`, 'remote.pushDefault', `${section}.remote`]) {
    const remote = await git.answer(['config', '--get', name]);
    if (remote) return remote;
  }
  const remotes = await git.lines(['remote']);
  return remotes.length === 1 ? (remotes[0] as string) : 'origin';
}

/** Throws unless policy allows the address. One that the call `spells` out, unlike a remote's, also needs approval. */
export function checkReach(address: string, { never, remote, approval }: Limits, spells: boolean): void {
  if (/^(?:ext|fd)::/.test(address)) throw new GapError('unsupported', 'its address is a command to run');
  const unapproved = `the call is not approved yet, and its address names a helper. ${approval?.pending}`;
  if (spells && approval?.pending && HELPER.test(address)) throw new GapError('unapproved', unapproved);
  const [, long, short] = HOST.exec(address.replace(/^[\w+.-]+::(?=.*:)/, '')) ?? [];
  const host = (long ?? short)?.replace(/[[\]]/g, '').toLowerCase();
  if (host === undefined) return;
  if (remote === false) throw new GapError('excluded', `policy (doors.remote) does not let a backup reach ${host}`);
  if (isNeverHost(never.hosts, host)) {
    throw new GapError('excluded', `policy never captures anything on ${host}`);
  }
  if (spells) approval?.admit(host);
}
