import { type Arg, isLiteral, textOf } from '../../../shell/arg.ts';
import { type Repository, refsMatching, refsNamed, type Subcommand } from './repository.ts';

/** The options that fetch and push share. */
export const TRANSFER = '-q -v -4 -6 --quiet --verbose --progress --ipv4 --ipv6 --atomic --porcelain';

const FETCH = {
  prune: '-p --prune',
  tags: '-P -f --prune-tags --force',
  shallow: '--depth= --deepen= --shallow-since= --shallow-exclude= --unshallow --update-shallow',
  upstream: '--set-upstream',
  dryRun: '--dry-run',
  other: `${TRANSFER} -a -k -n -t -u -j= --all --append --keep --tags --multiple --jobs= --update-head-ok --refetch`,
};

export const fetch: Subcommand = (repository, args) => {
  const options = repository.options(args, FETCH);
  if (options.has('dryRun')) return;
  saveFetched(repository, options.operands.slice(1), { prunes: options.has('prune'), tags: options.has('tags') });
  if (options.has('upstream')) repository.save({ config: ['branch'] }, 'sets an upstream');
  if (options.has('shallow')) repository.changeOwn('shallow');
  repository.mark('commits');
};

/** Settings can prune, prune tags, and fetch into any ref. */
function saveFetched(repository: Repository, refspecs: readonly Arg[], how: { prunes: boolean; tags?: boolean }): void {
  const configured = repository.settings(String.raw`^remote\..*\.fetch$`).map((line) => line.replace(/^\S+ /, ''));
  const destinations = [...refspecs, ...configured.filter((one) => !one.includes(':refs/remotes/'))].flatMap(
    (refspec) => {
      const [, name] = textOf(refspec)?.split(':') ?? [];
      if (!name) return [];
      return name.startsWith('refs/') ? [refsMatching(name)] : refsNamed('refs/heads/', [name]);
    },
  );
  const tags = how.tags || repository.isOn('fetch.prunetags', 'remote..*.prunetags');
  // A mirror fetches straight into its branches.
  const bare = Boolean(repository.layout && !repository.layout.top);
  const drops = [...(bare ? ['refs/'] : destinations), ...(tags ? ['refs/tags/'] : [])];
  if (drops.length > 0) repository.save({ refs: drops, drops }, 'overwrites refs', bare);
  saveTracking(repository, how.prunes || repository.isOn('fetch.prune', 'remote..*.prune'));
}

/** Remote-tracking refs are copies, so only pruning one can lose commits. */
function saveTracking(repository: Repository, prunes: boolean): void {
  const tracking = ['refs/remotes/'];
  repository.save(
    { refs: [...tracking, 'refs/tags/'], drops: prunes ? tracking : [] },
    'updates remote-tracking refs',
    true,
  );
}

const REMOTE = {
  other:
    '-f -n -p -v -a -d -t= -m= --fetch --tags --mirror[=] --push --add --delete --auto --prune --dry-run --verbose',
};

export const remote: Subcommand = (repository, args) => {
  const [verb, name, address] = repository.options(args, REMOTE).operands;
  const { layout, run } = repository;
  repository.save({ config: ['remote', 'branch'] }, 'changes remotes');
  if (verb === 'set-url' || verb === 'add') {
    const leaves = isLiteral(address) ? { text: address } : undefined;
    if (layout && isLiteral(name)) run.change(`${layout.commonDir}/remotes/${name}`, { covered: true, leaves });
  }
  if (verb === 'set-url' || (verb === 'add' && !args.includes('-f'))) return;
  if (verb === 'update' || verb === 'prune') saveFetched(repository, [], { prunes: true });
  else saveTracking(repository, verb !== 'add' && verb !== 'rename');
  repository.mark('commits');
};
