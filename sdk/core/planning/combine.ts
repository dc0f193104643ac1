import { canonicalJson } from '../../../shared/format/json.ts';
import { FilesTarget } from '../../../shared/kinds/files/target.ts';
import { withCommands } from '../../../shared/kinds/registry.ts';
import type { Gap, GapCode } from '../../../shared/protocol/planning/gap.ts';
import type { ReadyPlan } from '../../../shared/protocol/planning/plan.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import type { Vetting } from './vetting.ts';

/** The gaps that a service with more rules can close. */
const FOR_LACK_OF_A_RULE: readonly GapCode[] = ['unsupported', 'unresolved'];

/**
 * The client's own plan, and after its steps those that only the service has and that pass the client's checks. The
 * verdict stays the client's, and so does every step: a service can add protection, and take none away.
 * `local` is the client's plan as the planner made it, and `own` is that after the same checks.
 */
export function combine(
  local: ReadyPlan,
  own: ReadyPlan,
  answer: ReadyPlan,
  vetting: Vetting,
  ownRules: readonly string[],
): ReadyPlan {
  // The client has applied these rules itself, with every fact and secret at hand.
  const remote = {
    ...answer,
    steps: answer.steps.filter(({ rule = '' }) => !ownRules.includes(rule)),
    gaps: answer.gaps.filter(({ message }) => !ownRules.some((id) => message.includes(`rule ${id}`))),
  };
  const isSaved = new Set(local.steps.flatMap(partsOf));
  const offered = remote.steps.flatMap((step) => beyond(step, isSaved) ?? []);
  const steps: Step[] = [];
  const refusals: Gap[] = [];
  for (const step of offered) {
    // A placeholder in the place of a secret can change how the service reads a command that the client knows.
    const isVariant = step.tier !== 4 && !step.rule && local.steps.some((one) => isSameSort(one, step));
    if (isVariant && step.kind !== 'files' && own.verdict === 'known' && own.gaps.length === 0) continue;
    const refusal = vetting.refuse(step);
    // A secret may need other quoting than its placeholder, so the commands are written again.
    if (!refusal) steps.push(withCommands({ ...step, command: undefined, restore: undefined }));
    else if (!isVariant) refusals.push(refusal);
  }

  const [ownCodes, remoteCodes] = [own, remote].map(({ gaps }) => new Set(gaps.map(({ code }) => code)));
  const knowsMore =
    refusals.length === 0 && steps.some(({ tier, rule, precaution }) => tier === 2 && !rule && !precaution);
  const isClosed = ({ code }: Gap): boolean =>
    knowsMore && FOR_LACK_OF_A_RULE.includes(code) && !remoteCodes?.has(code);
  // Where the client understood the call, the service's doubts come only of the facts that it was not given.
  const isNews = ({ code, blocking }: Gap): boolean =>
    (own.verdict === 'opaque' || (code !== 'opaque' && code !== 'unresolved')) &&
    (!ownCodes?.has(code) || (blocking && !own.gaps.some((gap) => gap.blocking && gap.code === code)));
  const gaps = [...own.gaps.filter((gap) => !isClosed(gap)), ...remote.gaps.filter(isNews), ...refusals];
  return { ...remote, verdict: own.verdict, steps: [...own.steps, ...steps], gaps };
}

/** A step without what is saved already, if anything is left. A model's step stays whole, since it is reported on. */
function beyond(step: Step, isSaved: ReadonlySet<string>): Step | undefined {
  if (step.tier === 4) return step;
  const parts = partsOf(step);
  if (parts.every((part) => isSaved.has(part))) return undefined;
  const paths = pathsOf(step)?.filter((_, at) => !isSaved.has(parts[at] as string));
  return paths && paths.length < parts.length ? { ...step, target: { paths } } : step;
}

/** Names each path of a step, or else its whole target. */
function partsOf(step: Step): string[] {
  const { kind, target, door = [], precaution = false } = step;
  return (pathsOf(step) ?? [target]).map((part) => canonicalJson([kind, door, precaution, part]));
}

function pathsOf({ kind, target }: Step): FilesTarget['paths'] | undefined {
  return kind === 'files' ? FilesTarget.safeParse(target).data?.paths : undefined;
}

function isSameSort(one: Step, other: Step): boolean {
  return one.kind === other.kind && !one.rule && Boolean(one.precaution) === Boolean(other.precaution);
}
