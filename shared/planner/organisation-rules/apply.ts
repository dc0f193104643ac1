import type { ActiveRule, Proposal } from '../../protocol/planning/rule.ts';
import type { Step } from '../../protocol/planning/step.ts';
import { tidy } from '../../shell/paths.ts';
import { CAPTURE, match, type Subject } from './match.ts';

/** The home folder, at the start of a path. */
export const HOME = /^(?:~|\$HOME|\$\{HOME\})(?=\/|$)/;

/** Where a proposal's paths start. The home folder is asked for only if one needs it. */
export interface Place {
  cwd: string;
  home(): string | null | undefined;
}

export type Described = Pick<Step, 'kind' | 'target' | 'reason'>;

/** The step for a proposal, or `undefined` if it needs a home folder that is not known. */
export function describeStep(proposal: Proposal, { cwd, home }: Place): Described | undefined {
  const { kind, reason } = proposal;
  if (proposal.kind === 'command') {
    const { command, restore } = proposal;
    return { kind, target: { command, ...(restore && { restore }) }, reason };
  }
  const paths = [];
  for (const written of proposal.paths) {
    const rest = written.replace(HOME, '');
    const start = rest === written ? (written.startsWith('/') ? '/' : cwd) : home();
    if (!start) return undefined;
    paths.push({ path: tidy(`${start}/${rest}`).replace(/(?<=.)\/$/, ''), recursive: true, follow: true });
  }
  return { kind, target: { paths }, reason };
}

/** The steps that rules add for one subject, and whether they leave nothing of it for a model to work out. */
export function applyRules(
  rules: readonly ActiveRule[],
  subject: Subject,
  home: Place['home'],
): { steps: Step[]; explained: boolean } {
  const steps: Step[] = [];
  let explained = false;
  for (const { id, origin, rule } of rules) {
    const matches = rule.when.flatMap((pattern) => match(pattern, subject) ?? []);
    const found = matches.find(({ exact }) => exact) ?? matches[0];
    if (!found) continue;
    const described = rule.steps.map((step) => describeStep(filled(step, found.values), { cwd: subject.cwd, home }));
    // A learned rule is a model's guess even once approved, so its steps are precautions and never block a call.
    const marks = { tier: 2, rule: id, ...(origin === 'learned' && { precaution: true }) } as const;
    for (const step of described) if (step) steps.push({ ...step, ...marks });
    explained ||= found.exact && !described.includes(undefined);
  }
  return { steps, explained };
}

function filled(step: Proposal, values: Map<string, string>): Proposal {
  const fill = (word: string): string => word.replace(CAPTURE, (spelled, name) => values.get(name) ?? spelled);
  return step.kind === 'files'
    ? { ...step, paths: step.paths.map(fill) }
    : { ...step, command: step.command.map(fill), restore: step.restore?.map(fill) };
}
