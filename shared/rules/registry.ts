import type { Arg } from '../shell/arg.ts';
import { cloudRules } from './clouds/index.ts';
import { containerRules } from './containers/index.ts';
import { crontab } from './crontab.ts';
import { fileRules } from './files/index.ts';
import { git } from './git/index.ts';
import { httpRules } from './http/index.ts';
import { kubernetesRules } from './kubernetes/index.ts';
import { mailRules } from './mail/index.ts';
import { mongodbRules } from './mongodb/index.ts';
import { packageRules } from './packages/index.ts';
import { redis } from './redis.ts';
import type { Rule } from './rule.ts';
import { scriptRules } from './scripts/index.ts';
import { sqlRules } from './sql/index.ts';
import { storeRules } from './stores/index.ts';
import { terraform } from './terraform/index.ts';
import { unregret } from './unregret.ts';
import { wrapperRules } from './wrappers/index.ts';

/** Every built-in rule. A new tool is one rule file, and one line here. */
const RULES: readonly (Rule | readonly Rule[])[] = [
  // Several rules may name one program, each for its own subcommands. All that claim a command apply.
  fileRules,
  httpRules,
  crontab,
  cloudRules,
  containerRules,
  terraform,
  redis,
  mailRules,
  storeRules,
  mongodbRules,
  packageRules,
  kubernetesRules,
  git,
  unregret,
  sqlRules,
  scriptRules,
  wrapperRules,
];

/** Only these are installed under names with a version. `command1` is not `command`. */
const VERSIONED = /^(python|pypy|pip|node|perl|ruby|php|bash|sqlite)\d[\d.]{0,8}$/;

const byProgram = new Map<string, Rule[]>();
for (const rule of RULES.flat()) {
  for (const program of rule.programs) byProgram.set(program, [...(byProgram.get(program) ?? []), rule]);
}

/** The rules for a program's base name, or else for that name without its version. */
export function rulesFor(program: string, args: readonly Arg[]): readonly Rule[] {
  const rules = byProgram.get(program) ?? byProgram.get(program.replace(VERSIONED, '$1')) ?? [];
  return rules.filter((rule) => rule.claims?.(args) ?? true);
}
