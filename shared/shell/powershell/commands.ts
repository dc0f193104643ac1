import { withoutMark } from '../../format/text.ts';
import { isLiteral } from '../arg.ts';
import { type Context, deeper } from '../context.ts';
import { LIMITS } from '../limits.ts';
import { mentionIn } from '../mentions.ts';
import type { Value } from '../stream.ts';
import { parentOf } from '../windows/files.ts';
import { runCmdlet, unaliased } from './cmdlets/index.ts';
import { applied, followBlocks } from './cmdlets/objects.ts';
import { converted } from './operators.ts';
import { type Argument, bind } from './parameters.ts';
import { runNative, withHome } from './programs.ts';
import type { Session } from './session.ts';
import { parsePowerShell } from './syntax.ts';
import type { BlockNode } from './tree.ts';
import {
  ANY,
  allTextsOf,
  arrayOf,
  type Block,
  either,
  is,
  literalOf,
  NOTHING,
  optionsOf,
  type PsValue,
  type Settled,
  textsOf,
} from './values.ts';

export interface Command {
  args: readonly Argument[];
  input?: PsValue;
  /** It runs in the caller's scope. */
  dotted?: boolean;
}

/** Commands that may set variables which the call does not show. */
const DEFINING = /^(?:import-module|ipmo|invoke-expression|.*\.ps1)$/i;

/** Runs whatever a command's name may stand for: a script block, a function, a cmdlet, a script or a program. */
export function invoke(name: PsValue, command: Command, session: Session): PsValue {
  session.mayJump('throw');
  const meanings = optionsOf(name).flatMap((option): Settled[] => {
    const [text = ''] = textsOf(option);
    if (is(option, 'block') || !isLiteral(text)) return [option];
    const plain = unaliased(text, session);
    return optionsOf(session.get(`function:${plain}`)).map((defined) => defined ?? plain);
  });
  const ways = meanings.map((meaning) => (): PsValue => {
    if (is(meaning, 'block')) return callBlock(meaning, command, session);
    return isLiteral(meaning as Value)
      ? invokeNamed(meaning as string, command, session)
      : unread('a command is known only when it runs', command, session);
  });
  return ways.length === 1 ? (ways[0] as () => PsValue)() : session.branches(ways);
}

/** Follows the text of a script or a command line. `path` is its file, if it has one. */
export function runScript(text: string, path: Value | undefined, command: Command, session: Session): PsValue {
  const { context } = session;
  context.budget.spend(text.length / 16);
  if (text.length > LIMITS.text) return unread('the command is over 1 MiB', command, session);
  const { script, problem } = parsePowerShell(withoutMark(text));
  if (problem !== undefined) {
    unread(problem, command, session);
    session.inherits = true;
    mentionIn(text.replaceAll('\\', '/').replace(/\$(?:env:)?home\b/gi, '~'), session.now.process, context);
  }
  const block: Block = {
    kind: 'block',
    node: script,
    root: path === undefined ? session.get('psscriptroot') : parentOf(path),
  };
  // What was read around an error may not be what runs, so it stops no call for lack of a name.
  const origin =
    problem !== undefined
      ? 'branch of a script'
      : path !== undefined && context.origin === 'call'
        ? 'script'
        : context.origin;
  return callBlock(block, command, session, origin, path !== undefined);
}

function callBlock(
  { node, root }: Block,
  { args, input, dotted }: Command,
  session: Session,
  origin = session.context.origin,
  isFile = false,
): PsValue {
  const outer = session.context;
  const inner: Context | undefined = deeper({ ...outer, origin }, 'a function or script');
  session.unused.delete(node);
  outer.budget.spend(8);
  if (!inner) return ANY;
  const run = (): PsValue => {
    const before = session.get('psscriptroot');
    session.store('psscriptroot', root);
    session.store('input', input === undefined ? NOTHING : ANY);
    bindParameters(node, args, session);
    const output = session.landing(isFile ? ['return', 'exit'] : ['return'], () => session.follow(node.body, session));
    session.store('psscriptroot', before);
    return output;
  };
  session.context = inner;
  const output = dotted ? run() : session.scoped(run);
  session.context = outer;
  return output;
}

