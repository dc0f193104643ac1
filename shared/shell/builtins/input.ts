import { type Arg, isLiteral, textOf, unknown } from '../arg.ts';
import { type Context, doubt } from '../context.ts';
import { separatorPattern } from '../expand/fields.ts';
import { LIMITS } from '../limits.ts';
import { parseOptions } from '../rules/options.ts';
import { Outcome } from '../run/outcome.ts';
import type { State } from '../state.ts';
import { EMPTY, streamOf, unknownStream, type Value } from '../stream.ts';
import { assign, DEFAULT_IFS, variable } from '../variables.ts';
import type { Builtins } from './builtin.ts';
import { isName } from './variables.ts';

const READ = { raw: '-r', array: '-a=', delimiter: '-d=', other: '-p= -s -e -i=', inexact: '-n= -N= -t=', from: '-u=' };
const ZSH_READ = { raw: '-r', array: '-A', delimiter: '-d=', other: '-s', inexact: '-k -q -t', from: '-u= -p' };
const MAPFILE = { trim: '-t', delimiter: '-d=', inexact: '-n= -O= -s= -u=' };

export const INPUT: Builtins = { read, mapfile, readarray: mapfile };

function read(args: readonly Arg[], state: State, context: Context): Outcome {
  const zsh = context.dialect === 'zsh';
  const options = parseOptions(args, zsh ? ZSH_READ : READ, { stopAtOperand: true });
  const array = zsh && options.has('array') ? (options.operands[0] ?? 'reply') : options.value('array');
  // What bash takes for an option's value is a bad name to zsh, which then fails.
  const given = (array === undefined ? options.operands : [array]).filter(
    (name) => !zsh || (isLiteral(name) ? /^[A-Za-z_]\w*(?:$|[[?])/.test(name) : !options.has('from')),
  );
  const names = given.filter((name) => isName(name, context));
  const ifs = names.length === 0 ? '' : textOf(variable('IFS', state, context) ?? DEFAULT_IFS);
  const targets = names.length === 0 ? ['REPLY'] : names;
  const delimiter = delimiterOf(options.value('delimiter'));
  const exact = options.unknown.length === 0 && !options.has('inexact') && !options.has('from');
  const text = exact ? textOf(state.input.value()) : undefined;
  const end = text?.indexOf(delimiter ?? '') ?? -1;
  const line = end < 0 ? text : text?.slice(0, end);
  const { within } = state.input;

  if (
    text === undefined ||
    line === undefined ||
    ifs === undefined ||
    !delimiter ||
    (!options.has('raw') && line.includes('\\'))
  ) {
    const whole = exact && targets.length === 1 && array === undefined;
    for (const name of targets) {
      const value = unknown(`$${name}`, { within: whole ? within : undefined });
      assign(name, array === undefined ? value : [value], state, context);
    }
    if (!options.has('from') && (text !== undefined || !exact))
      state.input = unknownStream('the rest of the input', within);
    return Outcome.of(state);
  }
  context.budget.spend(line.length / 64);
  const fields = cut(line, ifs, array === undefined ? targets.length : Number.POSITIVE_INFINITY);
  for (const [at, name] of targets.entries())
    assign(name, array === undefined ? (fields[at] ?? '') : fields, state, context);
  state.input = end < 0 ? EMPTY : { ...streamOf(text.slice(end + 1)), within };
  return Outcome.of(state, end >= 0);
}

function mapfile(args: readonly Arg[], state: State, context: Context): Outcome {
  const options = parseOptions(args, MAPFILE, { stopAtOperand: true });
  if (options.unknown.length > 0) doubt(context, 'mapfile may run a command');
  const [name = 'MAPFILE'] = options.operands;
  const delimiter = delimiterOf(options.value('delimiter'));
  const text = options.has('inexact') ? undefined : textOf(state.input.value());
  const lines = delimiter ? text?.split(delimiter, LIMITS.items + 1) : undefined;
  const ending = options.has('trim') || delimiter === '\0' ? '' : delimiter;
  const last = lines?.pop();
  const elements: Value[] =
    lines && lines.length < LIMITS.items
      ? [...lines.map((line) => line + ending), ...(last ? [last] : [])]
      : [unknown('lines of input', { within: options.has('inexact') ? undefined : state.input.within })];
  if (isName(name, context)) assign(name, elements, state, context);
  return Outcome.of(state, true);
}

function delimiterOf(option: Arg = '\n'): string | undefined {
  return isLiteral(option) ? (option[0] ?? '\0') : undefined;
}

/** Splits a line into at most `most` fields, of which the last takes the rest. */
function cut(line: string, ifs: string, most: number): string[] {
  const tokens = line.split(separatorPattern(ifs));
  const isBlank = (separator: string | undefined): boolean => separator !== undefined && !/[^ \t\n]/.test(separator);
  if (tokens[0] === '' && isBlank(tokens[1])) tokens.splice(0, 2);
  // A separator at the end closes the last field, unless that field is a rest with separators in it.
  if (tokens.at(-1) === '' && (isBlank(tokens.at(-2)) || tokens.length <= 2 * most + 1)) tokens.splice(-2);
  const fields = tokens.filter((_, at) => at % 2 === 0);
  return fields.length <= most ? fields : [...fields.slice(0, most - 1), tokens.slice(2 * (most - 1)).join('')];
}
