import { matcher } from '../../pattern.ts';
import { type Arg, baseName, type Glob, glob, isLiteral, isOneWord, prefixOf, show, type Unknown } from '../arg.ts';
import { type Context, doubt } from '../context.ts';
import { wordsOf } from '../expand/globs.ts';
import { mentionAll } from '../mentions.ts';
import type { Rule, Rulebook } from '../rules/rule.ts';
import type { State } from '../state.ts';
import { HARMLESS, HIJACKING, STEERING } from '../steering.ts';
import { type Stream, unknownStream } from '../stream.ts';
import { Run } from './invocation.ts';
import { printedBy } from './printers.ts';
import { producedBy } from './producers.ts';

const SYSTEM_PROGRAM = /^(?:(?:\/usr|\/usr\/local|\/opt\/homebrew)?\/s?bin\/)?[^/]+$/;
/** A project's own copy of a tool, as in `.venv/bin/pip`. */
const INSTALLED_PROGRAM = /(?:^|\/)\.?bin\/[^/]+$/;

/** Follows a program that is no part of the shell, and returns what it prints. */
export function runProgram(argv: readonly Arg[], state: State, context: Context): Stream {
  const { rulesFor, runExecutable, isReadOnly, isLocalProducer } = context.interpreter.rulebook;
  const [spelled = '', ...given] = argv;
  const args = withDashedNames(given, state, context);
  context.budget.spend(1 + args.length / 8);
  if (!isLiteral(spelled)) {
    doubt(context, `the program ${show(spelled)} is known only when it runs`);
    mentionAll(args, state, context);
    return unknownStream(show(spelled));
  }
  const program = baseName(spelled) as string;
  const run = new Run(spelled, args, state, context, runProgram);
  context.findings.runs.push({ program, args, cwd: run.cwd, door: run.door });
  const rules = rulesFor(program, args);
  if (!SYSTEM_PROGRAM.test(spelled)) {
    if (rules.length === 0 || !INSTALLED_PROGRAM.test(spelled)) return applyRules([{ apply: runExecutable }], run);
    run.opaque(`${spelled} is not the system's ${program}`);
    return applyRules(rules, run);
  }

  const hijacker = setVariable(HIJACKING, state);
  if (hijacker) run.opaque(`with ${hijacker} set by the call, ${program} may be another program`);
  const readOnly =
    clears(isReadOnly, program, args) || (rules.length === 0 && clearsOnceListed(program, args, state, context));
  if (readOnly) {
    const steerer = setVariable(STEERING, state);
    if (steerer) run.opaque(`with ${steerer} set by the call, ${program} may do more than read`);
    context.findings.reachesOut ||= context.door.length > 0 || !clears(isLocalProducer, program, args);
  }
  const printed = context.captured || program === 'mktemp' ? printedBy(program, args, state, context) : undefined;
  const produced = context.captured && !hijacker ? producedBy(program, args, state, context) : undefined;
  const output = printed ? { ...printed, producer: produced?.producer } : produced;
  if (readOnly || (printed && program === 'mktemp')) return output ?? unknownStream(program);
  if (rules.length === 0) run.opaque(`no rule knows ${describe(program, args)}`);
  return applyRules(rules, run, output);
}

/** `rm *` is `rm -rf …` in a folder that has a file named `-rf`. */
function withDashedNames(args: readonly Arg[], state: State, context: Context): readonly Arg[] {
  const end = args.includes('--') ? args.indexOf('--') : args.length;
  const exposed = (arg: Arg, at: number): arg is Glob | Unknown =>
    at < end &&
    !isLiteral(arg) &&
    prefixOf(arg) === '' &&
    (arg.pattern !== undefined || (arg as Unknown).within !== undefined);
  if (context.inquiry.mute || !args.some(exposed)) return args;
  context.findings.guessed = true;
  const dashed = wordsOf(glob('-*'), { ...state, options: new Set(['nullglob']) }, context) ?? [];
  return args.flatMap((arg, at) => {
    if (!exposed(arg, at) || !dashed.some(matcher(arg.pattern?.split('/', 1)[0] ?? '*'))) return [arg];
    const words = wordsOf(arg, state, context);
    if (!words) context.findings.guesses.add(`${show(arg)} may be a name that starts with a dash, and so an option`);
    return words ?? [arg];
  });
}

function applyRules(rules: readonly Pick<Rule, 'apply'>[], run: Run, output?: Stream): Stream {
  for (const rule of rules) rule.apply(run);
  return run.finish() ?? output ?? unknownStream(run.program);
}

/** Asks the read-only table, which takes an unknown word to be exactly one, about each number that it may be. */
function clears(table: Rulebook['isReadOnly'], program: string, args: readonly Arg[]): boolean {
  if (args.every(isOneWord)) return table([program, ...args.map(standIn)]);
  const repeated = (count: number): (string | undefined)[] =>
    args.flatMap((arg) => {
      const fewest = isLiteral(arg) || arg.kind === 'glob' ? 1 : 0;
      return Array.from({ length: isOneWord(arg) ? 1 : Math.max(count, fewest) }, () => standIn(arg));
    });
  return [0, 1, 2].every((count) => table([program, ...repeated(count)]));
}

/** A word that is surely a path in some folder is no option, whatever its name. */
function standIn(arg: Arg): string | undefined {
  if (isLiteral(arg)) return arg;
  const prefix = prefixOf(arg);
  const isPath = (arg.kind === 'glob' || arg.within) && /^[^-].*\/|^\//.test(prefix);
  return isPath ? (arg.pattern ?? `${prefix}name`) : undefined;
}

/** `sort *.txt` only reads, unless a file is called `-o.txt`. */
function clearsOnceListed(program: string, args: readonly Arg[], state: State, context: Context): boolean {
  const { isReadOnly } = context.interpreter.rulebook;
  const hopeful = args.map((arg) => (!isLiteral(arg) && arg.kind === 'glob' ? arg.pattern : arg));
  if (hopeful.every((arg, at) => arg === args[at]) || !clears(isReadOnly, program, hopeful)) return false;
  return clears(
    isReadOnly,
    program,
    args.flatMap((arg): Arg[] => wordsOf(arg, state, context) ?? [arg]),
  );
}

function setVariable(names: RegExp, { variables }: State): string | undefined {
  for (const [name, { value }] of variables) {
    const inert = value === null || (name.endsWith('PAGER') && (value === '' || value === 'cat'));
    if (!inert && names.test(name) && !HARMLESS.test(name)) return name;
  }
  return undefined;
}

/** A program with its subcommand, but never an argument that could be a secret. */
function describe(program: string, [first]: readonly Arg[]): string {
  return isLiteral(first) && /^[a-z][a-z-]{1,15}$/.test(first) ? `${program} ${first}` : program;
}
