import type { ArithmeticBinary, ArithmeticExpression, ArithmeticWord, Word } from 'unbash';
import { isLiteral, unknown } from '../arg.ts';
import { type Context, deeper, doubt } from '../context.ts';
import { substitute } from '../run/shells.ts';
import { NUMBER, type State } from '../state.ts';
import type { Value } from '../stream.ts';
import { parseScript, parseWord } from '../syntax.ts';
import { assign, IDENTIFIER, variable } from '../variables.ts';
import { atomsOfParts } from './atoms.ts';
import { toValue } from './fields.ts';
import { expandAtoms, expandValue } from './values.ts';

/** An exact integer, or `undefined`. */
type Integer = number | undefined;

const OPERATORS: Record<string, (a: number, b: number) => number | boolean> = {
  '+': (a, b) => a + b,
  '-': (a, b) => a - b,
  '*': (a, b) => a * b,
  '/': (a, b) => Math.trunc(a / b),
  '%': (a, b) => a % b,
  '**': (a, b) => a ** b,
  '<': (a, b) => a < b,
  '<=': (a, b) => a <= b,
  '>': (a, b) => a > b,
  '>=': (a, b) => a >= b,
  '==': (a, b) => a === b,
  '!=': (a, b) => a !== b,
  ',': (_, b) => b,
  '=': (_, b) => b,
};
const ASSIGNS = /^(?:[-+*/%&|^]|<<|>>)?=$/;

export function arithmeticValue(expression: ArithmeticExpression | undefined, state: State, context: Context): Value {
  return toText(evaluate(expression, state, context));
}

/** A word that the shell reads as arithmetic: an index, an offset, an operand of `-eq`. */
export function integerOf(word: Word, state: State, context: Context): Integer {
  return evaluateText(expandValue(word, state, context), state, context);
}

/** Text is itself an expression, as is the value of a variable that one names. */
export function evaluateText(value: Value, state: State, context: Context): Integer {
  if (!isLiteral(value)) return undefined;
  const text = value.trim();
  if (/^-?(?:[1-9]\d*|0)?$/.test(text)) return exact(Number(text));
  if (/^\d[\w#@]*$/.test(text)) return text.startsWith('10#') ? exact(Number(text.slice(3))) : undefined;
  const inner = deeper(context, 'arithmetic');
  if (!inner) return undefined;
  if (IDENTIFIER.test(text)) return evaluateText(variable(text, state, inner) ?? '', state, inner);
  if (/[$`]/.test(text)) doubt(context, 'arithmetic on text may run a command');
  else if (!text.includes('[')) {
    context.budget.spend(text.length);
    const command = parseScript(`((${text}))`).script?.commands[0]?.command;
    const expression = command?.type === 'ArithmeticCommand' ? command.expression : undefined;
    if (expression && expression.type !== 'ArithmeticWord') return evaluate(expression, state, inner);
  }
  return undefined;
}

/** `unsure` is for an operand that may be skipped: whatever it assigns becomes unknown. */
export function evaluate(
  node: ArithmeticExpression | undefined,
  state: State,
  context: Context,
  unsure = false,
): Integer {
  const of = (operand: ArithmeticExpression, skippable = false): Integer =>
    evaluate(operand, state, context, unsure || skippable);
  context.budget.spend(0.25);
  switch (node?.type) {
    case undefined:
      return 0;
    case 'ArithmeticWord':
      return evaluateText(wordValue(node, state, context), state, context);
    case 'ArithmeticCommandExpansion':
      return evaluateText(substitute(node, state, context), state, context);
    case 'ArithmeticGroup':
      return of(node.expression);
    case 'ArithmeticTernary': {
      const test = of(node.test);
      if (test !== undefined) return of(test ? node.consequent : node.alternate);
      const [yes, no] = [of(node.consequent, true), of(node.alternate, true)];
      return yes === no ? yes : undefined;
    }
    case 'ArithmeticUnary': {
      const before = of(node.operand);
      if (node.operator === '++' || node.operator === '--') {
        const stepped = apply(node.operator.slice(1), before, 1);
        store(node.operand, unsure ? undefined : stepped, state, context);
        return node.prefix ? stepped : before;
      }
      return node.operator === '!' ? apply('==', before, 0) : apply(node.operator, 0, before);
    }
    case 'ArithmeticBinary':
      return binary(node, state, context, unsure);
  }
}

function binary({ operator, left, right }: ArithmeticBinary, state: State, context: Context, unsure: boolean): Integer {
  const plain = operator === '=' && left.type === 'ArithmeticWord' && IDENTIFIER.test(left.value);
  const first = plain ? 0 : evaluate(left, state, context, unsure);
  if (operator === '&&' || operator === '||') {
    if (first !== undefined && (first === 0) === (operator === '&&')) return Number(first !== 0);
    const second = evaluate(right, state, context, unsure || first === undefined);
    return first === undefined ? undefined : apply('!=', second, 0);
  }
  const second = evaluate(right, state, context, unsure);
  if (!ASSIGNS.test(operator)) return apply(operator, first, second);
  const result = apply(operator.slice(0, -1) || '=', first, second);
  store(left, unsure ? undefined : result, state, context);
  return result;
}

function wordValue({ value, parts }: ArithmeticWord, state: State, context: Context): Value {
  if (parts) return toValue(expandAtoms(atomsOfParts(parts, true), state, context));
  if (!/[$`]/.test(value)) return value;
  // The parser leaves a plain $name whole, so it is read again as a quoted word.
  const word = parseWord(`"${value}"`, true);
  return word ? expandValue(word, state, context) : value;
}

function store(target: ArithmeticExpression, result: Integer, state: State, context: Context): void {
  const [whole, name] = (target.type === 'ArithmeticWord' && /^([A-Za-z_]\w*)(?:\[.*\])?$/s.exec(target.value)) || [];
  if (name === undefined) doubt(context, 'arithmetic assigns to a variable whose name is computed');
  else assign(name, whole === name ? toText(result) : [unknown(`$${name}`)], state, context);
}

function apply(operator: string, a: Integer, b: Integer): Integer {
  return a === undefined || b === undefined ? undefined : exact(Number(OPERATORS[operator]?.(a, b)));
}

function exact(number: number): Integer {
  return Number.isSafeInteger(number) ? number : undefined;
}

function toText(integer: Integer): Value {
  return integer === undefined ? NUMBER : String(integer);
}
