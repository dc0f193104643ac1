import { type Arg, isLiteral, prefixOf, textOf, unknown } from '../arg.ts';
import { type Context, doubt } from '../context.ts';
import { isDash } from '../dialect.ts';
import { wordsOf } from '../expand/globs.ts';
import { LIMITS } from '../limits.ts';
import { Outcome } from '../run/outcome.ts';
import { print, type State } from '../state.ts';
import { lazyStream, type Stream } from '../stream.ts';
import { assign } from '../variables.ts';
import type { Builtins } from './builtin.ts';
import { isName } from './variables.ts';

const ESCAPES: Readonly<Record<string, string>> = { n: '\n', t: '\t', r: '\r', '\\': '\\', '0': '\0' };

export const OUTPUT: Builtins = {
  echo(args, state, context) {
    const zsh = context.dialect === 'zsh';
    // dash takes only one -n for an option.
    const dash = context.captured && /^-/.test(textOf(args[0]) ?? '') && isDash(context);
    const count = args.findIndex((arg, at) => (dash ? at > 0 || arg !== '-n' : !/^-[neE]+$/.test(textOf(arg) ?? '')));
    const flags = args.slice(0, count < 0 ? undefined : count).join('');
    const operands = count < 0 ? [] : args.slice(count + Number(zsh && args[count] === '-'));
    const { options } = state;
    const unasked = zsh ? !options.has('bsdecho') : context.dialect !== 'bash' || options.has('xpg_echo');
    const escapes = /[eE](?=[^eE]*$)/.exec(flags)?.[0] ?? (unasked ? 'e' : 'E');
    const stream = formatted(operands, state, context, (words) => {
      const line = words.join(' ');
      // Where `sh` is bash, the system decides what its echo does with a backslash.
      const plain =
        escapes === 'E' ||
        (context.dialect === 'sh' && !flags.includes('e') && line.includes('\\') && !isDash(context));
      const text = plain ? line : unescaped(line);
      return text === undefined || flags.includes('n') ? text : `${text}\n`;
    });
    print(state, context, stream);
    return Outcome.of(state, true);
  },
  printf(args, state, context) {
    const [first = ''] = args;
    if (first !== '-v' && (isLiteral(first) ? /^-v/.test(first) : /^-?$/.test(prefixOf(first)))) {
      doubt(context, 'printf may set a variable');
    }
    const name = first === '-v' ? args[1] : undefined;
    const rest = args.slice(first === '-v' ? 2 : 0);
    const [format = '', ...operands] = rest[0] === '--' ? rest.slice(1) : rest;
    const lists = /^%s(?:\\[n0])?$/.test(textOf(format) ?? '');
    const stream = formatted(
      operands,
      state,
      context,
      (words) => (isLiteral(format) ? printf(format, words) : undefined),
      lists,
    );
    if (first !== '-v') print(state, context, stream);
    else if (isName(name, context)) assign(name, textOf(stream.value()) ?? unknown('printf -v'), state, context);
    return Outcome.of(state);
  },
};

/** `lists` says that the words come out as they are, so that what bounds them bounds the output. */
export function formatted(
  args: readonly Arg[],
  state: State,
  context: Context,
  format: (words: string[]) => string | undefined,
  lists = true,
): Stream {
  const roots = args.map((arg) => (!isLiteral(arg) && arg.kind === 'unknown' ? arg.within : undefined));
  const within =
    lists && roots.length > 0 && !roots.includes(undefined) ? roots.flatMap((each) => each ?? []) : undefined;
  const at = { ...state };
  const text = (): string | undefined => {
    const words = args.map((arg) => wordsOf(arg, at, context));
    return words.includes(undefined) ? undefined : format(words.flatMap((each) => each ?? []));
  };
  return lazyStream('printed text', text, { within });
}

/** Only `%s`, `%b`, `%d` and `%%`, with a width. */
function printf(format: string, words: readonly string[]): string | undefined {
  const pieces = format.match(/%%|%-?\d{0,3}[sbd]|%|[^%]+/g) ?? [];
  let [text, used] = ['', 0];
  do {
    for (const piece of pieces) {
      const made =
        piece === '%%' ? '%' : piece.startsWith('%') ? convert(piece, words[used++] ?? '') : unescaped(piece);
      if (made === undefined || text.length > LIMITS.text) return undefined;
      text += made;
    }
  } while (used > 0 && used < words.length);
  return text;
}

function convert(directive: string, word: string): string | undefined {
  const [, left, width = '', type] = /^%(-?)(\d*)([sbd])$/.exec(directive) ?? [];
  const text =
    type === 's' ? word : type === 'b' ? unescaped(word) : type && /^(?:0|[1-9]\d*)$/.test(word) ? word : undefined;
  return left
    ? text?.padEnd(Number(width))
    : text?.padStart(Number(width), type === 'd' && width.startsWith('0') ? '0' : ' ');
}

/** Text with its backslash escapes made, or `undefined` if it has one that shells disagree on. */
export function unescaped(text: string): string | undefined {
  const escapes = text.match(/\\(?:0\d|.|$)/gs) ?? [];
  if (escapes.some((each) => ESCAPES[each.slice(1)] === undefined)) return undefined;
  return text.replace(/\\(.)/gs, (_, letter: string) => ESCAPES[letter] as string);
}