function bindParameters({ parameters }: BlockNode, args: readonly Argument[], session: Session): void {
  const declared = parameters.map(({ name, type }, at) => ({
    names: [name],
    isSwitch: type === 'switch',
    position: type === 'switch' ? undefined : at,
  }));
  const words = args.map(
    (arg): Argument =>
      declared.length === 0 && arg.value === undefined ? { form: 'quoted', value: arg.parameter } : arg,
  );
  const { given, rest, strange } = bind(words, declared);
  if (strange.length > 0) session.doubt(`a function or script is given ${strange[0]}, which it does not declare`);
  session.store('args', strange.length > 0 ? ANY : arrayOf(rest));
  for (const { name, type = 'object', initial } of parameters) {
    const value = given.has(name) ? (given.get(name) as PsValue) : initial ? session.follow([initial], session) : null;
    session.set(name, convert(value, type, session));
  }
}

export function convert(value: PsValue, type: string, session: Session): PsValue {
  const result = type === 'void' ? NOTHING : converted(value, type);
  if (result === undefined) unread(`no rule knows the type [${type}]`, { args: [{ form: 'quoted', value }] }, session);
  return result === undefined ? ANY : result;
}

function invokeNamed(name: string, command: Command, session: Session): PsValue {
  const { args, input } = command;
  const known = runCmdlet(name, args, input, session);
  if (known !== undefined) return known;
  const [{ value: only = input } = {}, ...others] = args.filter(
    ({ parameter }) => !/^-(?:command|scriptblock|expression)$/i.test(parameter ?? ''),
  );
  const text = /^invoke-expression$/i.test(name) && others.length === 0 ? literalOf(only) : undefined;
  if (text !== undefined) return runScript(text, undefined, { args: [], dotted: true }, session);
  if (others.length === 0 && is(only, 'block') && /^invoke-command$/i.test(name))
    return callBlock(only, { args: [] }, session);
  if (others.length === 0 && is(only, 'block') && /^measure-command$/i.test(name))
    return either([applied(only, session), ANY]);
  const script = /[\\/].*\.ps1$/i.test(name) ? runFile(name, command, session) : undefined;
  if (script !== undefined) return script;

  session.inherits ||= DEFINING.test(name);
  session.context.findings.leavesJobs ||= /^start-/i.test(name);
  const isCmdlet = /^[A-Z][a-z]+-[A-Z]\w+$/.test(name);
  if (isCmdlet) unread(`no rule knows ${name}`, command, session);
  if (session.onWindows && /^(?:curl|wget)$/i.test(name) && args.length > 1)
    session.doubt(`in Windows PowerShell, ${name} is Invoke-WebRequest`);
  // Another PowerShell gets a script block as its text.
  for (const { value } of args)
    if (is(value, 'block') && /^(?:pwsh|powershell)(?:\.exe)?$/i.test(name)) session.unused.delete(value.node);
  const output = runNative(name, args, input, session);
  return /^\w+-\w+$/.test(name) && session.context.findings.doubts.size > 0 ? ANY : output;
}

function runFile(name: string, command: Command, session: Session): PsValue | undefined {
  const path = literalOf(session.inFolders(name, (files) => files.place(withHome(name, session))));
  const { disk, door } = session.context;
  const text = path !== undefined && door.length === 0 ? disk.text(path)() : undefined;
  return typeof text === 'string' ? runScript(text, path, command, session) : undefined;
}

/** Makes the call opaque, mentions a command's arguments, and follows the script blocks among them. */
function unread(why: string, { args, input }: Command, session: Session): PsValue {
  const values = args.flatMap(({ value }) => (value === undefined || is(value, 'lazy') ? [] : [value]));
  followBlocks(values, input, session);
  return session.inFolders(why, (files) => {
    files.opaque(why, [...values, ...(input === undefined || is(input, 'lazy') ? [] : [input])].flatMap(allTextsOf));
    return ANY;
  });
}
