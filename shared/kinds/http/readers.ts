import { type Arg, textOf } from '../../shell/arg.ts';
import {
  allMatch,
  always,
  asArgs,
  each,
  given,
  only,
  type Reader,
  type Readers,
  subcommands,
  valuesOf,
} from '../../shell/rules/reader.ts';
import { type CurlTransfer, parseCurl } from './rules/curl-line.ts';
import { parseWget, type WgetLine, wgetMethod } from './rules/wget-line.ts';

/** In other protocols, such as dict, gopher and telnet, the address can hold a command. */
const FETCHED_URL = /^((https?|ftps?|file):\/\/|(?!(dict|imap|smtp|pop3|ldap)\.)[\w.[\]:@-]+(\/(?!\/)|\?|$))/i;
const PLAIN_HEADER = /^(?!@|x-(http-)?method)/i;
const PLAIN_QUERY = /^(?!.*[?&]_method=)/is;
const STREAM = /^(-|\/dev\/(null|stdout|stderr))$/;

const all = (args: readonly Arg[], pattern: RegExp): boolean => allMatch(args.map(textOf), pattern);

/** Whether a request only fetches: a GET or a HEAD, which neither its addresses nor its headers make anything else. */
export function onlyFetches(method: Arg, urls: readonly Arg[], headers: readonly Arg[]): boolean {
  return (
    all([method], /^(GET|HEAD)$/) && all(urls, FETCHED_URL) && all(urls, PLAIN_QUERY) && all(headers, PLAIN_HEADER)
  );
}

export function curlOnlyFetches({ options, method, headers, body }: CurlTransfer): boolean {
  const sends = body.length > 0 || options.has('form') || options.has('upload');
  return !sends && onlyFetches(method, [...options.operands, ...options.values('url')], headers);
}

/** `-w` can write to a file that its format names. */
export function curlOnlyPrintsReport({ options }: CurlTransfer): boolean {
  return all(options.values('report'), /^(?!@|.*%output\{)/s);
}

export function wgetOnlyFetches(line: WgetLine): boolean {
  return !line.has('body') && onlyFetches(wgetMethod(line), line.operands, line.values('header'));
}

const curl: Reader = (args) =>
  parseCurl(asArgs(args)).every((transfer) => {
    const { unknown, has, values } = transfer.options;
    const prints = !has('remoteName') && !has('serverName') && all([...values('output'), ...values('record')], STREAM);
    return unknown.length === 0 && prints && curlOnlyPrintsReport(transfer) && curlOnlyFetches(transfer);
  });

const wget: Reader = (args) => {
  const line = parseWget(asArgs(args));
  const { unknown, has, values } = line;
  const prints = (has('output') || has('spider')) && all([...values('output'), ...values('record')], STREAM);
  return unknown.length === 0 && prints && !has('serverName') && wgetOnlyFetches(line);
};

/** With a field and no method, `gh api` sends a POST. */
const ghApi = only(
  `-i -X= -H= -q= -t= -f= -F= --method= --header= --jq= --template= --field= --raw-field= --hostname= --include
   --paginate --slurp`,
  (scan) =>
    allMatch(valuesOf(scan, '-X --method'), /^(GET|HEAD)$/i) &&
    allMatch(valuesOf(scan, '-H --header'), /^(accept|x-github-api-version):/i) &&
    (given('-X --method')(scan) || !given('-f -F --field --raw-field')(scan)),
);

const gh = subcommands(
  {
    ...each(
      'issue repo release workflow gist label secret variable cache ruleset project',
      subcommands(each('list ls view status', always), '-R= --repo='),
    ),
    pr: subcommands(each('list ls view status diff checks', always), '-R= --repo='),
    run: subcommands(each('list ls view watch', always), '-R= --repo='),
    auth: subcommands({ status: always }),
    ...each('search status version', always),
    api: ghApi,
  },
  '-R= --repo=',
);

export const readers: Readers = { other: { curl, wget, gh } };
