import { type Arg, after, isLiteral, join, prefixOf, show, textOf, unknown } from '../../../shell/arg.ts';
import { optionsOf, wordsOf } from '../../../shell/rules/arguments.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { apiOf, defaultHost, repositoryOf, tokenFor } from './gh-place.ts';
import { jsonField, judgeRequest } from './request.ts';

const OPTIONS = {
  method: '-X= --method=',
  header: '-H= --header=',
  field: '-f= -F= --raw-field= --field=',
  input: '--input=',
  host: '--hostname=',
  other: '-i -q= -t= -p= --include --jq= --template= --preview= --paginate --slurp --silent --verbose --cache=',
};

export const ghApi: Rule = {
  programs: ['gh'],
  claims: ([command]) => command === 'api',
  apply(run) {
    const options = optionsOf(run, OPTIONS, wordsOf(run, run.args.slice(1)), { exact: true });
    const { has, value, values } = options;
    const endpoint = filledIn(run, options.operands[0] ?? '');
    const [, elsewhere] = /^https?:\/\/([^/]+)\//.exec(prefixOf(endpoint)) ?? [];
    const host =
      elsewhere?.replace(/^api\.(?=github\.|.*\.ghe\.com$)/, '') ??
      (has('host') ? textOf(value('host')) : defaultHost(run));
    const token = host === undefined ? undefined : tokenFor(run, host);
    const path = prefixOf(endpoint).startsWith('/') ? after(endpoint, 1) : endpoint;
    const url = host === undefined || !token ? unknown(show(endpoint)) : elsewhere ? endpoint : join(apiOf(host), path);

    const input = value('input');
    const fromInput = jsonField(() => run.read(input === '-' ? '/dev/stdin' : (input ?? '')));
    const fromFields = (name: string): string | null | undefined => {
      const field = values('field').findLast((each) => prefixOf(each).startsWith(`${name}=`));
      return field === undefined ? null : textOf(after(field, name.length + 1));
    };
    judgeRequest(run, {
      method: value('method') ?? (has('field') || has('input') ? 'POST' : 'GET'),
      url,
      headers: values('header'),
      // gh sends no token to a host that it has none for.
      ambient: token && (elsewhere ? { ...token, optional: true } : token),
      field: has('input') ? fromInput : fromFields,
      strange: options.unknown.length > 0,
    });
  },
};

function filledIn(run: Invocation, endpoint: Arg): Arg {
  const placeholder = /\{(owner|repo|branch)\}|:(owner|repo|branch)\b/g;
  if (prefixOf(endpoint).search(placeholder) < 0) return endpoint;
  const repository = repositoryOf(run, undefined);
  if (!repository || !isLiteral(endpoint) || /[{:]branch\b/.test(endpoint)) return unknown(show(endpoint));
  return endpoint.replace(placeholder, (name) => (name.includes('owner') ? repository.owner : repository.name));
}
