import { matcher } from '../../pattern.ts';
import { type Arg, baseName, isLiteral, isOneWord, join, prefixOf, show, textOf, unknown } from '../../shell/arg.ts';
import { splitFind } from '../../shell/find-line.ts';
import { LIMITS } from '../../shell/limits.ts';
import { folderOf } from '../../shell/paths.ts';
import type { Invocation, Rule } from '../../shell/rules/rule.ts';
import { wordsTakenBy } from '../read-only/find.ts';
import { substituted } from './xargs.ts';

const RUNS = /^-(?:exec|ok)(dir)?$/;
/** The actions that write a file, with the number of words that each takes. */
const WRITES: Readonly<Record<string, number>> = { '-fls': 1, '-fprint': 1, '-fprint0': 1, '-fprintf': 2 };
const PRINTS = /^-(?:print0?|printf|ls)$/;
const ACTIONS = ['-delete', '-exec', '-execdir', '-ok', '-okdir', ...Object.keys(WRITES)];

interface Command {
  argv: readonly Arg[];
  /** `{} +`: one run for many paths. */
  together: boolean;
  /** `-execdir`: it runs in each path's folder. */
  inFolder: boolean;
}

interface Expression {
  deletes: boolean;
  commands: Command[];
  outputs: Arg[];
  /** The expression with `-print0` for every action. It lists each path that reaches any of them. */
  dryRun: Arg[];
  problem?: string;
}

export const find: Rule = {
  programs: ['find', 'gfind'],
  apply(run) {
    const { leading, roots, rest } = splitFind(run.args);
    const expression = readExpression(rest);
    const { deletes, commands, outputs } = expression;
    const doubtful = roots.find(mayBeAction);
    const problem = expression.problem ?? (doubtful && `${show(doubtful)} may be an action`);
    if (problem) run.opaque(`find is not understood: ${problem}`);
    const acts = deletes || commands.length > 0;
    const found = acts && !problem ? list(run, [...leading, ...roots], roots, expression) : undefined;
    for (const file of outputs) run.change(file, { follow: true });
    if (!acts) return;

    const followsLinks = leading.some((flag) => /L/.test(show(flag))) || rest.includes('-follow');
    if (!found && followsLinks) run.opaque('find follows links to places that are not known');
    const followsRoots = followsLinks || leading.some((flag) => /H/.test(show(flag)));
    const paths = found ?? roots.map((root) => anyBelow(followsRoots ? join(root, '/') : root, run));
    if (deletes) for (const path of paths) run.change(path, { destroys: true, leaves: 'nothing' });
    for (const command of commands) runOn(paths, command, run);
  },
};

function readExpression(words: readonly Arg[]): Expression {
  const expression: Expression = { deletes: false, commands: [], outputs: [], dryRun: [] };
  const { dryRun } = expression;
  for (let at = 0; at < words.length; at++) {
    const word = words[at] as Arg;
    const text = textOf(word) ?? '';
    const runs = RUNS.exec(text);
    if (runs) {
      let end = at + 1;
      while (end < words.length && words[end] !== ';' && !(words[end] === '+' && words[end - 1] === '{}')) end++;
      if (end === words.length) expression.problem ??= `${text} has no end`;
      expression.commands.push({ argv: words.slice(at + 1, end), together: words[end] === '+', inFolder: !!runs[1] });
      dryRun.push('-print0');
      at = end;
    } else if (text === '-delete') {
      expression.deletes = true;
      dryRun.push('-print0');
    } else if (Object.hasOwn(WRITES, text) || PRINTS.test(text)) {
      if (Object.hasOwn(WRITES, text)) expression.outputs.push(words[at + 1] ?? '');
      at += WRITES[text] ?? Number(text === '-printf');
      dryRun.push('-true');
    } else {
      const taken = /^[()!,]?$/.test(text) ? 0 : wordsTakenBy(text);
      const own = words.slice(at, at + 1 + (taken ?? 0));
      const loose = own.find((each, index) => (index === 0 || !isOneWord(each)) && mayBeAction(each));
      if (taken === undefined || loose || text === '-files0-from' || text === '-f')
        expression.problem ??= `no rule knows ${show(loose ?? word)}`;
      dryRun.push(...own);
      at += taken ?? 0;
    }
  }
  return expression;
}

/** The paths that the actions get, if a run without them is sure to find them all. */
function list(
  run: Invocation,
  start: readonly Arg[],
  roots: readonly Arg[],
  expression: Expression,
): string[] | undefined {
  const { dryRun, deletes, commands } = expression;
  const references = dryRun.filter((_, at) => /^-(?:\w?newer\w*|samefile)$/.test(textOf(dryRun[at - 1]) ?? ''));
  if ([...roots, ...references].some((path) => run.changed(path))) return undefined;
  // -delete turns -prune off, and whether a later -prune or -quit is reached depends on how a command ends.
  const steers = (from: number): boolean => dryRun.slice(from).some((word) => word === '-prune' || word === '-quit');
  if ((deletes && dryRun.includes('-prune')) || (commands.length > 0 && steers(dryRun.indexOf('-print0'))))
    return undefined;
  // Going depth first, a folder becomes empty as the action goes along.
  const empties = dryRun.includes('-empty') && (deletes || dryRun.includes('-depth') || start.includes('-d'));
  if (empties && dryRun.some((word) => word === '!' || word === '-not' || word === '-o' || word === '-or'))
    return undefined;
  const tests = dryRun.flatMap((word) =>
    empties && word === '-empty' ? ['(', '-empty', '-o', '-type', 'd', ')'] : [word],
  );
  const output = run.output(['find', ...start, ...tests]);
  const paths = output === undefined ? undefined : [...new Set(output.split('\0').filter(Boolean))];
  const most = commands.every(({ together, inFolder }) => together && !inFolder) ? 10 * LIMITS.items : LIMITS.items;
  return paths && paths.length <= most ? paths : undefined;
}

function runOn(paths: readonly Arg[], { argv, together, inFolder }: Command, run: Invocation): void {
  if (together && !inFolder) {
    const many = paths.map((path) => (isLiteral(path) || path.kind === 'glob' ? path : { ...path, single: false }));
    if (paths.length > 0) run.exec([...argv.slice(0, -1), ...many], { maybe: true });
    return;
  }
  for (const path of paths) {
    const item = inFolder && isLiteral(path) ? join('./', baseName(path)) : path;
    const cwd = !inFolder ? undefined : isLiteral(path) ? folderOf(path.replace(/(?<=.)\/$/, '')) || '.' : path;
    run.exec(
      argv.map((word) => substituted(word, '{}', item)),
      { cwd, maybe: true },
    );
  }
}

/** Any one path at or below a root. */
function anyBelow(root: Arg, run: Invocation): Arg {
  const source = `what find finds in ${show(root)}`;
  if (!isLiteral(root) && root.kind === 'unknown' && root.within) return { ...root, source, single: true };
  const folder = isLiteral(root) ? root : root.pattern === undefined ? undefined : folderOf(prefixOf(root)) || '.';
  const place = folder === undefined ? undefined : run.resolve(folder);
  const prefix = root === '.' ? './' : prefixOf(root);
  return unknown(source, { prefix, single: true, within: place === undefined ? undefined : [place] });
}

function mayBeAction(word: Arg): boolean {
  if (isLiteral(word) || (word.kind === 'unknown' && word.within)) return false;
  if (word.pattern !== undefined) return ACTIONS.some(matcher(word.pattern));
  return !isOneWord(word) || /^(?:-|$)/.test(prefixOf(word));
}
