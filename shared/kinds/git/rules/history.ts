import { type Arg, isLiteral } from '../../../shell/arg.ts';
import { CURRENT_BRANCH } from '../target.ts';
import { awayFrom, differing, type Listing, touchedBy, uncommitted, union, unstaged } from './listings.ts';
import { type Repository, refsNamed, revisions, type Subcommand } from './repository.ts';
import { against, fewer, rewrite } from './work-tree.ts';

const BRANCH = [CURRENT_BRANCH];
const MESSAGE_HOOKS = ['prepare-commit-msg', 'post-commit'];
const SIGNING = '-S[=] --gpg-sign[=] --signoff';
const STRATEGY = '-X= --strategy= --strategy-option= --rerere-autoupdate';

const COMMIT = {
  amend: '--amend',
  all: '-a -i -o -p --all --include --only --patch --interactive',
  unverified: '-n --no-verify',
  dryRun: '--dry-run --short --porcelain --long',
  other: `-m= -F= -C= -c= -t= -e -q -s -v -z -u[=] --message= --file= --reuse-message= --reedit-message= --template=
    --edit --quiet --verbose --untracked-files[=] --author= --date= --cleanup= --fixup= --squash= --trailer= --status
    --allow-empty --allow-empty-message --reset-author --verify ${SIGNING}`,
};

export const commit: Subcommand = (repository, args) => {
  const options = repository.options(args, COMMIT);
  if (options.has('dryRun')) return;
  const checks = options.has('unverified') ? [] : ['pre-commit', 'commit-msg'];
  repository.runsHooks(...checks, ...MESSAGE_HOOKS, ...(options.has('amend') ? ['post-rewrite'] : []));
  if (options.has('all') || options.operands.length > 0) {
    const paths = repository.layout && !repository.run.afterChanges ? unstaged(repository) : undefined;
    repository.save({ index: paths ? fewer(paths) : true }, 'stages files');
  }
  const replaces = options.has('amend') || options.uncertain;
  const lost = replaces ? { drops: BRANCH, keeps: revisions(repository, 'HEAD^1', 'HEAD^2') } : {};
  repository.save({ refs: BRANCH, ...lost }, replaces ? 'replaces the last commit' : 'moves the branch');
  repository.changeUnfinished(/^(?!rebase)/);
  repository.mark('commits');
};

/** What all commands that bring commits into the current branch have in common. */
function bring(repository: Repository, listing: () => Listing, discards: boolean): void {
  // A setting can make any of them stash uncommitted work first.
  const index = rewrite(repository, () => union(listing(), uncommitted(repository)), { discards });
  repository.save({ refs: BRANCH, index }, 'moves the branch and rewrites files');
  repository.changeUnfinished();
  repository.mark('commits');
}

const MERGING = `-m= -F= -s= -e -n -q -v --message= --file= --edit --quiet --verbose --ff --ff-only --squash --commit
  --stat --log[=] --autostash --allow-unrelated-histories --progress --verify --verify-signatures --cleanup=
  ${SIGNING} ${STRATEGY}`;
const MERGE = { abort: '--abort', resume: '--continue --quit', other: `${MERGING} --into-name= --overwrite-ignore` };

export const merge: Subcommand = (repository, args) => {
  const options = repository.options(args, MERGE);
  const ends = options.has('abort') || options.has('resume');
  if (!options.has('abort')) repository.runsHooks('pre-merge-commit', 'commit-msg', 'post-merge', ...MESSAGE_HOOKS);
  const others = ends ? [] : options.operands.length > 0 ? options.operands : ['@{upstream}'];
  const listing = (): Listing =>
    union(...others.map((other) => against(repository, other, (id) => awayFrom(repository, id))));
  bring(repository, listing, options.has('abort'));
};

const PULL = { other: `${MERGING} -r -f -p -t --rebase[=] --force --prune --tags --all --depth= --unshallow` };

/** What a pull brings is not known until it has fetched. A setting can make it a rebase. */
export const pull: Subcommand = (repository, args) => {
  repository.options(args, PULL);
  const keeps = revisions(repository, '@{upstream}');
  repository.save({ refs: ['HEAD', ...BRANCH, 'refs/tags/'], drops: BRANCH, keeps }, 'may rewrite the branch');
  bring(repository, () => undefined, false);
};

