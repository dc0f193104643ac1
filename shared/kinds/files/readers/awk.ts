import { only, type Reader, valuesOf } from '../../../shell/rules/reader.ts';
import { Cursor } from './cursor.ts';

/** Keywords after which a slash starts a regular expression. After any other word it divides. */
const KEYWORDS = /^(print|printf|return|case|in|else|do)$/;

export const awk: Reader = only(
  `-F= -v= -e= -b -c -P -r -S --field-separator= --assign= --source= --posix --re-interval --traditional --sandbox
   --csv`,
  (scan) => {
    const sources = valuesOf(scan, '-e --source');
    const programs = sources.length > 0 ? sources : scan.operands.slice(0, 1);
    return programs.every((program) => program !== undefined && awkOnlyPrints(program));
  },
);

/** Whether an awk program has no pipe, no `system`, no extension and no redirection of its output to a file. */
export function awkOnlyPrints(program: string): boolean {
  const tokens = tokenize(program);
  if (!tokens) return false;
  // Inside a print statement, `>` compares when it is in parentheses and redirects when it is not.
  let depth: number | undefined;
  for (const [at, token] of tokens.entries()) {
    if (token === 'system' || token === '|' || token === '@') return false;
    if (token === 'print' || token === 'printf') depth = 0;
    else if (depth === undefined) continue;
    else if (token === '(') depth++;
    else if (token === ')') depth--;
    else if (endsStatement(token)) depth = undefined;
    else if (token.startsWith('>') && depth <= 0) {
      const toStream = /^"\/dev\/(stdout|stderr|null|tty)"$/.test(tokens[at + 1] ?? '');
      if (!toStream || !endsStatement(tokens[at + 2] ?? ';')) return false;
    }
  }
  return true;
}

function endsStatement(token: string): boolean {
  return token === ';' || token === '}' || token === '\n';
}

function tokenize(program: string): string[] | undefined {
  const cursor = new Cursor(program);
  const tokens: string[] = [];
  while (!cursor.done) {
    if (cursor.take(/[ \t\r]+|\\\r?\n|#[^\n]*/y)) continue;
    const previous = tokens.at(-1) ?? '';
    // A number ends where its digits do: `1system("…")` is a concatenation.
    const token = cursor.take(/[A-Za-z_]\w*|[\d.]+(?:[eE][-+]?\d+)?|\|\||&&|\+\+|--|>>/y) || cursor.next();
    if (token === '"' || (token === '/' && !endsValue(previous))) {
      const text = cursor.until(token, token === '/' ? 'regex' : 'text');
      if (text === undefined) return undefined;
      tokens.push(`"${text}"`);
    } else if (token !== '\n' || endsValue(previous) || KEYWORDS.test(previous)) {
      // After a comma or an operator, a statement goes on in the next line.
      tokens.push(token);
    }
  }
  return tokens;
}

function endsValue(token: string): boolean {
  return /^([\w.")\]]|\+\+|--)/.test(token) && !KEYWORDS.test(token);
}
