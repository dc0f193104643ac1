import { type Arg, isLiteral, prefixOf, textOf } from '../../../shell/arg.ts';
import type { Options } from '../../../shell/rules/options.ts';
import { CURRENT_BRANCH, type GitRemoteTarget } from '../target.ts';
import { TRANSFER } from './remotes.ts';
import { type Repository, refsMatching, refsNamed, type Subcommand } from './repository.ts';
import { recurses, submodulesOf } from './submodules.ts';

const PUSH = {
  force: '-f --force --force-with-lease[=]',
  remove: '-d --delete',
  mirror: '--mirror',
  prune: '--prune',
  all: '--all --branches',
  tags: '--tags',
  upstream: '-u --set-upstream',
  remote: '--repo=',
  dryRun: '-n --dry-run',
  unverified: '--no-verify',
  other: `${TRANSFER} -o= --push-option= --follow-tags --force-if-includes --thin --signed[=] --verify`,
};
type PushOptions = Options<keyof typeof PUSH>;

export const push: Subcommand = (repository, args) => {
  const options = repository.options(args, PUSH);
  const { run } = repository;
  if (options.has('dryRun') || repository.layout === null) return;
  if (!options.has('unverified')) repository.runsHooks('pre-push');
  if (options.has('upstream')) repository.save({ config: ['branch'] }, 'sets an upstream');
  const [remote = options.value('remote'), ...given] = options.operands;
  // Settings can give a bare push refspecs, or make it a mirror.
  const settings = repository.settings(String.raw`^remote\..*\.(push|mirror)$`);
  if (repository.changed('settings')) repository.unsure('the call has changed settings that may steer git push');
  const own = settings.filter((line) => !isLiteral(remote) || line.startsWith(`remote.${remote}.`));
  const mirror = options.has('mirror') || own.some((line) => /\.mirror( (true|yes|on|1))?$/.test(line));
  const configured = own.flatMap((line) => /\.push (.+)/.exec(line)?.[1] ?? []);
  const refspecs = given.length > 0 ? given : configured;
  const mapped = options.has('remove') ? [] : given.flatMap((refspec) => mappings(repository, refspec, configured));
  const refs = mirror ? ['refs/'] : overwritten(repository, options, [...refspecs, ...mapped]);
  if (refs.length === 0) {
    run.gap('unsupported', 'git push only adds to the remote, and undo leaves that there', false);
    return;
  }
  const pushesSubmodules = recurses(repository) || repository.isOn('push.recursesubmodules');
  if (repository.layout && pushesSubmodules && submodulesOf(repository)?.length !== 0) {
    run.gap('unsupported', "git push may push the submodules too, and their remotes' refs are not saved", false);
  }
  const address = remote === undefined ? undefined : addressOf(repository, remote);
  if (remote !== undefined && address === undefined) {
    run.gap('unresolved', 'git push overwrites refs of a remote that is known only when it runs', true);
    return;
  }
  const sources = refspecs.length > 0 ? refspecs.map((refspec) => textOf(refspec)?.replace(/^\+|:.*/g, '')) : ['HEAD'];
  const keeps = options.has('remove')
    ? []
    : sources.filter((source): source is string => /^[^-\s]\S*$/.test(source ?? ''));
  const target: GitRemoteTarget = { repository: repository.target, ...(address && { remote: address }), refs, keeps };
  run.step({ kind: 'git-remote', target, reason: 'git push overwrites or deletes refs of the remote' });
  const tracking = trackingRefs(repository, address, refs);
  if (tracking.length > 0)
    repository.save({ refs: tracking, drops: tracking, keeps }, 'moves remote-tracking refs', true);
};

/** Where settings may send a branch that is pushed with no destination. */
function mappings(repository: Repository, refspec: Arg, configured: string[]): string[] {
  const [, force, name] = /^(\+?)([^:\s]+)$/.exec(textOf(refspec) ?? '') ?? [];
  if (name === undefined) return [];
  const follows = /^(?:upstream|tracking)$/.test(repository.setting('push.default')?.at(-1) ?? '');
  const upstreams = follows ? repository.setting(`branch.${name.replace(/^(?:refs\/)?heads\//, '')}.merge`) : [];
  return [...configured, ...(upstreams ?? []).map((ref) => `${name}:${ref}`)].map((one) =>
    force ? one.replace(/^\+?/, '+') : one,
  );
}

/** The remote-tracking refs for these refs. Unless restored too, `git status` would not show the undo. */
function trackingRefs(repository: Repository, remote: string | undefined, refs: readonly string[]): string[] {
  const folder = `refs/remotes/${remote ?? 'origin'}/`;
  const ask = (...args: string[]): string => repository.ask(...args)?.trim() ?? '';
  return refs
    .map((ref) => {
      if (ref !== CURRENT_BRANCH) return ref === 'refs/' ? folder : ref;
      return remote ? ask('symbolic-ref', '-q', 'HEAD') : ask('rev-parse', '--symbolic-full-name', '@{push}');
    })
    .map((ref) => ref.replace('refs/heads/', () => folder))
    .filter((ref) => /^refs\/remotes\/[^\s:]+$/.test(ref) && !ref.includes('//'));
}

/** The remote's refs that may lose commits. An ordinary push is refused rather than do that. */
function overwritten(repository: Repository, options: PushOptions, refspecs: readonly Arg[]): string[] {
  const all = options.has('force') || options.has('remove') || options.has('prune');
  const current = repository.changed('branch') ? 'refs/heads/' : CURRENT_BRANCH;
  const whole = [...(options.has('all') ? ['refs/heads/'] : []), ...(options.has('tags') ? ['refs/tags/'] : [])];
  if (refspecs.length === 0) return !all ? [] : whole.length > 0 ? whole : [current];
  const named = refspecs.flatMap((refspec) => {
    if (!all && !/^[+:]./.test(prefixOf(refspec)) && (isLiteral(refspec) || !/^[+:]$/.test(prefixOf(refspec))))
      return [];
    const [source = '', destination = source] = textOf(refspec)?.replace(/^\+/, '').split(':') ?? [];
    if (destination === 'HEAD' || destination === '@') return [current];
    if (destination.startsWith('refs/')) return [refsMatching(destination)];
    const name = destination.replace(/^(?:heads|tags)\//, '') || undefined;
    return [...refsNamed('refs/heads/', [name]), ...refsNamed('refs/tags/', [name])];
  });
  return [...new Set([...named, ...(all ? whole : [])])];
}

/** A remote that the call itself adds or repoints is not yet in the repository's settings. */
function addressOf({ layout, run }: Repository, remote: Arg): string | undefined {
  if (!isLiteral(remote) || !/^[^-\n][^\n]*$/.test(remote)) return undefined;
  const note = layout && `${layout.commonDir}/remotes/${remote}`;
  return (note && run.changed(note) && run.read(note)) || remote;
}
