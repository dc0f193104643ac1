import { type Arg, after, isLiteral, join, prefixOf, show, textOf, unknown } from '../../../shell/arg.ts';
import { optionsOf, wordsOf } from '../../../shell/rules/arguments.ts';
import type { Options } from '../../../shell/rules/options.ts';
import type { Rule } from '../../../shell/rules/rule.ts';
import { changeOutput } from '../../files/rules/output.ts';
import type { Way } from './access.ts';
import { jsonField, judgeRequest, withScheme } from './request.ts';

const OPTIONS = {
  auth: '-a= --auth=',
  authType: '-A= --auth-type=',
  noNetrc: '--ignore-netrc',
  verify: '--verify=',
  cert: '--cert=',
  key: '--cert-key=',
  scheme: '--default-scheme=',
  raw: '--raw=',
  noInput: '-I --ignore-stdin',
  offline: '--offline',
  output: '-o= --output=',
  download: '-d --download',
  other: `-j -f -h -b -m -v -q -S -F -x -c -p= -s= --json --form --multipart --headers --body --meta --verbose --quiet
    --stream --follow --compress --continue --all --check-status --chunked --path-as-is --sorted --unsorted --print=
    --pretty= --style= --format-options= --timeout= --max-redirects= --response-charset= --response-mime=`,
};
type Given = Options<keyof typeof OPTIONS>;

/** The first separator in a word says what it is: a header, a query parameter, or a part of the body. */
const ITEM = /^((?:[^:=@;\\]|\\.)*)(:=@|:=|:@|==@|==|=@|[:=@;])/s;

export const httpie: Rule = {
  programs: ['http', 'https'],
  apply(run) {
    const options = optionsOf(run, OPTIONS, wordsOf(run, run.args), { exact: true });
    changeOutput(run, options.value('output'));
    if (options.has('download') && !options.has('output')) run.opaque('httpie saves a file that the server names');
    const [first, ...rest] = options.operands;
    if (first === undefined || options.has('offline')) return;
    const hasMethod = isLiteral(first) && /^[a-z]+$/i.test(first) && rest.length > 0;
    const [written = '', ...words] = hasMethod ? rest : options.operands;
    const items = words.map((word) => {
      const [start = '', name = '', separator] = ITEM.exec(prefixOf(word)) ?? [];
      return { name, separator, value: after(word, start.length), word };
    });
    const body = items.filter(({ separator = '=' }) => /^(?::=@?|=@?|@)$/.test(separator));
    // An agent's shell has no terminal, so httpie takes its input for a body, even an empty one.
    const sends = body.length > 0 || options.has('raw') || !options.has('noInput');

    const url = items.reduce(
      (start: Arg, { name, separator, value, word }) => {
        if (!separator?.startsWith('==')) return start;
        const text = separator === '==' && isLiteral(value) ? encodeURIComponent(value) : unknown(show(word));
        return join(start, prefixOf(start).includes('?') ? '&' : '?', `${name}=`, text);
      },
      addressOf(written, textOf(options.value('scheme')) ?? run.program),
    );
    const headers = items.flatMap(({ separator, word }) =>
      separator === ':' ? [word] : separator === ':@' || separator === undefined ? [unknown(show(word))] : [],
    );
    const fromJson = jsonField(() => textOf(options.value('raw')) ?? run.stdin());
    const field = (wanted: string): string | null | undefined => {
      const item = body.findLast(({ name }) => name === wanted);
      return body.length === 0 ? fromJson(wanted) : item ? textOf(item.value) : null;
    };
    const method = hasMethod ? first : sends ? 'POST' : 'GET';
    judgeRequest(run, { method, url, field, strange: options.unknown.length > 0, ...wayOf(options, headers) });
  },
};

/** `:3000/x` is on localhost. */
function addressOf(written: Arg, scheme: string): Arg {
  const start = prefixOf(written);
  if (start.startsWith('://')) return join(scheme, written);
  if (!start.startsWith(':')) return withScheme(written, scheme);
  return join(`${scheme}://localhost`, /^:\d/.test(start) ? written : after(written, 1));
}

function wayOf({ has, value, values }: Given, headers: Arg[]): Way {
  const [auth, type, verify = 'yes'] = [value('auth'), value('authType'), value('verify')];
  const transport: Way['transport'] = [
    ...(auth === undefined && !has('noNetrc') ? [['netrc-optional'] as const] : []),
    ...(type === 'digest' ? [['digest'] as const] : []),
    ...(/^(?:no|false)$/i.test(show(verify)) ? [['insecure'] as const] : []),
    ...(/^(?:no|false|yes|true)$/i.test(show(verify)) ? [] : [['cacert', verify] as const]),
    ...(['cert', 'key'] as const).flatMap((name) => values(name).map((file) => [name, file] as const)),
  ];
  const bearer = auth !== undefined && type === 'bearer';
  return bearer
    ? { headers: [...headers, join('Authorization: Bearer ', auth)], transport }
    : { headers, login: auth, transport };
}
