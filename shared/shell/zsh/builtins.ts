import { type Builtins, inert } from '../builtins/builtin.ts';
import { formatted, unescaped } from '../builtins/output.ts';
import { doubt } from '../context.ts';
import { parseOptions } from '../rules/options.ts';
import { Outcome } from '../run/outcome.ts';
import { print } from '../state.ts';
import { setOptions } from './options.ts';

const PRINT = { raw: '-r', lines: '-l', zeros: '-N', open: '-n', other: '-u= -a -c -C= -D -i -o -O -m' };

/** The builtins that zsh has and bash lacks. */
export const ZSH: Builtins = {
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
