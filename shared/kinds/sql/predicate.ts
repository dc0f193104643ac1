import type { Engine } from '../../protocol/servers/database.ts';
import { callsOnlySteady } from './functions.ts';
import { statementsOf, type Token, textOf } from './tokens.ts';

/** Words that make the matching rows depend on the clock, chance, a lock or the session. */
const UNSTEADY =
  /^(?:current\w*|local(?:time|timestamp)|utc_\w+|sysdate|limit|offset|fetch|tablesample|for|lock|into|insert|update|delete|merge|next|ctid|xmin|xmax|[:?$;])$/;
const RELATIVE_TIME = /\b(?:now|today|tomorrow|yesterday)\b/i;

/**
 * The parts of a condition that a capture can evaluate before the call and get the same rows. Leaving out a part that
 * is joined by AND only adds rows.
 */
export function steadyPart(condition: readonly Token[], engine: Engine): string | undefined {
  const steady = conjuncts(condition, engine).filter((part) => isSteady(part, engine));
  return steady.length > 0 ? steady.map((part) => `(${textOf(part)})`).join(' AND ') : undefined;
}

/** The tokens of a text that is exactly one steady expression. A driver runs no other condition, whoever planned it. */
export function steadyExpression(text: string, engine: Engine): Token[] | undefined {
  const [tokens = [], ...more] = statementsOf(text, engine);
  return more.length === 0 && textOf(tokens) === text && isSteady(tokens, engine) ? tokens : undefined;
}

function isSteady(tokens: readonly Token[], engine: Engine): boolean {
  let depth = 0;
  const plain = tokens.every(({ kind, text, is }, at) => {
    depth += is === '(' ? 1 : is === ')' ? -1 : 0;
    if (depth < 0 || kind === 'command' || kind === 'broken') return false;
    // A server's settings decide what a backslash means, and so where a string ends.
    if (kind === 'string' || kind === 'name') return !text.includes('\\') && !RELATIVE_TIME.test(text);
    if (is === 'distinct') return tokens[at + 1]?.is !== 'on';
    // With no argument, SQLite's date functions read the clock.
    if (is === ')' && tokens[at - 1]?.is === '(') return false;
    if (is === 'strftime') return tokens[at + 3]?.is === ',';
    return !UNSTEADY.test(is) && (is !== '@' || engine === 'postgres');
  });
  return tokens.length > 0 && plain && depth === 0 && callsOnlySteady(tokens, engine);
}

function conjuncts(tokens: readonly Token[], engine: Engine): (readonly Token[])[] {
  const parts: Token[][] = [[]];
  let depth = 0;
  let between = false;
  for (const token of tokens) {
    const { is } = token;
    depth += ['(', '[', 'case'].includes(is) ? 1 : [')', ']', 'end'].includes(is) ? -1 : 0;
    // Each of these binds more loosely than AND. Below zero, `end` was a column's name.
    if (depth < 0 || (depth === 0 && (is === 'or' || (engine === 'mysql' && /^(?:xor|\|)$/.test(is))))) return [tokens];
    if (depth === 0 && is === 'and' && !between) parts.push([]);
    else parts.at(-1)?.push(token);
    if (depth === 0 && (is === 'between' || is === 'and')) between = is === 'between';
  }
  return parts;
}
