import { type Arg, isLiteral } from '../arg.ts';
import { type Options, type OptionTable, type ParseSettings, parseOptions } from './options.ts';
import type { Invocation } from './rule.ts';

/** Past this many paths, a rule names a pattern or a folder that holds them, so that a plan stays small. */
export const MOST_PATHS = 1000;

/** Parses a command's options. One that the table lacks might write anywhere, so it makes the command opaque. */
export function optionsOf<Name extends string>(
  run: Invocation,
  table: OptionTable<Name>,
  args: readonly Arg[] = run.args,
  settings?: ParseSettings,
): Options<Name> {
  const options = parseOptions(args, table, settings);
  doubtOptions(run, options, args);
  return options;
}

/** A client's start-up file in the home folder may change what its command does. It may hold a password, so it is not read. */
export function doubtStartupFile(run: Invocation, name: string): void {
  const home = run.door.length === 0 ? run.env('HOME') : undefined;
  if (home && run.kindOf(`${home}/${name}`)) run.opaque(`~/${name} may change what ${run.program} does`);
}

/** Like `optionsOf`, for options that are parsed already. */
export function doubtOptions(
  run: Invocation,
  options: Pick<Options<string>, 'unknown' | 'uncertain'>,
  args: readonly Arg[] = run.args,
): void {
  const [stranger] = options.unknown;
  if (stranger !== undefined) run.opaque(`no rule knows ${run.program} ${stranger}`);
  else if (options.uncertain && !wantsOnlyFacts(run, args))
    run.opaque(`an argument of ${run.program} is known only when it runs`);
}

/** Whether the table had every option. If not, the command is opaque, and the words after that one may be misread. */
export function understood(run: Invocation, unknown: readonly string[]): boolean {
  if (unknown.length > 0) run.opaque(`no rule knows ${run.program} ${unknown[0]}`);
  return unknown.length === 0;
}

/**
 * In text-only analysis, `rm "$f"` is a known change. These programs change their operands, so none is taken as
 * read-only.
 */
function wantsOnlyFacts({ textOnly, program }: Invocation, args: readonly Arg[]): boolean {
  const told = (arg: Arg): boolean => typeof arg === 'string' || arg.kind === 'glob' || arg.askable === true;
  return textOnly && /^(?:rm|rmdir|mkdir|touch)$/.test(program) && args.every(told);
}

/** Spells out the globs, for a rule that makes other names from these. A glob that cannot be expanded stays. */
export function wordsOf(run: Invocation, args: readonly Arg[]): Arg[] {
  return args.flatMap((arg): Arg[] => {
    const words = isLiteral(arg) ? undefined : run.expand(arg);
    return words && words.length <= MOST_PATHS ? words : [arg];
  });
}

/** Where GNU and BSD read one command line differently, a rule allows for both unless this holds. */
export function surelyLinux(run: Invocation): boolean {
  return run.output(['uname'])?.trim() === 'Linux';
}
