import type { Engine } from '../../protocol/servers/database.ts';
import { doubtfulCalls } from './functions.ts';
import { readStatement, unfiltered } from './statement.ts';
import type { Effect } from './target.ts';
import { identifierOf, statementsOf, type Token } from './tokens.ts';

/** What the body of a trigger may do. */
export interface Routine {
  effects: Effect[];
  /** The columns of its own row that it may set, in lower case. `undefined` if that may be any. */
  sets: string[] | undefined;
}

const WRITES = /^(?:insert|update|delete|replace|merge|truncate)$/;
const DYNAMIC = /^(?:execute|call|do|create|alter|drop|copy|refresh)$/;

/** Finds the writes in procedural code without following its control flow. */
export function readRoutine(body: string, engine: Engine): Routine {
  const effects: Effect[] = [];
  let sets: string[] | undefined = [];
  for (const tokens of statementsOf(body, engine)) {
    const starts = tokens.flatMap((_, at) => (startsWrite(tokens, at) ? [at] : []));
    if (
      starts.length > 1 ||
      tokens.some(({ is, kind }) => DYNAMIC.test(is) || kind === 'broken' || kind === 'command')
    ) {
      effects.push({ does: 'anything' });
    }
    effects.push({ does: 'call', names: doubtfulCalls(tokens, engine) });
    if (starts[0] !== undefined) effects.push(...readStatement(tokens.slice(starts[0]), engine).effects);
    for (const [at, { is }] of tokens.entries()) {
      if (is !== 'new' || tokens[at - 1]?.is === 'return' || (starts[0] ?? at) < at) continue;
      const column = tokens[at + 1]?.is === '.' ? identifierOf(tokens[at + 2], engine) : undefined;
      sets = column === undefined ? undefined : sets?.concat(column.toLowerCase());
    }
  }
  return { effects: unfiltered(effects), sets };
}

function startsWrite(tokens: readonly Token[], at: number): boolean {
  const isClause = ['for', 'key', 'do', 'or', '.'].includes(tokens[at - 1]?.is ?? '');
  return WRITES.test(tokens[at]?.is ?? '') && tokens[at + 1]?.is !== '(' && !isClause;
}
