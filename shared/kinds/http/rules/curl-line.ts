import { type Arg, isLiteral, prefixOf, show, unknown } from '../../../shell/arg.ts';
import { type Options, parseOptions } from '../../../shell/rules/options.ts';

/** Every option of curl that a rule knows. Any other makes a command opaque. */
const CURL = {
  url: '--url=',
  request: '-X= --request=',
  head: '-I --head',
  get: '-G --get',
  noGlobs: '-g --globoff',
  query: '--url-query=',
  data: '-d= --data= --data-ascii= --data-binary= --data-raw= --data-urlencode=',
  json: '--json=',
  form: '-F= --form= --form-string=',
  upload: '-T= --upload-file=',

  header: '-H= --header=',
  agent: '-A= --user-agent=',
  referer: '-e= --referer=',
  cookie: '-b= --cookie=',
  user: '-u= --user=',
  bearer: '--oauth2-bearer=',
  netrc: '-n --netrc --netrc-optional --netrc-file=',
  scheme: '--basic --digest --anyauth --ntlm --negotiate --aws-sigv4= --login-options= --sasl-ir',
  tls: '-k --insecure -E= --cert= --key= --cacert= --capath= --ssl --ssl-reqd',
  route: '-x= --proxy= --noproxy= --resolve= --connect-to= --unix-socket=',
  proxyUser: '-U= --proxy-user=',
  config: '-K= --config=',
  noConfig: '-q --disable',

  output: '-o= --output=',
  remoteName: '-O --remote-name --remote-name-all',
  serverName: '-J --remote-header-name',
  folder: '--output-dir=',
  record: '-c= -D= --cookie-jar= --dump-header= --trace= --trace-ascii= --stderr= --etag-save=',
  envelope: '--mail-from= --mail-rcpt= --mail-auth= --crlf',
  report: '-w= --write-out=',
  other: `-s -S -L -f -i -v -N -4 -6 -# -0 -Z -R -m= -r= -y= -Y= -z= -C= --silent --show-error --location
    --location-trusted --post301 --post302 --post303 --fail --fail-with-body --fail-early --include --show-headers
    --verbose --no-buffer --ipv4 --ipv6 --progress-bar --no-progress-meter --compressed --http1.0 --http1.1 --http2
    --http2-prior-knowledge --http3 --tlsv1.2 --tlsv1.3 --parallel --path-as-is --raw --retry-connrefused
    --retry-all-errors --max-time= --range= --connect-timeout= --retry= --retry-delay= --retry-max-time= --max-redirs=
    --max-filesize= --limit-rate= --proto= --time-cond= --remote-time --continue-at= --create-dirs --remove-on-error`,
};
export type CurlOption = keyof typeof CURL;

/** What curl is told between two `--next`: one set of options, for any number of addresses. */
export interface CurlTransfer {
  /** The transfer's options, with those from config files first. */
  readonly options: Options<CurlOption>;
  /** With `{a,b}` and `[1-3]` spelled out. Past `MOST_URLS`, only the start of the address is known. */
  readonly urls: readonly Arg[];
  /** For HTTP: `-X`, or what the other options imply. Other protocols read `options.value('request')`. */
  readonly method: Arg;
  /** Each `Name: value`, with `@file` read. */
  readonly headers: readonly Arg[];
  /** `user:password`, as `-u` gives it. */
  readonly login: Arg | undefined;
  /** The values of `-d` and `--json` that are sent as the body. */
  readonly body: readonly Arg[];
}

/** A file's text: `null` if there is none, `undefined` if it is not known. `-` is asked for as `/dev/stdin`. */
export type ReadFile = (path: Arg) => string | null | undefined;

const MOST_URLS = 200;

/**
 * Reads curl's arguments. What cannot be understood, such as a config file that `read` does not tell, is in a
 * transfer's `options.unknown`. `defaults` is the text of the user's `.curlrc`.
 *
 * @example
 * for (const { urls, login, options } of parseCurl(run.args, (path) => run.read(path))) …
 */
export function parseCurl(args: readonly Arg[], read: ReadFile = () => undefined, defaults = ''): CurlTransfer[] {
  const parts: Arg[][] = [configArguments(defaults)];
  for (const arg of args) {
    if (arg === '--next' || arg === '-:') parts.push([]);
    else parts.at(-1)?.push(arg);
  }
  const text: ReadFile = (path) => read(path === '-' ? '/dev/stdin' : path);
  return parts.map((part) => transferOf(withConfig(part, text), text));
}

