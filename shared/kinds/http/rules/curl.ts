import { type Arg, baseName, isLiteral, join, prefixOf, show, textOf, unknown } from '../../../shell/arg.ts';
import { wordsOf } from '../../../shell/rules/arguments.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { MAIL_SCHEMES } from '../../mail/rules/curl.ts';
import { curlOnlyFetches } from '../readers.ts';
import { TransportOption } from '../target.ts';
import { type CurlTransfer, parseCurl, type ReadFile, schemeOf } from './curl-line.ts';
import { defaultsOf } from './curlrc.ts';
import { jsonField, judgeRequest, type Request, withScheme } from './request.ts';

/** Protocols for which another rule of curl's says what changes. */
const OTHER_RULES: readonly (string | undefined)[] = MAIL_SCHEMES;

export const curl: Rule = {
  programs: ['curl'],
  apply(run) {
    const read: ReadFile = (path) => run.read(path);
    const args = wordsOf(run, run.args);
    const writes = parseCurl(args, read).some((transfer) => isHttp(transfer) && !curlOnlyFetches(transfer));
    for (const transfer of parseCurl(args, read, writes ? defaultsOf(run) : '')) {
      if (curlOnlyFetches(transfer)) continue;
      for (const url of transfer.urls.filter((each) => !OTHER_RULES.includes(schemeOf(each)))) {
        const { method, body, options } = transfer;
        const sends = body.length > 0 || options.has('form') || options.has('upload');
        if (!/^https?$/.test(schemeOf(url) ?? 'http') || (sends && /^(?:GET|HEAD)$/i.test(show(method))))
          run.opaque('this request of curl may change something on the server');
        else for (const each of addressesOf(url, transfer)) judgeRequest(run, requestOf(run, each, transfer));
      }
    }
  },
};

function isHttp({ urls }: CurlTransfer): boolean {
  return urls.some((url) => schemeOf(url)?.startsWith('http'));
}

/** With what curl adds: an uploaded file's name after a final slash, and the query of `-G` and `--url-query`. */
function addressesOf(written: Arg, { options }: CurlTransfer): Arg[] {
  const url = withScheme(written);
  const named = isLiteral(url) && /^\w+:\/\/[^/?]*$|^[^?]*\/$/.test(url);
  const files = named ? options.values('upload').filter((file) => file !== '-' && file !== '.') : [];
  const urls = files.map((file) => {
    const name = baseName(file);
    return join(
      prefixOf(url).replace(/\/?$/, '/'),
      isLiteral(name) && !/[{[]/.test(name) ? encodeURIComponent(name) : unknown(show(name)),
    );
  });
  const query = options.given
    .filter(({ name }) => name === 'query' || (name === 'data' && options.has('get')))
    .map(({ spelling, value = '' }) => {
      if (!isLiteral(value) || /^[^=]*@/.test(value)) return unknown(show(value));
      return /urlencode|query/.test(spelling) ? value.replace(/(?<==).*/s, encodeURIComponent) : value;
    });
  return (urls.length > 0 ? urls : [url]).map((each) =>
    query.reduce<Arg>((start, pair) => join(start, prefixOf(start).includes('?') ? '&' : '?', pair), each),
  );
}

const LONG_NAMES: Record<string, string> = {
  '-k': '--insecure',
  '-E': '--cert',
  '-x': '--proxy',
  '-n': '--netrc',
  '-b': '--cookie',
};

function requestOf(run: Invocation, url: Arg, { options, method, headers, login, body }: CurlTransfer): Request {
  const { given, value, values } = options;
  // With an equals sign `-b` gives cookies, and otherwise the file that has them.
  const isCookies = (arg: Arg | undefined): boolean => arg !== undefined && prefixOf(arg).includes('=');
  const transport = given.flatMap(({ name, spelling, value }) => {
    const { data: option } = TransportOption.safeParse((LONG_NAMES[spelling] ?? spelling).slice(2));
    return option && !(name === 'cookie' && isCookies(value)) ? [[option, value] as const] : [];
  });
  const implied = [
    ...values('cookie')
      .filter(isCookies)
      .map((cookies) => join('Cookie: ', cookies)),
    ...values('bearer').map((token) => join('Authorization: Bearer ', token)),
    ...values('agent').map((agent) => join('User-Agent: ', agent)),
    ...values('referer').map((referer) => join('Referer: ', referer)),
  ];
  const sent = textOf(body[0]);
  return {
    method,
    url,
    headers: [...headers, ...implied],
    login,
    proxyLogin: value('proxyUser'),
    transport,
    field: jsonField(() => (sent?.startsWith('@') ? run.read(sent === '@-' ? '/dev/stdin' : sent.slice(1)) : sent)),
    // A password after a certificate's name would be kept as a part of that name.
    strange:
      options.unknown.length > 0 ||
      transport.some(([option, name]) => option === 'cert' && show(name ?? '').includes(':')),
  };
}
