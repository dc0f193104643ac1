import { type Arg, isLiteral, join, show, textOf, unknown } from '../../../shell/arg.ts';
import { optionsOf } from '../../../shell/rules/arguments.ts';
import { parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import type { HttpTarget } from '../target.ts';
import { apiOf, type GhRepository, inAddress, repositoryOf, tokenFor } from './gh-place.ts';
import { judgeRequest, type Request } from './request.ts';

/** A subcommand of gh, as the requests of the REST API that do the same. */
interface Subcommand {
  method: HttpTarget['method'];
  /** Options that change only the resource's own fields. */
  other?: string;
  /** Options with which it changes what belongs to the resource. */
  deeper?: string;
  /** The subcommand only adds, unless given one of the `deeper` options. */
  adds?: boolean;
  /** Options that change something that is not saved. */
  unsaved?: string;
}

const YES = '-y --yes --confirm';
const LABEL = '-c= -d= -n= --color= --description= --name=';

const SUBCOMMANDS: Record<string, Subcommand> = {
  'issue delete': { method: 'DELETE', other: YES },
  'issue edit': {
    method: 'PATCH',
    other: `-t= -b= -F= -m= --title= --body= --body-file= --milestone= --remove-milestone --add-label= --remove-label=
      --add-assignee= --remove-assignee=`,
    unsaved: `--add-project= --remove-project= --add-blocked-by= --remove-blocked-by= --add-blocking= --remove-blocking=
      --add-sub-issue= --remove-sub-issue= --parent= --remove-parent --type= --remove-type --attach=`,
  },
  'issue close': { method: 'PATCH', other: '-r= --reason= --duplicate-of=', deeper: '-c= --comment=' },
  'issue reopen': { method: 'PATCH', deeper: '-c= --comment=' },
  'issue lock': { method: 'PATCH', other: '-r= --reason=' },
  'issue unlock': { method: 'PATCH' },
  'issue comment': {
    method: 'PATCH',
    other: `${YES} -b= -F= --body= --body-file= --create-if-none`,
    deeper: '--edit-last --delete-last',
    adds: true,
  },
  'release delete': { method: 'DELETE', other: `${YES} --cleanup-tag` },
  'release delete-asset': { method: 'DELETE', other: YES },
  'release upload': { method: 'PATCH', deeper: '--clobber', adds: true },
  'release edit': {
    method: 'PATCH',
    other: '-t= -n= -F= --title= --notes= --notes-file= --tag= --target= --draft[=] --prerelease[=] --verify-tag',
    unsaved: '--latest[=] --discussion-category=',
  },
  'label delete': { method: 'DELETE', other: YES },
  'label edit': { method: 'PATCH', other: LABEL },
  'label create': { method: 'PATCH', other: `${LABEL} -f --force` },
  'repo delete': { method: 'DELETE', other: YES },
  'repo archive': { method: 'PATCH', other: YES },
  'repo unarchive': { method: 'PATCH', other: YES },
  'repo rename': { method: 'PATCH', other: YES },
  'repo edit': {
    method: 'PATCH',
    other: `-d= -h= --description= --homepage= --default-branch= --add-topic= --remove-topic= --template[=]
      --enable-issues[=] --enable-wiki[=] --enable-projects[=] --enable-discussions[=] --enable-merge-commit[=]
      --enable-squash-merge[=] --enable-rebase-merge[=] --enable-auto-merge[=] --allow-update-branch[=]
      --delete-branch-on-merge[=] --accept-visibility-change-consequences`,
    unsaved: `--visibility= --allow-forking[=] --squash-merge-commit-message= --enable-advanced-security[=]
      --enable-secret-scanning[=] --enable-secret-scanning-push-protection[=]`,
  },
};

const COMMON = { repository: '-R= --repo=' };

function nameOf(args: readonly Arg[]): string {
  return parseOptions(args, COMMON).operands.slice(0, 2).map(show).join(' ');
}

export const gh: Rule = {
  programs: ['gh'],
  claims: (args) => Object.hasOwn(SUBCOMMANDS, nameOf(args)),
  apply(run) {
    const name = nameOf(run.args);
    const { method, other = '', deeper = '', unsaved = '', adds } = SUBCOMMANDS[name] as Subcommand;
    const options = optionsOf(run, { ...COMMON, other, deeper, unsaved }, run.args, { exact: true });
    const [noun, verb, ...operands] = options.operands;
    const [first] = operands;
    if (adds && !options.has('deeper')) return run.opaque(`no rule takes back gh ${name}`);
    if (options.has('unsaved')) run.opaque(`no rule saves all that gh ${name} is told to change`);
    // `gh repo rename` also points the folder's remote to the new name.
    if (verb === 'rename' && !options.has('repository')) run.opaque('gh repo rename may change a remote');

    const how = { name, method: options.has('deeper') ? 'DELETE' : method };
    const named = (): GhRepository | undefined =>
      repositoryOf(
        run,
        noun === 'repo' && verb !== 'rename' ? (first ?? options.value('repository')) : options.value('repository'),
      );
    const visibility = options.given.findLast(({ spelling }) => spelling === '--visibility')?.value;
    const field: Request['field'] = (wanted) => (wanted === 'visibility' && visibility ? textOf(visibility) : null);
    if (noun === 'repo') return request(run, { ...how, field }, named(), '');
    if (noun === 'issue') {
      for (const issue of operands) {
        const [, number] = /(?:^#?|\/(?:issues|pull)\/)(\d+)(?:[/#?].*)?$/.exec(textOf(issue) ?? '') ?? [];
        const repository = inAddress(textOf(issue) ?? '') ?? named();
        request(run, how, repository, join('/issues/', number ?? (isLiteral(issue) ? unknown(issue) : issue)));
      }
      return;
    }
    const id = isLiteral(first) ? encodeURIComponent(first) : (first ?? unknown('a name'));
    // The tag must be restored first, or restoring the release would create a new one.
    if (run.args.includes('--cleanup-tag')) {
      request(run, how, named(), join('/git/refs/tags/', id));
      run.opaque('gh release delete --cleanup-tag may delete the local tag too');
    }
    request(run, how, named(), join(noun === 'label' ? '/labels/' : '/releases/tags/', id));
  },
};

function request(
  run: Invocation,
  how: { name: string; method: string; field?: Request['field'] },
  repository: GhRepository | undefined,
  route: Arg,
): void {
  const ambient = repository && tokenFor(run, repository.host);
  const url = ambient
    ? join(`${apiOf(repository.host)}repos/${repository.owner}/${repository.name}`, route)
    : unknown('a repository');
  judgeRequest(run, {
    method: how.method,
    field: how.field,
    url,
    headers: [],
    ambient,
    reason: `gh ${how.name} changes`,
  });
}