/** An address's scheme in lower case, as curl guesses it when there is none. Undefined if it is not known. */
export function schemeOf(url: Arg): string | undefined {
  const start = prefixOf(url);
  const [, written] = /^([a-z][\w+.-]*):\//i.exec(start) ?? [];
  if (written !== undefined) return written.toLowerCase();
  if (!isLiteral(url) && !start.includes('/')) return undefined;
  return /^(?:[^/]*@)?(ftp|dict|ldap|imap|smtp|pop3)\./i.exec(start)?.[1]?.toLowerCase() ?? 'http';
}

function withConfig(args: readonly Arg[], read: ReadFile): Options<CurlOption> {
  const own = parseOptions(args, CURL, { exact: true });
  const texts = own.values('config').map(read);
  if (texts.length === 0) return own;
  const all = parseOptions([...texts.flatMap((text) => configArguments(text ?? '')), ...args], CURL, { exact: true });
  const unread = texts.includes(undefined) || all.values('config').length > texts.length;
  return unread ? { ...all, unknown: [...all.unknown, '--config'] } : all;
}

const ESCAPES: Record<string, string> = { t: '\t', n: '\n', r: '\r', v: '\v' };

/** A config file has one option a line, whose dashes may be left out. */
function configArguments(text: string): string[] {
  return text.split('\n').flatMap((written) => {
    const line = written.trim();
    const [start, name = ''] = /^(-\S+)\s*/.exec(line) ?? /^([^\s=:#/*]+)[\s=:]*/.exec(line) ?? [];
    if (start === undefined) return [];
    const [, quoted, bare] = /^(?:"((?:[^"\\]|\\.)*)|([^\s#]\S*))/.exec(line.slice(start.length)) ?? [];
    const value = quoted?.replace(/\\(.)/g, (_, letter: string) => ESCAPES[letter] ?? letter) ?? bare;
    return [name.startsWith('-') ? name : `--${name}`, ...(value === undefined ? [] : [value])];
  });
}

function transferOf(options: Options<CurlOption>, read: ReadFile): CurlTransfer {
  const { has, value, values } = options;
  const sends = (has('data') || has('json')) && !has('get');
  const implied = has('upload') ? 'PUT' : sends || has('form') ? 'POST' : has('head') ? 'HEAD' : 'GET';
  const written = [...options.operands, ...values('url')];
  return {
    options,
    urls: has('noGlobs') ? written : written.flatMap(spelledOut),
    method: value('request') ?? implied,
    headers: values('header').flatMap((header) => headerLines(header, read)),
    login: value('user'),
    body: sends ? [...values('data'), ...values('json')] : [],
  };
}

function headerLines(header: Arg, read: ReadFile): Arg[] {
  if (!prefixOf(header).startsWith('@')) return [header];
  const text = isLiteral(header) ? read(header.slice(1)) : undefined;
  if (text === undefined) return [unknown(show(header), { single: true })];
  return (text ?? '').split('\n').flatMap((line) => line.trim() || []);
}

const VARYING = /(\\[[\]{}]|\{[^{}]*\}|\[(?:\d{1,15}-\d{1,15}|[a-zA-Z]-[a-zA-Z])(?::\d{1,9})?\])/;

function spelledOut(url: Arg): Arg[] {
  if (!isLiteral(url)) return [url];
  const parts = url.split(VARYING);
  let urls = [''];
  for (const [at, part] of parts.entries()) {
    const choices = at % 2 === 0 ? [part] : choicesOf(part);
    if (urls.length * choices.length > MOST_URLS) return [unknown(url, { prefix: parts[0], single: true })];
    urls = urls.flatMap((start) => choices.map((choice) => start + choice));
  }
  return urls;
}

/** Expands one part of a URL pattern, to at most `MOST_URLS` + 1 choices. */
function choicesOf(part: string): string[] {
  if (part.startsWith('\\')) return [part.slice(1)];
  if (part.startsWith('{')) return part.slice(1, -1).split(',');
  const [from = '', to = '', step = '1'] = part.slice(1, -1).split(/[-:]/);
  const letters = /\D/.test(from);
  const [first = 0, last = 0] = [from, to].map((end) => (letters ? end.charCodeAt(0) : Number(end)));
  const length = Math.min(Math.floor((last - first) / (Number(step) || 1)) + 1, MOST_URLS + 1);
  return Array.from({ length }, (_, at) => first + at * Number(step)).map((each) =>
    letters ? String.fromCharCode(each) : String(each).padStart(from.startsWith('0') ? from.length : 0, '0'),
  );
}
