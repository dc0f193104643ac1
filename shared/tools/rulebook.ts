import { files } from '../kinds/files/index.ts';
import { KINDS } from '../kinds/registry.ts';
import type { Arg } from '../shell/arg.ts';
import { Shell } from '../shell/interpret.ts';
import type { Rule } from '../shell/rules/rule.ts';
import { cloudRules } from './clouds/index.ts';
import { isLocalProducer, isReadOnly } from './read-only/index.ts';
import { scriptRules } from './scripts/index.ts';
import { runExecutable } from './scripts/shells.ts';
import { unregret } from './unregret.ts';
import { doorWrappers } from './wrappers/doors.ts';
import { wrapperRules } from './wrappers/index.ts';

/** The rules of every kind, and those for tools that belong to none. */
const RULES: readonly Rule[] = [
  cloudRules,
  ...KINDS.map(({ rules = [] }) => rules),
  unregret,
  scriptRules,
  wrapperRules,
].flat();

/** The programs whose rules tell more than their system calls do: of other state than files, or of a whole removal. */
export const PROGRAMS_BEYOND_FILES: readonly string[] = [
  ...new Set(
    [cloudRules, doorWrappers, ...KINDS.map((kind) => (kind === files ? [] : (kind.rules ?? [])))]
      .flat()
      .flatMap(({ programs }) => programs)
      .concat('rm', 'scp', 'rsync'),
  ),
];

/** Only these programs are installed under versioned names. `command1` is not `command`. */
const VERSIONED = /^(python|pypy|pip|node|perl|ruby|php|bash|sqlite)\d[\d.]{0,8}$/;

const byProgram = new Map<string, Rule[]>();
for (const rule of RULES) {
  for (const program of rule.programs) byProgram.set(program, [...(byProgram.get(program) ?? []), rule]);
}

/** The rules for a program's base name, or else for that name without its version. */
function rulesFor(program: string, args: readonly Arg[]): readonly Rule[] {
  const rules = byProgram.get(program) ?? byProgram.get(program.replace(VERSIONED, '$1')) ?? [];
  return rules.filter((rule) => rule.claims?.(args) ?? true);
}

/** The shell's interpreter, with the built-in rules. */
export const SHELL = new Shell({
  rulesFor,
  isReadOnly,
  isLocalProducer,
  runExecutable,
  beforeUnknownProgram(run) {
    for (const kind of KINDS) kind.beforeUnknownProgram?.(run);
  },
});
