import type { TestExpression } from 'unbash';
import { type Arg, isLiteral, isOneWord, prefixOf } from '../arg.ts';
import { type Context, doubt } from '../context.ts';
import { integerOf } from '../expand/arithmetic.ts';
import { expandPattern, expandValue } from '../expand/values.ts';
import { hasStandIn } from '../paths.ts';
import type { State } from '../state.ts';
import { matches } from './conditionals.ts';

/** `undefined` where it may be either. Files are never looked at: following both ways costs less than asking. */
type Truth = boolean | undefined;

const COMPARISONS = new Map<string, (a: number, b: number) => boolean>([
  ['-eq', (a, b) => a === b],
  ['-ne', (a, b) => a !== b],
  ['-lt', (a, b) => a < b],
  ['-le', (a, b) => a <= b],
  ['-gt', (a, b) => a > b],
  ['-ge', (a, b) => a >= b],
]);

/** `[[ … ]]`. */
export function evaluateTest(test: TestExpression, state: State, context: Context): Truth {
  switch (test.type) {
    case 'TestGroup':
      return evaluateTest(test.expression, state, context);
    case 'TestNot': {
      const truth = evaluateTest(test.operand, state, context);
      return test.negations.length % 2 === 1 ? not(truth) : truth;
    }
    case 'TestLogical': {
      const decisive = test.operator === '||';
      let truth: Truth = !decisive;
      for (const operand of test.operands) {
        const next = evaluateTest(operand, state, context);
        if (next === decisive) return decisive;
        if (next === undefined) truth = undefined;
      }
      return truth;
    }
    case 'TestUnary':
      return unary(test.operator, expandValue(test.operand, state, context), context);
    case 'TestBinary': {
      const { operator, left, right } = test;
      const compare = COMPARISONS.get(operator);
      if (compare) {
        const [a, b] = [integerOf(left, state, context), integerOf(right, state, context)];
        return a === undefined || b === undefined ? undefined : compare(a, b);
      }
      const equal = matches(expandValue(left, state, context), expandPattern(right, state, context), state);
      return operator === '!=' ? not(equal) : operator === '=' || operator === '==' ? equal : undefined;
    }
  }
}

/** `test` and `[`, without the closing bracket. */
export function evaluateArguments(args: readonly Arg[], context: Context): Truth {
  if (args.length > 4 || !args.every(isOneWord)) return undefined;
  const [first, second, third] = args;
  if (first === undefined) return false;
  if (second === undefined) return unary('-n', first, context);
  if (args.length === 3 && isLiteral(first) && isLiteral(second) && isLiteral(third) && !hasStandIn(first + third)) {
    if (second === '=' || second === '==' || second === '!=') return (first === third) === (second !== '!=');
    const compare = /^-?\d{1,15}$/.test(first) && /^-?\d{1,15}$/.test(third) ? COMPARISONS.get(second) : undefined;
    if (compare) return compare(Number(first), Number(third));
  }
  if (first === '!')
    return second === '-a' || second === '-o' ? undefined : not(evaluateArguments(args.slice(1), context));
  return args.length === 2 && isLiteral(first) ? unary(first, second, context) : undefined;
}

function unary(operator: string, operand: Arg, context: Context): Truth {
  const empty = isLiteral(operand) ? operand === '' : prefixOf(operand) !== '' || operand.pattern ? false : undefined;
  if (operator === '-v' && (!isLiteral(operand) || /[$`]/.test(operand)))
    doubt(context, 'test -v of an array element may run a command');
  if (operator === '-z') return empty;
  if (operator === '-n') return not(empty);
  return empty && /^-[defhLrswx]$/.test(operator) ? false : undefined;
}

function not(truth: Truth): Truth {
  return truth === undefined ? undefined : !truth;
}
