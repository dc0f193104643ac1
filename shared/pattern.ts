/** Shell patterns: `*`, `?`, `[…]`, and a backslash that makes the next character literal. */

const CLASSES: Record<string, RegExp> = {
  alnum: /[\p{L}\p{N}]/u,
  alpha: /\p{L}/u,
  blank: /[ \t]/,
  cntrl: /\p{Cc}/u,
  digit: /\d/,
  graph: /[^\s\p{Cc}]/u,
  lower: /\p{Ll}/u,
  print: /\P{Cc}/u,
  punct: /[\p{P}\p{S}]/u,
  space: /\s/,
  upper: /\p{Lu}/u,
  word: /[\p{L}\p{N}_]/u,
  xdigit: /[\da-f]/i,
};

type Test = (character: string) => boolean;
const STAR = Symbol('*');
const ANY: Test = () => true;
type Token = string | Test | typeof STAR;

export function escapePattern(text: string): string {
  return text.replace(/[\\*?[\]]/g, String.raw`\$&`);
}

/** The one text that a pattern matches, or `undefined` if it has a wildcard. */
export function literalOf(pattern: string): string | undefined {
  const tokens = tokenize(pattern);
  return tokens.every((token) => typeof token === 'string') ? tokens.join('') : undefined;
}

/**
 * Matches whole texts, in which `/` and a leading dot are ordinary. Unlike a regular expression, it cannot take
 * exponential time.
 */
export function matcher(pattern: string): (text: string) => boolean {
  const tokens = tokenize(pattern);
  return (text) => {
    const characters = Array.from(text);
    let next = 0;
    let retry: { next: number; at: number } | undefined;
    for (let at = 0; at < characters.length; ) {
      const token = tokens[next];
      const character = characters[at] as string;
      if (token === STAR) {
        retry = { next: ++next, at };
      } else if (typeof token === 'function' ? token(character) : token === character) {
        next++;
        at++;
      } else if (retry) {
        next = retry.next;
        at = ++retry.at;
      } else {
        return false;
      }
    }
    return tokens.slice(next).every((token) => token === STAR);
  };
}

/** Tests one name in a folder as a glob does, so that only a dot matches a leading dot. */
export function nameMatcher(pattern: string): (name: string) => boolean {
  const matches = matcher(pattern);
  return /^\\?\./.test(pattern) ? matches : (name) => !name.startsWith('.') && matches(name);
}

function tokenize(pattern: string): Token[] {
  const characters = Array.from(pattern);
  const lastClose = characters.lastIndexOf(']');
  const tokens: Token[] = [];
  for (let at = 0; at < characters.length; at++) {
    const character = characters[at] as string;
    const set = character === '[' && at < lastClose ? readSet(characters, at + 1) : undefined;
    if (set) {
      tokens.push(set.test);
      at = set.end;
    } else if (character === '\\') tokens.push(characters[++at] ?? '\\');
    else tokens.push(character === '*' ? STAR : character === '?' ? ANY : character);
  }
  return tokens;
}

/** Reads a bracket expression from just after its `[`. One that never closes is no expression. */
function readSet(characters: string[], start: number): { test: Test; end: number } | undefined {
  const negated = characters[start] === '!' || characters[start] === '^';
  const first = negated ? start + 1 : start;
  const members: Test[] = [];
  for (let at = first; at < characters.length; at++) {
    if (characters[at] === ']' && at > first) {
      return { test: (character) => members.some((member) => member(character)) !== negated, end: at };
    }
    const [spelled, name = ''] = /^\[:(\w+):\]/.exec(characters.slice(at, at + 10).join('')) ?? [];
    if (spelled) {
      members.push((character) => CLASSES[name]?.test(character) ?? false);
      at += spelled.length - 1;
      continue;
    }
    const low = characters[characters[at] === '\\' ? ++at : at] ?? '';
    let high = low;
    if (characters[at + 1] === '-' && characters[at + 2] !== ']') {
      at += characters[at + 2] === '\\' ? 3 : 2;
      high = characters[at] ?? '';
    }
    members.push((character) => character >= low && character <= high);
  }
  return undefined;
}