const PICK = {
  abandon: '--abort --skip',
  resume: '--continue --quit',
  other: `-e -n -r -s -x -m= --edit --no-commit --mainline= --ff --allow-empty --allow-empty-message --cleanup=
    --keep-redundant-commits --empty= --reference ${SIGNING} ${STRATEGY}`,
};

/** `cherry-pick` and `revert`. */
export const pick: Subcommand = (repository, args) => {
  const options = repository.options(args, PICK);
  repository.runsHooks(...MESSAGE_HOOKS);
  if (options.has('abandon')) repository.save({ refs: BRANCH, drops: BRANCH }, 'may move the branch back');
  const { operands } = options;
  const listing = (): Listing => {
    if (operands.length === 0 || !operands.every(isLiteral)) return undefined;
    const ends = operands.flatMap((operand) => operand.replace(/^\^/, '').split(/\.{2,3}/)).filter(Boolean);
    return union(touchedBy(repository, operands), ...ends.map((end) => renamedSince(repository, end)));
  };
  bring(repository, listing, options.has('abandon'));
};

/** A change to a file follows it to its new name, which is among the files that only HEAD has. */
export function renamedSince(repository: Repository, commit: Arg): Listing {
  return against(repository, commit, (id) => awayFrom(repository, id, '--diff-filter=D'));
}

export const am: Subcommand = (repository, args) => {
  const abandons = args.includes('--abort') || args.includes('--skip');
  if (abandons) repository.save({ refs: BRANCH, drops: BRANCH }, 'may move the branch back');
  bring(repository, () => undefined, abandons);
};

const REBASE = {
  onto: '--onto=',
  scripted: '-i -x= --interactive --exec= --root',
  updateRefs: '--update-refs',
  abandon: '--abort --skip',
  resume: '--continue --quit --edit-todo --show-current-patch',
  other: `-f -m -n -q -v -s= -r[=] -C= --force-rebase --merge --apply --quiet --verbose --stat --autostash --autosquash
    --rebase-merges[=] --keep-base --keep-empty --empty= --fork-point --verify --ff --reapply-cherry-picks
    --committer-date-is-author-date --reset-author-date --ignore-date --ignore-whitespace --whitespace=
    ${SIGNING} ${STRATEGY}`,
};

export const rebase: Subcommand = (repository, args) => {
  const options = repository.options(args, REBASE);
  repository.runsHooks('pre-rebase', 'post-checkout', 'post-rewrite', ...MESSAGE_HOOKS);
  const [upstream = '@{upstream}', branch] = options.operands;
  const onto = options.value('onto') ?? upstream;
  const underWay = options.has('abandon') || options.has('resume');
  const many = options.has('updateRefs') || repository.setting('rebase.updateRefs')?.length !== 0;
  const named = underWay ? rebased(repository) : branch === undefined ? [] : refsNamed('refs/heads/', [branch]);
  const drops = [...BRANCH, ...(many ? ['refs/heads/'] : named)];
  const keeps = underWay ? [] : revisions(repository, onto);
  repository.save({ refs: ['HEAD', ...drops], drops, keeps }, 'rewrites commits');

  const listing = (): Listing => {
    const tip = repository.resolve(branch ?? 'HEAD');
    if (underWay || options.has('scripted') || !tip) return undefined;
    return union(
      against(repository, upstream, (id) => touchedBy(repository, [`${id}..${tip}`])),
      against(repository, onto, (id) => differing(repository, id)),
      awayFrom(repository, tip),
    );
  };
  bring(repository, listing, options.has('abandon'));
  if (underWay || branch !== undefined) repository.mark('branch');
};

/** The branch of a rebase that is under way. HEAD is detached meanwhile. */
function rebased({ layout, run }: Repository): string[] {
  const name = layout ? run.read(`${layout.gitDir}/rebase-merge/head-name`)?.trim() : undefined;
  return [name !== undefined && /^refs\/heads\/\S+$/.test(name) ? name : 'refs/heads/'];
}

/** `filter-branch` and `filter-repo` run code of the caller's, and may rewrite every ref and then prune. */
export const filter: Subcommand = (repository) => {
  const everything = ['HEAD', 'refs/'];
  const index = rewrite(repository, () => undefined, { discards: true });
  const stake = { refs: everything, drops: everything, index, stashes: true, config: ['remote', 'branch'] };
  repository.save(stake, 'rewrites history');
  repository.unsure(`${repository.command} runs filters`);
  repository.mark('commits', 'stashes');
};
