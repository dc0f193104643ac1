import type { Case, CaseItem, If } from 'unbash';
import { matcher } from '../../pattern.ts';
import { isLiteral } from '../arg.ts';
import { type Context, perhaps } from '../context.ts';
import { expandPattern, expandValue } from '../expand/values.ts';
import { hasStandIn } from '../paths.ts';
import type { State } from '../state.ts';
import type { Value } from '../stream.ts';
import { Outcome } from './outcome.ts';

export function runIf(node: If, from: readonly State[], context: Context): Outcome {
  const outcome = new Outcome();
  let waiting = from;
  for (const arm of [node, ...node.elif]) {
    perhaps(context, (inner) => {
      const tested = context.interpreter.runList(arm.clause, waiting, {
        ...(arm === node ? context : inner),
        tested: true,
      });
      waiting = tested.take('failed');
      outcome.absorb(context.interpreter.runList(arm.then, tested.take('ok'), inner)).absorb(tested);
    });
  }
  return outcome.absorb(
    perhaps(context, (inner) => context.interpreter.runList(node.else ?? { commands: [] }, waiting, inner)),
  );
}

export function runCase({ word, items }: Case, state: State, context: Context): Outcome {
  const subject = expandValue(word, state, context);
  const outcome = new Outcome();
  let waiting: readonly State[] = [state];
  let falling: readonly State[] = [];
  for (const item of items) {
    const matched = waiting.map((each) => ({ each, matches: matchesAny(subject, item, { ...each }, context) }));
    const entering = matched.filter(({ matches }) => matches !== false).map(({ each }) => each);
    const ended = perhaps(context, (inner) => context.interpreter.runList(item.body, [...falling, ...entering], inner));
    waiting = matched.filter(({ matches }) => matches !== true).map(({ each }) => each);
    falling = item.terminator === ';&' ? ended.take('ok', 'failed') : [];
    if (item.terminator === ';;&') waiting = ended.add('ok', waiting).take('ok', 'failed');
    outcome.absorb(ended);
  }
  return outcome.add('ok', [...waiting, ...falling]).add('failed', falling);
}

function matchesAny(subject: Value, { pattern }: CaseItem, state: State, context: Context): boolean | undefined {
  const results = pattern.map((word) => matches(subject, expandPattern(word, state, context), state));
  return results.includes(true) || (results.includes(undefined) ? undefined : false);
}

/** Whether text matches a pattern, where that can be told. */
export function matches(text: Value, pattern: string | undefined, { options }: State): boolean | undefined {
  if (pattern === '*') return true;
  if (!isLiteral(text) || pattern === undefined || options.has('nocasematch') || hasStandIn(text + pattern))
    return undefined;
  return text.length * pattern.length > 1 << 16 || /[?*+@!]\(/.test(pattern) ? undefined : matcher(pattern)(text);
}
