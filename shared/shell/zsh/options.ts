import { type Arg, isLiteral, prefixOf } from '../arg.ts';
import { type Context, doubt } from '../context.ts';
import { Outcome } from '../run/outcome.ts';
import { print, type State, turn } from '../state.ts';
import { EMPTY, unknownStream } from '../stream.ts';

/** zsh's options that the interpreter follows, with its own name for each. All are off at first. */
const FOLLOWED = new Map(
  Object.entries({
    allexport: 'allexport',
    bsdecho: 'bsdecho',
    cshnullglob: 'nullglob',
    dotglob: 'dotglob',
    errexit: 'errexit',
    extendedglob: 'extendedglob',
    globdots: 'dotglob',
    nocaseglob: 'nocaseglob',
    noglob: 'noglob',
    nonomatch: 'nonomatch',
    nounset: 'nounset',
    nullglob: 'nullglob',
    shwordsplit: 'shwordsplit',
  }),
);

/** Options that, on or off, affect no path that a command reaches. */
const INERT =
  /^(?:no)?(?:pipefail|rcs|xtrace|verbose|clobber|monitor|notify|hup|bgnice|beep|rmstar\w+|interactivecomments|banghist|warn\w+|hist(?!subst)\w+|\w+history|prompt\w+|correct\w*|pushdsilent|cdsilent)$/;

/** Of the options that a profile may set, those that change what a command's words mean. */
const CHANGE_MEANING =
  /^(?:ksh(?:arrays|glob|zerosubscript)|sh(?:glob|fileexpansion|nullcmd)|glob(?:subst|assign|starshort)|rc(?:expandparam|quotes)|magicequalsubst|braceccl|ignorebraces|chase(?:links|dots)|cdablevars|markdirs|nomultios|noequals|nobareglobqual|emulate\w*)$/;

export interface ZshOption {
  name: string;
  on: boolean;
  followed: boolean;
  changesMeaning?: true;
}

/** An option as `setopt` takes it: in any case, with any underscores, and with `no` in front for its opposite. */
export function zshOption(spelled: string, on = true): ZshOption {
  const plain = spelled.toLowerCase().replaceAll('_', '');
  const opposite = plain.startsWith('no') && !/^no(?:match|tify)$/.test(plain) ? plain.slice(2) : `no${plain}`;
  const [set, unset] = on ? [plain, opposite] : [opposite, plain];
  const name = FOLLOWED.get(set) ?? FOLLOWED.get(unset);
  if (name) return { name, on: FOLLOWED.has(set), followed: true };
  return { name: set, on: false, followed: INERT.test(set), ...(CHANGE_MEANING.test(set) && { changesMeaning: true }) };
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
