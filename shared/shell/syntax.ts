import { forEachChild, type ParsedScript, parse, type SyntaxNode, type Word } from 'unbash';
import { LIMITS } from './limits.ts';
import { cacheRecent } from './recent.ts';

/** The nodes that count as one level of nesting each. */
const LEVELS = new Set<SyntaxNode['type']>([
  'CompoundList',
  'CommandExpansion',
  'ProcessSubstitution',
  'ParameterExpansion',
  'ArithmeticExpansion',
  'ArithmeticGroup',
  'TestGroup',
]);
/** A long chain such as `1+1+…` is deep without being nested. This much of it fits any stack. */
const DEEPEST_TREE = LIMITS.nesting * 8;

export interface Parsed {
  /** Absent when the text is past a limit. After a syntax error it is the parser's best reading. */
  script?: ParsedScript;
  problem?: string;
}

/** Every dialect, and every round of questions, reads the one tree. */
export const parseScript = cacheRecent(parseChecked);

function parseChecked(text: string): Parsed {
  if (text.length > LIMITS.text) return { problem: 'the command is over 1 MiB' };
  const tooDeep = { problem: `the command is nested over ${LIMITS.nesting} deep` };
  if (isPlainlyTooDeep(text)) return tooDeep;
  try {
    const script = parse(text);
    let problem: string | undefined;
    const pending: [node: SyntaxNode, levels: number, depth: number][] = [[script, 0, 0]];
    for (let next = pending.pop(); next; next = pending.pop()) {
      const [node, outer, depth] = next;
      const levels = outer + Number(LEVELS.has(node.type));
      if (levels > LIMITS.nesting || depth > DEEPEST_TREE) return tooDeep;
      const error = node.type === 'Script' ? node.errors?.[0] : undefined;
      if (error) problem ??= `the shell syntax is not valid (${error.message})`;
      forEachChild(node, (child) => pending.push([child, levels, depth + 1]));
    }
    return { script, problem };
  } catch (error) {
    if (error instanceof RangeError) return tooDeep;
    throw error;
  }
}

/** Text as one word of a command, if it is that. With `first`, anything may follow the word. */
export function parseWord(text: string, first = false): Word | undefined {
  const { script, problem } = parseScript(`: ${text}`);
  const command = script?.commands[0]?.command;
  const word = command?.type === 'Command' ? command.args[0] : undefined;
  return word?.type === 'Word' && (first || (problem === undefined && word.text === text)) ? word : undefined;
}

/**
 * The parser reads a substitution again at every level around it, so absurd depth is refused before parsing. This count
 * ignores quoting, and so leaves a wide margin for text that merely looks like substitutions.
 */
function isPlainlyTooDeep(text: string): boolean {
  let depth = 0;
  for (const [mark] of text.matchAll(/[$<>]\(|\$\{|[)}]/g)) {
    depth = mark.length === 2 ? depth + 1 : Math.max(depth - 1, 0);
    if (depth > 3 * LIMITS.nesting) return true;
  }
  return false;
}
