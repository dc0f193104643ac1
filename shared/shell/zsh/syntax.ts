import { forEachChild, type ParsedScript, type ParseError, type SyntaxNode } from 'unbash';
import { matchAt } from '../../format/text.ts';
import { type Parsed, parseScript } from '../syntax.ts';

// The parser knows bash. What zsh spells in its own way is respelled until the parser's tree has the shape that zsh
// would give it: `$f:r` as `${f:r}`, `*.txt(.)` as an extended glob, a short loop with `do` and `done`.

/** Stands before an extended glob that was made here, whose operator is no part of the pattern. */
export const GROUP_MARK = '\ufdd3';

/** The parser stops at an error, so each one takes a round. The rounds of one text parse at most this much. */
const MOST_ROUNDS = 64;
const MOST_PARSED = 4 << 20;

/** Text with none of these needs no respelling, unless it has a syntax error. */
const MAY_DIFFER = /[$!<]/;
const SUBSCRIPT = String.raw`\[(?:[^\[\]\s"']|\[[^\[\]\s"']*\])*\]`;
const MODIFIER = String.raw`:(?:[gwf]*(?:[aAcehlPqQrtu&]|s([^\w\s"'])[^\s"']*?\1[^\s"']*?(?:\1|(?=[\s"';]|$))))`;
const UNBRACED = new RegExp(
  String.raw`\$(?:[=~^]*[#+]?[A-Za-z_]\w*|[=~^]*#?(?:\d+|[@*]))(?:${SUBSCRIPT})*(?:${MODIFIER})*`,
  'y',
);
const NUMBER_RANGE = /<\d*-\d*>/y;

type Edit = readonly [start: number, end: number, text: string];

export function parseZsh(original: string): Parsed {
  let text = original;
  for (let round = 1; ; round++) {
    const parsed = parseScript(text);
    const { script, problem } = parsed;
    if (!script || (problem === undefined && !MAY_DIFFER.test(text))) return parsed;
    const edits = editsOf(script, text);
    if (edits?.length === 0) return parsed;
    if (!edits || round >= MOST_ROUNDS || round * text.length > MOST_PARSED)
      return { script, problem: problem ?? 'the command has zsh syntax that is not read' };
    text = edited(text, edits);
  }
}

function edited(text: string, edits: Edit[]): string {
  let [result, at] = ['', 0];
  for (const [start, end, replacement] of edits.sort(([a], [b]) => a - b)) {
    // Skip an edit that overlaps another: it is found again in the next round.
    if (start < at) continue;
    result += text.slice(at, start) + replacement;
    at = end;
  }
  return result + text.slice(at);
}

/** `undefined` if an edit is needed inside escaped backquotes, whose positions are not those of the text. */
function editsOf(script: ParsedScript, text: string): Edit[] | undefined {
  const edits: Edit[] = [];
  const nodes: SyntaxNode[] = [script];
  let error: ParseError | undefined;
  for (const node of nodes) {
    if (node !== script && node.type === 'Script' && node.source !== undefined) {
      if (editsOf(node, node.source)?.length !== 0) return undefined;
      continue;
    }
    const first = node.type === 'Script' ? node.errors?.[0] : undefined;
    if (first && first.pos < (error?.pos ?? Number.POSITIVE_INFINITY)) error = first;
    edits.push(...misread(node, text));
    if (node.type !== 'HereDoc' || !node.delimiter?.quoted) forEachChild(node, (child) => nodes.push(child));
  }
  return edits.length > 0 || !error ? edits : repair(error, nodes, text);
}

/** What the parser reads without an error, but not as zsh does. */
function misread(node: SyntaxNode, text: string): Edit[] {
  const { pos, end } = node;
  switch (node.type) {
    case 'SimpleExpansion':
      return braced(pos, text, node.text);
    case 'Word':
    case 'HereDocBody':
    case 'Literal': {
      if ((node.type !== 'Literal' && node.parts) || !node.text.includes('$')) return [];
      const marks = [...text.slice(pos, end).matchAll(/\\.|\$[=~^+]/gs)].filter(([mark]) => mark.startsWith('$'));
      return marks.flatMap(({ index }) => braced(pos + index, text, '$'));
    }
    case 'LocaleString':
      return [[pos, pos, '\\']];
    case 'Redirect': {
      const start = pos + text.slice(pos, end).search(/[<>&]/);
      const after = start + node.operator.length;
      if (node.operator.includes('>') && text[after] === '!') return [[after, after + 1, ' ']];
      const range = matchAt(NUMBER_RANGE, text, start);
      return range ? [[start, start + range.length, `${GROUP_MARK}@(0|1)`]] : [];
    }
    default:
      return [];
  }
}

function braced(pos: number, text: string, parsed: string): Edit[] {
  const whole = matchAt(UNBRACED, text, pos);
  return whole && whole.length > parsed.length ? [[pos, pos + whole.length, `\${${whole.slice(1)}}`]] : [];
}

/** The edit after which the first syntax error is gone, if zsh has none there. */
function repair({ message, pos }: ParseError, nodes: readonly SyntaxNode[], text: string): Edit[] {
  const before = text.slice(Math.max(pos - 4, 0), pos);
  if (message === "expected 'do'" && /[^\s;]\($/.test(before)) return [[pos - 1, pos - 1, `${GROUP_MARK}@`]];
  if (text[pos] === '(' && /(?:^|\s)=$/.test(before)) return [[pos - 1, pos, '<']];
  if (text[pos] === '(' && /[^\s;&|(]$/.test(before)) return [[pos, pos, `${GROUP_MARK}@`]];
  if (text[pos] === '|' && /(?:>>|&>|>&|[^&]&)$/.test(before)) return [[pos, pos + 1, ' ']];
  if (text[pos] === '&' && before.endsWith('>>')) return [[pos - 2, pos + 1, '&>>']];

  // A brace closes its group without a semicolon before it.
  if (message.startsWith("expected '}'")) {
    const brace = nodes.find((node) => node.type === 'Word' && node.text === '}');
    return brace ? [[brace.pos, brace.pos, ';']] : [];
  }
  const loops = nodes.flatMap((node) => (node.type === 'For' && node.name.pos < pos ? node : []));
  const loop = loops.sort((a, b) => a.name.pos - b.name.pos).at(-1);
  if (message !== "expected 'do'" || !loop) return [];
  const list = loop.wordlist ? undefined : matchAt(/\s*\((?:[^()]|\([^()]*\))*\)[ \t]*;?/y, text, loop.name.end);
  if (list) {
    const words = list.slice(list.indexOf('(') + 1, list.lastIndexOf(')'));
    return [[loop.name.end, loop.name.end + list.length, ` in ${words.replaceAll('\n', ' ')}; `]];
  }
  const { pos: start, command } = loop.body.commands[0] ?? {};
  if (!loop.wordlist || start === undefined || !command) return [];
  // An error inside the body cuts it short, and is repaired once the loop has its `do`.
  const unclosed = text[command.end] === '(';
  return unclosed
    ? [[command.end, command.end, `${GROUP_MARK}@`]]
    : [[start, command.end, `do ${text.slice(start, command.end)}; done`]];
}
