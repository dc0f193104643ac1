import { escapePattern } from '../../../pattern.ts';
import { type Arg, glob, isLiteral, join, prefixOf, textOf, unknown } from '../../../shell/arg.ts';
import { LIMITS } from '../../../shell/limits.ts';
import { parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { Macros } from './macros.ts';
import { Makefile, type Target } from './makefile.ts';

const OPTIONS = {
  folder: '-C= --directory=',
  file: '-f= --file= --makefile=',
  other: `-B --always-make -i --ignore-errors -j[=] --jobs[=] -k --keep-going -r -s --silent --quiet -S -w
    --no-print-directory -n --dry-run --just-print`,
};
const NAMES = ['GNUmakefile', 'makefile', 'Makefile'];

/** Follows the recipes of the goals and of all that they need, as if nothing were up to date. */
export const make: Rule = {
  programs: ['make', 'gmake'],
  apply(run) {
    const options = parseOptions(run.args, OPTIONS);
    const skipped = (what: string): void => run.opaque(`make is followed without ${what}`);
    if (options.unknown.length > 0) skipped(options.unknown[0] as string);
    const cwd = options
      .values('folder')
      .reduce<string | undefined>((outer, inner) => run.resolve(below(outer, inner)), run.cwd);
    if (cwd === undefined) return skipped('its folder');

    const macros = new Macros({
      env: (name) => (name === 'CURDIR' || name === 'PWD' ? cwd : run.expands(name)),
      matches: (pattern) => matchesIn(cwd, pattern, run),
      shell: (command) => run.script(command, { cwd, maybe: true, stored: true }),
    });
    const goals = readOperands(options.operands, macros);
    const read = (path: Arg): string | null | undefined => run.read(below(cwd, path));
    const texts = options.has('file')
      ? options.values('file').map(read)
      : [NAMES.map(read).find((text) => text !== null)];
    if (!goals || !texts.every((text) => typeof text === 'string')) return skipped('its makefile or its goals');
    const makefile = new Makefile(macros, { read, skipped });
    for (const text of texts) makefile.parse(text);
    if (macros.defines('SHELL') && !/^\S*(?:env )?\b(?:ba)?sh\b/.test(macros.expand('$(SHELL)') ?? ''))
      skipped('its shell');

    const usual = macros.defines('.DEFAULT_GOAL') ? macros.expand('$(.DEFAULT_GOAL)')?.trim() : makefile.firstGoal;
    const phony = new Set(makefile.targets.get('.PHONY')?.prerequisites);
    const seen = new Set<string>();
    const build = (name: string, depth: number): void => {
      if (seen.has(name)) return;
      seen.add(name);
      const target = depth < LIMITS.nesting ? makefile.targets.get(name) : undefined;
      if (!target || (target.recipe.length === 0 && !phony.has(name))) skipped('its implicit rules');
      for (const prerequisite of target?.prerequisites ?? []) build(prerequisite, depth + 1);
      if (target) runRecipe(name, target, macros, cwd, run);
    };
    for (const goal of goals.length > 0 ? goals : [usual ?? '']) build(goal, 0);
  },
};

/** Fixes the variables among the operands, and returns the goals. */
function readOperands(operands: readonly Arg[], macros: Macros): string[] | undefined {
  const goals: Arg[] = [];
  for (const operand of operands) {
    const [assignment, name] = /^([\w.-]+):?=/.exec(prefixOf(operand)) ?? [];
    if (assignment && name) macros.fix(name, textOf(operand)?.slice(assignment.length));
    // The count in `-j 4`.
    else if (!/^\d+$/.test(textOf(operand) ?? '')) goals.push(operand);
  }
  return goals.every(isLiteral) ? goals : undefined;
}

function runRecipe(
  name: string,
  { prerequisites, recipe }: Target,
  macros: Macros,
  cwd: string,
  run: Invocation,
): void {
  const automatic = new Map([
    ['@', name],
    ['<', prerequisites[0] ?? ''],
    ['^', [...new Set(prerequisites)].join(' ')],
  ]);
  const env = Object.fromEntries(
    [...macros.exported].map((each) => [each, macros.expand(`$(${each})`) ?? unknown(`$${each}`)]),
  );
  const dialect = macros.defines('SHELL') && /\bbash\b/.test(macros.expand('$(SHELL)') ?? '') ? 'bash' : 'sh';
  for (const line of recipe) {
    const command = macros.expand(line, automatic)?.replace(/^[\s@+-]+/, '');
    if (command !== undefined) run.script(command, { cwd, env, stored: true, dialect });
    else {
      run.opaque(`a line in the recipe of ${name} could not be worked out`);
      run.mentionIn(line);
    }
  }
}

function matchesIn(cwd: string, pattern: string, run: Invocation): string[] | undefined {
  const start = pattern.startsWith('/') ? '' : `${cwd}/`;
  const matches = pattern.startsWith('~') ? undefined : run.expand(glob(escapePattern(start) + pattern));
  // With no match, the shell's answer is the pattern itself.
  const real = matches?.[0] === start + pattern && !run.kindOf(start + pattern) ? [] : matches;
  return real?.map((match) => match.slice(start.length));
}

function below(folder: string | undefined, path: Arg): Arg {
  return prefixOf(path).startsWith('/') ? path : join(folder ?? unknown('a folder'), '/', path);
}
