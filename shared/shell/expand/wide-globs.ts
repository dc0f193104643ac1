import { literalOf, matcher } from '../../pattern.ts';
import { type Arg, type Glob, glob, isLiteral, patternOf, prefixOf, show, type Unknown, unknown } from '../arg.ts';
import { type Context, doubt, isLocal } from '../context.ts';
import { absolute, collapse, folderOf } from '../paths.ts';
import { outputBefore } from '../run/producers.ts';
import type { State } from '../state.ts';

/**
 * A pattern that matches more than a plain glob would, as with `**` or `dotglob`. Its matches lie in the folder where it
 * starts, or where a symbolic link in that folder leads.
 */
export function wideGlob(arg: Glob | Unknown, cwd: Arg, context: Context): Unknown {
  const { inquiry, disk, door, dialect } = context;
  const folder = absolute(folderOf(prefixOf(arg)) || '.', cwd);
  const whole = patternOf(absolute(glob(arg.pattern as string), cwd));
  const found = (within?: readonly string[]): Unknown => unknown(show(arg), { prefix: prefixOf(arg), within });
  if (!isLiteral(folder) || whole === undefined) return found();
  if (inquiry.mute || disk.isFresh(folder)) return found([folder]);

  // Bash's `**` may end at a link, and is one name of any kind unless `globstar` is set.
  const patterns = dialect === 'zsh' ? [whole] : [...new Set([whole, whole.replace(/\/\*\*\//g, '/**/*/')])];
  const linked = patterns.map((pattern) => (isLocal(door) ? inquiry.ask({ kind: 'links', pattern }) : undefined));
  const made = disk.linksBelow(collapse(folder));
  // Only a guess, not a doubt: when a word is expanded, it is not yet known whether its command changes anything.
  if (linked.includes(undefined) || !made.every(isLiteral) || /[*?\]].*\/\.\.(?:\/|$)/.test(whole))
    context.findings.guesses.add(`${show(arg)} may lead out of its folder, through a link`);
  return found([folder, ...new Set(linked.flatMap((paths) => paths ?? [])), ...made.filter(isLiteral)]);
}

/** A glob, after the same with `.` and `..` for a name that matches them, as in dash and in bash before 5.2. */
export function withDotNames(arg: Glob, state: State, context: Context): Glob[] {
  const names = arg.pattern.split('/');
  const dotted = (name: string): string[] =>
    /^\\?\./.test(name) && literalOf(name) === undefined ? ['.', '..'].filter(matcher(name)) : [];
  const count = names.filter((name) => dotted(name).length > 0).length;
  if (count === 0 || skipsDotNames(state, context)) return [arg];
  if (count > 2) {
    doubt(context, `${arg.pattern} may climb through too many folders to follow`);
    return [arg];
  }
  return names
    .reduce<string[][]>(
      (heads, name) => heads.flatMap((head) => [...dotted(name), name].map((each) => [...head, each])),
      [[]],
    )
    .map((each) => glob(each.join('/')));
}

function skipsDotNames(state: State, context: Context): boolean {
  const { dialect, door, inquiry } = context;
  if (dialect === 'zsh' || inquiry.mute) return true;
  if (dialect !== 'bash' || state.options.has('noglobskipdots') || !isLocal(door)) return false;
  context.findings.guessed = true;
  const plain: State = { ...state, cwd: '/', variables: new Map(), inherit: 'all' };
  const printed = (...argv: Arg[]): string | undefined => outputBefore(argv, plain, { ...context, door: [] })?.trim();
  // The client runs the bash on PATH. A Mac also has an old one, which may be the agent's.
  const [system, dots] = [printed('uname'), printed('echo', glob('/.[.]'))];
  return system === 'Linux' && dots === '/.[.]';
}
