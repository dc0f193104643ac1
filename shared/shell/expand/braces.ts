import { LIMITS } from '../limits.ts';
import { type Atom, chunk, isBare } from './atoms.ts';

const SEQUENCE = /^(?:(-?\d{1,15})\.\.(-?\d{1,15})|([a-z])\.\.([a-z]))(?:\.\.[-+]?(\d{1,15}))?$/i;
const MOST_ATOMS = 64 * LIMITS.items;

type Words = Atom[][];

/** A brace that is still open: the words before it, and the alternatives inside it so far. */
interface Group {
  before: Words;
  alternatives: Words[];
}

class TooMany extends Error {}

/**
 * The words that braces make of one, or `undefined` if there are too many. With `loose`, a sequence such as
 * `{1..99999}` becomes a wildcard that matches all of its members.
 */
export function expandBraces(atoms: readonly Atom[], loose = false): Words | undefined {
  const open: Group[] = [];
  let words: Words = [[]];
  try {
    for (const atom of atoms.flatMap(splitAtPunctuation)) {
      const mark = isBare(atom) ? atom.text : undefined;
      const group = open.at(-1);
      if (mark === '{') {
        if (open.push({ before: words, alternatives: [] }) > LIMITS.nesting) return undefined;
        words = [[]];
      } else if (mark === ',' && group) {
        group.alternatives.push(words);
        words = [[]];
      } else if (mark === '}' && group) {
        open.pop();
        words = product(group.before, closed(group, words, loose));
      } else for (const word of words) word.push(atom);
    }
    for (const { before, alternatives } of open.reverse()) {
      const inside = [...alternatives, words].reduce((left, right) => product(product(left, bare(',')), right));
      words = product(product(before, bare('{')), inside);
    }
    return words.map(rejoin);
  } catch (error) {
    if (error instanceof TooMany) return undefined;
    throw error;
  }
}

function closed({ alternatives }: Group, last: Words, loose: boolean): Words {
  if (alternatives.length > 0) return [...alternatives, last].flat();
  const [only, ...more] = last.flat();
  const members = more.length === 0 && isBare(only) ? sequence(only.text, loose) : undefined;
  return members?.flatMap(bare) ?? product(product(bare('{'), last), bare('}'));
}

function sequence(text: string, loose: boolean): string[] | undefined {
  const [matched, low, high, first, last, stride] = SEQUENCE.exec(text) ?? [];
  if (!matched) return undefined;
  if (loose) return [first ? '?' : '[-0-9]*'];
  const [from, to] = first && last ? [first.charCodeAt(0), last.charCodeAt(0)] : [Number(low), Number(high)];
  const step = (Number(stride) || 1) * (to < from ? -1 : 1);
  const length = Math.floor((to - from) / step) + 1;
  if (length > LIMITS.items) throw new TooMany();
  const ends = [low ?? '', high ?? ''];
  const width = ends.some((end) => /^-?0\d/.test(end)) ? Math.max(...ends.map((end) => end.length)) : 0;
  return Array.from({ length }, (_, index) => {
    const member = from + index * step;
    if (first) return String.fromCharCode(member);
    return member < 0 ? `-${String(-member).padStart(width - 1, '0')}` : String(member).padStart(width, '0');
  });
}

function product(left: Words, right: Words): Words {
  const size = (words: Words): number => words.reduce((sum, word) => sum + word.length, 0);
  const atoms = size(left) * right.length + size(right) * left.length;
  if (left.length * right.length > LIMITS.items || atoms > MOST_ATOMS) throw new TooMany();
  return left.flatMap((head) => right.map((tail) => [...head, ...tail]));
}

function bare(text: string): Words {
  return [[chunk(text, false)]];
}

function splitAtPunctuation(atom: Atom): Atom[] {
  return isBare(atom) ? (atom.text.match(/[{,}]|[^{,}]+/g) ?? []).map((text) => chunk(text, false)) : [atom];
}

/** Braces are expanded as text, so `~{,/a}` has a tilde prefix and `$a{b,c}` names the variables `ab` and `ac`. */
function rejoin(word: Atom[]): Atom[] {
  const joined: Atom[] = [];
  for (const atom of word) {
    const previous = joined.at(-1);
    if (!isBare(atom)) joined.push(atom);
    else if (isBare(previous)) joined.splice(-1, 1, chunk(previous.text + atom.text, false));
    else if (previous?.type === 'Expansion' && !previous.quoted && /^\$[a-z_]/i.test(previous.part.text)) {
      const name = /^\w*/.exec(atom.text)?.[0] ?? '';
      const part = { type: 'SimpleExpansion', pos: 0, end: 0, text: previous.part.text + name } as const;
      const rest = atom.text.slice(name.length);
      joined.splice(-1, 1, { ...previous, part }, ...(rest === '' ? [] : [chunk(rest, false)]));
    } else joined.push(atom);
  }
  return joined;
}
