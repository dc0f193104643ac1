import { isSecretName, isSetting } from './names.ts';
import { urlPasswords } from './urls.ts';

export type Span = readonly [start: number, end: number];

const TOKEN_FORMATS = [
  /(?:gh[pousr]_|github_pat_|gl(?:pat|rt|dt|ptt)-|npm_|pypi-|hf_|dckr_pat_|do[por]_v1_|shp(?:at|ss|ca)_)[\w-]{20,}/,
  /(?:sbp_|sb_secret_|lin_api_|ntn_|gsk_|xai-|r8_|whsec_|GOCSPX-|AIza|ATATT|AGE-SECRET-KEY-|tskey-)[\w-]{20,}/,
  /sk-(?=[\w-]{0,64}[\dA-Z])[\w-]{20,}/,
  /[sr]k_(?:live|test)_\w{10,}/,
  /(?:xox[abeprs]|xapp)-[\w-]{10,}/,
  /(?:AKIA|ASIA)[A-Z\d]{16}\b/,
  /(?:ya29|hv[sbr])\.[\w-]{20,}/,
  /SG\.[\w-]{16,}\.[\w-]{16,}/,
  /eyJ[\w-]{8,}(?:\.[\w-]*){2,4}/,
];

/** Patterns whose first group is the secret. */
const PATTERNS = [
  new RegExp(`(?<![\\w-])(${TOKEN_FORMATS.map(({ source }) => source).join('|')})`, 'dg'),
  /https?:\/\/([\w-]{20,256})@/dg,
  /\b(?:redis|valkey)s?:\/\/([^\s'"@:/]{1,256})@/dg,
  // A line of `.pgpass`.
  /(?:^|['"])[\w.*-]{1,256}:(?:\d{2,5}|\*):(?:[A-Za-z_][\w-]{0,63}|\*):(?:[A-Za-z_][\w.@-]{0,63}|\*):((?:[^\s'"\\]|\\[:\\]){1,256})/dgm,
  /\bPASSWORD {1,8}\\?\$\w{0,16}\\?\$([^\s$\\]{1,256})\\?\$/dgi,
  /[?&](?:key|sig|code|jwt|session|sessionid)=([\w%.~+/=-]{8,})/dgi,
  /(?:hooks\.slack\.com\/services|discord(?:app)?\.com\/api\/webhooks)\/([\w/-]+)/dg,
  /\bBearer {1,8}(?=[\w.~+/-]{0,64}\d)([\w.~+/=-]{8,})/dg,
  /\b(?:echo|printf)(?: -n| ['"]?%s['"]?)? ['"]?([^\s'"|;&]{1,4096})['"]? ?\|[^\n|;&]{0,256}--(?:password-stdin|with-token)\b/dg,
];

/** Patterns that are followed by a secret value. */
const INTRODUCTIONS = [
  /\b(?:PASSWORD|IDENTIFIED(?: {1,8}WITH {1,8}\w{1,64})? {1,8}BY)[ (]{1,8}E?(?=\\?['"])/gi,
  /^[ \t]{0,16}(?:-[uU]|(?:--)?(?:proxy-)?user)[ \t=:]{1,16}"?[^\s:"]{1,256}:(?!\/\/)/gm,
  /\bmachine \S{1,256}\s{1,16}login \S{1,256}\s{1,16}password /g,
  /\b(?:SET {1,8}PASSWORD {1,8}FOR {1,8}[^\s=]{1,256}|PRAGMA {1,8}(?:re)?key) {0,8}= {0,8}(?=\\?['"])/gi,
  /\b(?:requirepass|masterauth) {1,8}/gi,
  /\.(?:auth|changeUserPassword)\( {0,8}\\?['"][^'"\n]{1,256}['"], {0,8}/g,
];

/** Commands of Redis's, which may stand far from its client, in a pipe or a heredoc. A secret value follows the match. */
const REDIS_INTRODUCTIONS = [
  /(?<=^|['"]|\\n)AUTH {1,8}(?:[\w.-]{1,64} {1,8}(?=[^\s|;&<>]))?/gim,
  /(?<=\bSETUSER [^\n|;&]{1,256})(?:(?<=['"])>|\\>| >(?=[^\s/&>]))/gi,
];

/** The separator between two words of a command: blanks, and backslash line continuations. */
const GAP = String.raw`(?:[ \t]|\\\r?\n){1,64}`;
/** In these patterns a space, as ` +` or ` *`, stands for any such gap. */
const spaced = ({ source, flags }: RegExp): RegExp =>
  new RegExp(source.replaceAll(' +', GAP).replaceAll(' *', `(?:${GAP})?`), flags);
const BEFORE_WORD = spaced(/ +(?![-\s]|\\\r?\n)/y);

/** Short options that carry a secret only for some programs. Its value follows the match. */
const PROGRAM_OPTIONS = [
  [/(?<!name )\b(?:mysql\w{0,8}|mariadb(?:-\w{1,8})?|7z[az]?)\s/g, /\s-[ABNfstv]{0,8}p/g],
  [/\b(?:mysqladmin|mariadb-admin)\s/g, /\spassword +/g],
  [
    /\b(?:curl|https?|xh)\s/g,
    /\s(?:-[a-zA-Z]{0,8}[uU] *|-a +|--(?:proxy-)?user(?: +|=))['"]?[^\s:'"]{0,256}:(?!\/\/)/g,
  ],
  [/\bcurl\s/g, /\s(?:-b|--oauth2-bearer) +/g],
  [/\b(?:redis|valkey)-cli\s/g, /\s(?:-a +|(?:AUTH|auth) +(?:[\w.-]{1,64} +(?=[\w'"]))?)/g],
  [/\bsshpass(?= )/g, /^ +-p */g],
  [/\b(?:mongo\w{0,8}|(?:docker|podman|az|oc|registry) login)\s/g, /\s-p */g],
  [/\b(?:sqlcmd|zip|unzip)\s/g, /\s-P */g],
  [/\bopenssl\s/g, /\s(?:-k +|pass:)/g],
  [/\bvault kv (?:put|patch)\s/g, /\s['"]?\w[\w.-]{0,256}=/g],
  [/\bgh secret set\s/g, /\s(?:-b|--body)(?: +|=)/g],
].map(([program, option]) => [program as RegExp, spaced(option as RegExp)] as const);

/**
 * Where a text holds secrets. The spans are in no order, and may overlap. Each pattern in this file starts only at the
 * start of a word or repeats a bounded number of times, so the scan is linear.
 */
export function findSecrets(text: string): Span[] {
  const matches = PATTERNS.flatMap((pattern) => Array.from(text.matchAll(pattern), ({ indices }) => indices?.[1]));
  const introductions = /\b(?:redis|valkey)-cli\b/.test(text)
    ? [...INTRODUCTIONS, ...REDIS_INTRODUCTIONS]
    : INTRODUCTIONS;
  const values = introductions.flatMap((pattern) =>
    Array.from(text.matchAll(pattern), (match) => valueAt(text, match.index + match[0].length)),
  );
  const others = [urlPasswords, namedValues, optionValues, privateKeys].flatMap((find) => [...find(text)]);
  const spans = [...matches, ...values, ...others].filter((span) => span !== undefined);
  return spans.concat(assignedTo(text, spans));
}

/** A variable used in a secret's position holds a secret, so the values that the text assigns to it are secrets too. */
function assignedTo(text: string, spans: readonly Span[]): Span[] {
  const names = new Set(spans.flatMap((span) => /^\$\{?([A-Za-z_]\w*)\}?$/.exec(text.slice(...span))?.[1] ?? []));
  const assignments = names.size === 0 ? [] : [...text.matchAll(/(?<![\w$.-])(\w{1,256})=/g)];
  return assignments.flatMap(({ index, 0: { length }, 1: name = '' }) => {
    const span = names.has(name) ? valueAt(text, index + length) : undefined;
    return span ? [span] : [];
  });
}

function matchAt(pattern: RegExp, text: string, at: number): string {
  pattern.lastIndex = at;
  return pattern.exec(text)?.[0] ?? '';
}

const BARE_VALUE = /(?:[^\s'"`;&|<>()\\]|\\[^\snrt'"]){1,4096}/y;
/** Double quotes, single quotes with the shell's `'\''` inside, and double quotes inside double quotes. */
const QUOTED_VALUE = /"(?:[^"\\\n]|\\.)+"|'(?:'\\''|[^'\n])+'|\\"[^"\n]+\\"/y;

function valueAt(text: string, at: number, bare = BARE_VALUE): Span | undefined {
  // A quote before a space or an operator closes an outer string: `grep "password=" file`.
  const quoted = /^['"][\s;|),]/.test(text.slice(at, at + 2)) ? '' : matchAt(QUOTED_VALUE, text, at);
  const margin = quoted === '' ? 0 : quoted.startsWith('\\') ? 2 : 1;
  const end = at + (quoted || matchAt(bare, text, at)).length - margin;
  const isCall = quoted === '' && text[end] === '(' && /^[A-Za-z_.]*\$?$/.test(text.slice(at, end));
  return isCall || isSetting(text.slice(at + margin, end)) ? undefined : [at + margin, end];
}

const FIELD_VALUE = /[^\s'"`;&|<>()\\,{[][^\s'"`;&|<>()\\,]{0,4096}/y;
const SED_VALUE = /[^\s'"`;&|<>()\\/#]{1,4096}/y;
const COOKIES = /[\w.-]{1,256}=[^\s;'"]{0,4096}(?:; ?[\w.-]{1,256}=[^\s;'"]{0,4096}){0,64}/y;
const AUTH_SCHEME = /(?:Bearer|Basic|Token|Bot|ApiKey|Key|Digest|Negotiate|OAuth) {1,8}/iy;
/** After `A=` and a space comes a command, and `a:b` is a host and a path. */
const ASSIGNS = /(?:\\?['"]\]?)?(?:[ \t]{1,32}(?::?=|==|=>)[ \t]{0,32}|=>[ \t]?|:?=|:-|:[ \t]{1,32}|:(?=\\?['"]))/y;

/** `NAME=value`, `"name": "value"`, `Name: value`, `--name value` and `<name>value`, where the name is a secret's. */
function* namedValues(text: string): Iterable<Span | undefined> {
  const names = /[\w.-]+/g;
  for (let match = names.exec(text); match; match = names.exec(text)) {
    if (!isSecretName(match[0])) continue;
    const span = valueOfName(text, match[0], match.index);
    names.lastIndex = span?.[1] ?? names.lastIndex;
    yield span;
  }
}

function valueOfName(text: string, name: string, start: number): Span | undefined {
  const before = text.slice(Math.max(0, start - 16), start);
  const end = start + name.length;
  if (before.endsWith('$') || before.endsWith('alias ')) return undefined;
  if (before.endsWith('<') && text[end] === '>') return valueAt(text, end + 1);
  const isHeader = /^(x-|authorization$|cookie$)|-(key|token)$/i.test(name) && /(['"]|-H ?|--header[ =])$/.test(before);
  const sign = matchAt(ASSIGNS, text, end) || (isHeader ? matchAt(/:/y, text, end) : '');
  if (sign === '') {
    const takesWord =
      name.startsWith('-') || /config(ure)? set $/.test(before) || (name[0] === '_' && before.endsWith('/:'));
    const space = takesWord ? matchAt(BEFORE_WORD, text, end) : '';
    return space === '' ? undefined : valueAt(text, end + space.length);
  }
  const at = end + sign.length + matchAt(AUTH_SCHEME, text, end + sign.length).length;
  const cookies = /cookie$/i.test(name) ? matchAt(COOKIES, text, at) : '';
  if (cookies !== '') return [at, at + cookies.length];
  return valueAt(text, at, /[/#]\^?$/.test(before) ? SED_VALUE : sign.includes(':') ? FIELD_VALUE : BARE_VALUE);
}

/** A piece of one simple command. A quote before a space or an operator closes an outer string, and ends it. */
const COMMAND_PIECE = /[^\n;|&'"\\]+|\\\r?[\s\S]|'(?![\s;|])[^']*'|"(?![\s;|])[^"]*"|''|""/y;

function* optionValues(text: string): Iterable<Span | undefined> {
  for (const [program, option] of PROGRAM_OPTIONS) {
    let end = 0;
    for (const { index, 0: name } of text.matchAll(program)) {
      if (index < end) continue;
      const start = index + name.trimEnd().length;
      end = start;
      for (let piece = ' '; piece !== ''; end += piece.length) piece = matchAt(COMMAND_PIECE, text, end);
      for (const match of text.slice(start, end).matchAll(option)) {
        const at = start + match.index + match[0].length;
        const [quote] = /['"]/.exec(match[0]) ?? [];
        yield valueAt(text, at, quote === undefined ? BARE_VALUE : quote === '"' ? /[^"\n]+/y : /[^'\n]+/y);
      }
    }
  }
}

/** A line of base64, after a line break that may be written as `\n`, or as a space. Headers may come between. */
const KEY_LINE = /(?:\s|\\{1,2}[nr]|(?:Proc-Type|DEK-Info|Version|Comment): [^\n\\]{0,128}){0,64}([A-Za-z\d+/=]+)/dy;

function* privateKeys(text: string): Iterable<Span | undefined> {
  for (const header of text.matchAll(/-----BEGIN [A-Z\d ]{0,32}PRIVATE KEY(?: BLOCK)?-----/g)) {
    let at = header.index + header[0].length;
    for (;;) {
      KEY_LINE.lastIndex = at;
      const line = KEY_LINE.exec(text);
      if (!line) break;
      at += line[0].length;
      // Only the end of a key is short. Without its footer, a short word is whatever follows the key.
      const isLast = matchAt(/(?:\s|\\{1,2}[nr]){0,64}(?:=[\w+/]{4}\s{1,64})?-----END/y, text, at) !== '';
      if ((line[1] ?? '').length < 16 && !isLast) break;
      yield line.indices?.[1];
    }
  }
}
