import { type Arg, isLiteral, prefixOf } from '../arg.ts';
import { doubt } from '../context.ts';
import type { Dialect } from '../dialect.ts';
import { toList } from '../expand/globs.ts';
import { Outcome } from '../run/outcome.ts';
import { print, turn } from '../state.ts';
import { unknownStream, type Value } from '../stream.ts';
import { setOptions } from '../zsh/options.ts';
import type { Builtins } from './builtin.ts';

const LETTERS: Readonly<Record<string, string>> = {
  a: 'allexport',
  e: 'errexit',
  f: 'noglob',
  k: 'keyword',
  P: 'physical',
  u: 'nounset',
};

const ZSH_LETTERS: Readonly<Record<string, string>> = {
  a: 'allexport',
  C: 'noclobber',
  e: 'errexit',
  f: 'norcs',
  F: 'noglob',
  G: 'nullglob',
  m: 'monitor',
  u: 'nounset',
  v: 'verbose',
  x: 'xtrace',
};

/** Shell options that change the meaning of later commands in ways that the interpreter does not model. */
const UNFOLLOWED = new Set(['keyword', 'physical', 'lastpipe', 'cdable_vars', 'autocd', 'history', 'localvar_inherit']);

export const SETTINGS: Builtins = {
  set(args, state, context) {
    const { on, off, rest, dashes } = readSettings(args, context.dialect);
    if (args.length === 0) print(state, context, unknownStream('set'));
    const [first] = rest;
    if (
      on.some((name) => UNFOLLOWED.has(name)) ||
      (!dashes && first && !isLiteral(first) && first.kind === 'unknown')
    ) {
      doubt(context, 'set changes how the shell reads commands');
    }
    if (context.dialect !== 'zsh') turn(on, off, state);
    else if (on.length + off.length > 0) setOptions(on, off, state, context);
    if (dashes || rest.length > 0) state.parameters = [state.parameters[0] as Value, ...toList(rest, state, context)];
    return Outcome.of(state, true);
  },
  shopt(args, state, context) {
    const flags = args.filter((arg) => prefixOf(arg).startsWith('-')).join('');
    const names = args.filter(isLiteral).filter((arg) => !arg.startsWith('-'));
    if (!args.every(isLiteral) || (flags.includes('s') && names.some((name) => UNFOLLOWED.has(name)))) {
      doubt(context, 'shopt changes how the shell reads commands');
    }
    if (!/[su]/.test(flags)) print(state, context, unknownStream('shopt'));
    turn(flags.includes('s') ? names : [], flags.includes('u') ? names : [], state);
    if (flags.includes('u') && names.includes('globskipdots')) turn(['noglobskipdots'], [], state);
    return Outcome.of(state, /[su]/.test(flags) || undefined);
  },
};

export interface Settings {
  /** Long names where the interpreter knows one, and otherwise letters. */
  on: string[];
  off: string[];
  rest: readonly Arg[];
  dashes: boolean;
}

/** Reads the options of `set`, which are also those of a shell's command line. */
export function readSettings(args: readonly Arg[], dialect: Dialect = 'bash'): Settings {
  const letters = dialect === 'zsh' ? ZSH_LETTERS : LETTERS;
  const settings: Settings = { on: [], off: [], rest: [], dashes: false };
  let at = 0;
  for (let word = args[at]; isLiteral(word) && /^[-+]/.test(word) && !settings.dashes; word = args[at]) {
    at++;
    const names = word.startsWith('-') ? settings.on : settings.off;
    if (word === '--' || word === '-') settings.dashes = true;
    else if (word.startsWith('--')) names.push(word);
    else
      for (const letter of word.slice(1))
        names.push(/o/i.test(letter) ? prefixOf(args[at++] ?? '') : (letters[letter] ?? letter));
  }
  return { ...settings, rest: args.slice(at) };
}
