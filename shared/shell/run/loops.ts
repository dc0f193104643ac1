import type { ArithmeticFor, For, Select, While } from 'unbash';
import { isLiteral, unknown } from '../arg.ts';
import { type Context, doubt, perhaps } from '../context.ts';
import { evaluate } from '../expand/arithmetic.ts';
import { toList } from '../expand/globs.ts';
import { expandWords } from '../expand/words.ts';
import { LIMITS } from '../limits.ts';
import { merge, possible, type State, sameState } from '../state.ts';
import type { Value } from '../stream.ts';
import { assign } from '../variables.ts';
import { unlessUnmatched } from './command.ts';
import { Outcome } from './outcome.ts';

/** Rounds of a loop that neither reads input nor walks a list, before the rest is summed up. */
const IDLE_ROUNDS = 100;
const SUMMING_ROUNDS = 6;

/** One round of a loop. It returns the states in which the next one starts. */
type Round = (states: readonly State[], context: Context) => readonly State[];

export function runFor(node: For | Select, state: State, context: Context): Outcome {
  const words = node.wordlist ? expandWords(node.wordlist, state, context) : state.parameters.slice(1);
  return unlessUnmatched(node.wordlist ? words : [], state, context, () =>
    runRounds(node, toList(words, state, context, true), state, context),
  );
}

function runRounds(node: For | Select, listed: readonly Value[], state: State, context: Context): Outcome {
  const items = node.type === 'Select' ? [unknown('a choice')] : listed;
  const outcome = new Outcome();
  const roundWith =
    (item: Value): Round =>
    (states, inner) => {
      const starts = states.map((each) => ({ ...each }));
      for (const start of starts)
        assign(node.name.value, isLiteral(item) ? item : { ...item, single: true }, start, inner);
      return leaveBody(context.interpreter.runList(node.body, starts, inner), outcome);
    };
  let states: readonly State[] = [state];
  perhaps({ ...context, loops: context.loops + 1 }, (inner) => {
    for (const [at, item] of items.entries()) {
      if (states.length === 0) break;
      if (at >= LIMITS.items || (inner.budget.low && at < items.length - 1)) {
        states = sumUp(roundWith(anyOf(items.slice(at))), states, inner);
        break;
      }
      states = isLiteral(item) || item.single ? roundWith(item)(states, inner) : sumUp(roundWith(item), states, inner);
    }
  });
  return outcome.add('ok', states).add('failed', states);
}

export function runWhile({ kind, clause, body }: While, state: State, context: Context): Outcome {
  const [enter, leave] = kind === 'while' ? (['ok', 'failed'] as const) : (['failed', 'ok'] as const);
  return repeat(state, context, (states, inner, outcome) => {
    const tested = context.interpreter.runList(clause, states, { ...inner, tested: true });
    const [entering, leaving] = [tested.take(enter), tested.take(leave)];
    return { leaving, next: leaveBody(context.interpreter.runList(body, entering, inner).absorb(tested), outcome) };
  });
}

export function runArithmeticFor(node: ArithmeticFor, state: State, context: Context): Outcome {
  evaluate(node.initialize, state, context);
  return repeat(state, context, (states, inner, outcome) => {
    const tested = states.map((each) => ({ ...each }));
    const results = tested.map((each) => (node.test ? evaluate(node.test, each, inner) : 1));
    const entering = tested.filter((_, at) => results[at] !== 0);
    const next = leaveBody(context.interpreter.runList(node.body, entering, inner), outcome).map((each) => ({
      ...each,
    }));
    for (const each of next) evaluate(node.update, each, inner);
    return { leaving: tested.filter((_, at) => !results[at]), next };
  });
}

/** Follows a loop round by round for as long as its condition is decided, and then sums up the rest. */
function repeat(
  state: State,
  context: Context,
  step: (states: readonly State[], context: Context, outcome: Outcome) => Record<'leaving' | 'next', readonly State[]>,
): Outcome {
  const outcome = new Outcome();
  let decided = true;
  const round: Round = (states, inner) => {
    const { leaving, next } = step(states, inner, outcome);
    outcome.add('ok', leaving).add('failed', leaving);
    decided &&= leaving.length === 0;
    return next;
  };
  perhaps({ ...context, loops: context.loops + 1 }, (inner) => {
    let states: readonly State[] = [state];
    for (let rounds = 0; states.length > 0; rounds++) {
      const most = states.some(({ input }) => input !== state.input) ? LIMITS.items : IDLE_ROUNDS;
      if (!decided || rounds >= most || inner.budget.low) return sumUp(round, states, inner);
      const [before, wrote] = [states, inner.findings.writes];
      states = round(before, inner);
      // After the first write the disk has changed, so a repeated shell state no longer means a repeated round.
      if (wrote === inner.findings.writes)
        states = states.filter((next) => !before.some((earlier) => sameState(earlier, next)));
    }
    return states;
  });
  return outcome;
}

/** Any number of rounds: whatever a round changes becomes unknown, until a round changes nothing more. */
function sumUp(round: Round, from: readonly State[], context: Context): readonly State[] {
  const states = possible(from, context);
  if (states.length === 0) return states;
  let summary = states.reduce(merge);
  for (let left = context.budget.low ? 2 : SUMMING_ROUNDS; left > 0; left--) {
    const wrote = context.findings.writes;
    const ends = possible(round([summary], context), context);
    const next = ends.reduce(merge, summary);
    if (wrote !== context.findings.writes && ends.length > 0) left++;
    else if (sameState(next, summary)) return [summary];
    summary = next;
  }
  doubt(context, 'a loop changes too much from round to round to follow');
  return [summary];
}

/** Takes the states that go on to the next round out of a body's outcome, and adds the rest to the loop's. */
function leaveBody(body: Outcome, loop: Outcome): readonly State[] {
  const next = body.take('ok', 'failed', 'continue 1');
  loop.add('ok', body.take('break 1'));
  for (const exit of body.exits) {
    const [jump, levels] = exit.split(' ');
    const states = body.take(exit);
    loop.add(jump === 'break' || jump === 'continue' ? `${jump} ${Number(levels) - 1}` : exit, states);
  }
  return next;
}

/** An unknown value that stands for any of these items, with their common prefix. */
function anyOf(items: readonly Value[]): Value {
  const texts = items.map((item) => (isLiteral(item) ? item : item.prefix));
  const prefix = texts.reduce((shared, text) => {
    let length = 0;
    while (length < shared.length && shared[length] === text[length]) length++;
    return shared.slice(0, length);
  });
  const relative = items.every((item) => isLiteral(item) && !item.startsWith('/') && !item.includes('..'));
  return unknown('an item of a long list', { prefix: prefix === '' && relative ? './' : prefix });
}
