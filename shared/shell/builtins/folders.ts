import { type Arg, isLiteral, prefixOf, unknown } from '../arg.ts';
import { type Context, isLocal } from '../context.ts';
import { wordsOf } from '../expand/globs.ts';
import { LIMITS } from '../limits.ts';
import { collapse, isWithin, REMOTE_HOME } from '../paths.ts';
import { parseOptions } from '../rules/options.ts';
import { folderAt } from '../run/children.ts';
import { Outcome } from '../run/outcome.ts';
import { producedBy } from '../run/producers.ts';
import { print, type State } from '../state.ts';
import { streamOf, unknownStream, type Value } from '../stream.ts';
import { define, variable, workingFolder } from '../variables.ts';
import { placed } from '../windows/paths.ts';
import type { Builtins } from './builtin.ts';

const CD = { physical: '-P', other: '-L -e -@' };
const SOMEWHERE = unknown('a folder that is known only when the call runs', { single: true });

export const FOLDERS: Builtins = {
  cd(args, state, context) {
    const options = parseOptions(args, CD, { stopAtOperand: true });
    const [operand, ...more] = options.operands;
    const named = operand === undefined ? 'HOME' : operand === '-' ? 'OLDPWD' : undefined;
    const target = named ? variable(named, state, context) : operand;
    if (target === null || target === undefined) return Outcome.of(state, false);
    if (operand === '-') print(state, context, unknownStream('cd -'));
    // In zsh, `cd +2` and `cd -2` go to a folder of the stack.
    const stacked = context.dialect === 'zsh' && args.some((arg) => /^[-+]\d+$/.test(prefixOf(arg)));
    return enter(
      more.length > 0 || stacked ? SOMEWHERE : target,
      { ...state },
      state,
      context,
      options.has('physical'),
    );
  },
  pushd(args, state, context) {
    const [target, ...more] = args[0] === '--' ? args.slice(1) : args;
    if (target === undefined || more.length > 0 || (isLiteral(target) && /^[-+]/.test(target)))
      return lose(state, context);
    print(state, context, unknownStream('pushd'));
    return enter(target, { ...state, folderStack: [state.cwd, ...state.folderStack] }, state, context);
  },
  popd(args, state, context) {
    const [top, ...folderStack] = state.folderStack;
    if (top === undefined) return Outcome.of(state, false);
    if (args.length > 0) return lose(state, context);
    print(state, context, unknownStream('popd'));
    return enter(top, { ...state, folderStack }, state, context);
  },
  dirs(args, state, context) {
    if (args.includes('-c')) state.folderStack = [];
    print(state, context, unknownStream('dirs'));
    return Outcome.of(state, true);
  },
  pwd(args, state, context) {
    const cwd = workingFolder(state, context);
    const logical = streamOf(isLiteral(cwd) ? `${cwd}\n` : cwd);
    print(state, context, args.includes('-P') ? producedBy('pwd', args, state, context) : logical);
    return Outcome.of(state, true);
  },
};

/** Both outcomes of `cd`: in the new folder and, unless that is known to exist, still in the old one. */
function enter(target: Arg, moved: State, stayed: State, context: Context, physical = false): Outcome {
  if (target === '') return Outcome.of(stayed);
  const outcome = new Outcome();
  for (const each of onCdPath(target, stayed, context))
    outcome.absorb(enterOne(each, { ...moved }, stayed, context, physical));
  return outcome;
}

/** The folders that `cd` may take a name for: those on `CDPATH` that exist, and the one where the shell is. */
function onCdPath(target: Arg, state: State, context: Context): Arg[] {
  const { inquiry, disk, door } = context;
  if (!isLiteral(target) || /^\.{0,2}(?:\/|$)/.test(target)) return [target];
  // A client reports CDPATH from its environment or a profile without being asked.
  const own = state.variables.has('CDPATH') || (inquiry.shell?.variables?.CDPATH !== undefined && door.length === 0);
  const list = own ? variable('CDPATH', state, context) : null;
  if (list === null) return [target];
  if (!isLiteral(list)) return inquiry.shell && !state.variables.has('CDPATH') ? [target] : [SOMEWHERE];
  context.findings.guessed = true;
  const candidates = list.split(':').map((folder) => folderAt(`${folder || '.'}/${target}`, state.cwd));
  const exists = (path: Value): boolean => !isLiteral(path) || !isLocal(door) || disk.kindOf(path) !== null;
  return [...candidates.filter(exists), target];
}

function enterOne(target: Arg, moved: State, stayed: State, context: Context, physical: boolean): Outcome {
  const matches = wordsOf(target, stayed, context);
  const folder = folderAt(matches?.length === 1 ? (matches[0] as string) : target, stayed.cwd);
  // `cd` drops `..` with the name before it, except where that name is a place we cannot see.
  const keepsDots =
    !isLiteral(folder) || physical || (isWithin(folder, REMOTE_HOME) && !isWithin(collapse(folder), REMOTE_HOME));
  const real = isLiteral(folder) && isLocal(context.door) ? (placed(folder, context.inquiry) ?? SOMEWHERE) : folder;
  const cwd = keepsDots || real !== folder ? real : collapse(folder);
  // Limit the folder's length, since it adds to the cost of analysing every later command.
  moved.cwd = prefixOf(cwd).length > LIMITS.path ? SOMEWHERE : cwd;
  define('OLDPWD', { value: workingFolder(stayed, context) }, moved, context);
  if (moved.variables.has('PWD')) define('PWD', undefined, moved, context);
  const missed = mayMiss(moved.cwd, stayed.cwd, context);
  return new Outcome().add('ok', [moved]).add('failed', missed === false ? [] : [{ ...stayed, missed }]);
}

function mayMiss(folder: Value, from: Value, { door, disk, inquiry }: Context): State['missed'] | false {
  if (!isLiteral(folder) || !isLocal(door)) return undefined;
  const left = disk.leftAt(folder);
  if (left || disk.isFresh(folder)) return left?.kind === 'folder' ? false : undefined;
  if (isLiteral(from) && isWithin(from, folder)) return false;
  return () => inquiry.ask({ kind: 'path', path: folder }) !== 'folder';
}

/** Rotating the stack is not followed. */
function lose(state: State, context: Context): Outcome {
  print(state, context, unknownStream('the folder stack'));
  return Outcome.of({ ...state, cwd: SOMEWHERE, folderStack: [SOMEWHERE, ...state.folderStack.map(() => SOMEWHERE)] });
}
