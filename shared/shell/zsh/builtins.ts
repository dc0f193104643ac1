import { type Arg, isLiteral, prefixOf } from '../arg.ts';
import { inert } from '../builtins/control.ts';
import type { Builtins } from '../builtins/index.ts';
import { formatted, unescaped } from '../builtins/output.ts';
import { turn } from '../builtins/settings.ts';
import { type Context, doubt } from '../context.ts';
import { parseOptions } from '../rules/options.ts';
import { Outcome } from '../run/outcome.ts';
import { print, type State } from '../state.ts';
import { EMPTY, unknownStream } from '../stream.ts';
import { zshOption } from './options.ts';

const PRINT = { raw: '-r', lines: '-l', zeros: '-N', open: '-n', other: '-u= -a -c -C= -D -i -o -O -m' };

/** The builtins that zsh has and bash lacks. */
export function zshBuiltins(): Builtins {
  return {
    print(args, state, context) {
      const options = parseOptions(args, PRINT, { stopAtOperand: true });
      if (options.unknown.length > 0 || options.uncertain) doubt(context, 'print may set a variable or run a command');
      const operands = options.operands[0] === '-' ? options.operands.slice(1) : options.operands;
      const between = options.has('lines') ? '\n' : options.has('zeros') ? '\0' : ' ';
      const ending = options.has('open') ? '' : options.has('zeros') ? '\0' : '\n';
      const stream = formatted(operands, state, context, (words) => {
        const text = options.has('raw') ? words.join(between) : unescaped(words.join(between));
        return text === undefined || options.has('other') ? undefined : text + ending;
      });
      print(state, context, stream);
      return Outcome.of(state, true);
    },
    setopt: (args, state, context) => setOptions(args, [], state, context),
    unsetopt: (args, state, context) => setOptions([], args, state, context),
    whence: inert,
    where: inert,
    rehash: inert,
  };
}

/** Turns options on and off by zsh's names for them. */
export function setOptions(on: readonly Arg[], off: readonly Arg[], state: State, context: Context): Outcome {
  for (const [at, arg] of [...on, ...off].entries()) {
    const option = zshOption(prefixOf(arg), at < on.length);
    if (!isLiteral(arg) || !option.followed) doubt(context, 'the call sets an option of zsh that is not followed');
    else turn(option.on ? [option.name] : [], option.on ? [] : [option.name], state);
  }
  print(state, context, on.length + off.length === 0 ? unknownStream('setopt') : EMPTY);
  return Outcome.of(state, true);
}
