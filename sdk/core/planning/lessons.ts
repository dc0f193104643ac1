import type { AfterHeader, SavedStep } from '../../../shared/format/record.ts';
import { FilesTarget } from '../../../shared/kinds/files/target.ts';
import { footprintOf } from '../../../shared/kinds/registry.ts';
import { mapWords } from '../../../shared/planner/organisation-rules/apply.ts';
import { Redactor } from '../../../shared/privacy/redact.ts';
import type { SeenLesson } from '../../../shared/protocol/planning/plan.ts';
import { type Proposal, Proposals } from '../../../shared/protocol/planning/rule.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import type { FilesScope } from '../../kinds/files/index.ts';
import { isWithin, physical } from '../../system/disk/paths.ts';
import { userHome } from '../../system/home.ts';
import type { OpenCall } from '../capture/calls.ts';
import { type Context, policyOf } from '../context.ts';
import { draftPlan } from './planning.ts';
import { Vetting } from './vetting.ts';
import { isNeverCaptured } from './withheld.ts';

const PLANNING_MILLISECONDS = 10_000;
const LESSON_GRACE_MILLISECONDS = 5000;

/**
 * Tells the service what a call turned out to change, so that it may make a rule of it: a Tier 4 plan that proved right,
 * or else what the watch saw. `isNew` is the watch's, and tells the paths that the call made.
 */
export async function teach(
  context: Context,
  open: OpenCall,
  after: AfterHeader,
  isNew?: (path: string) => boolean,
): Promise<void> {
  const { learning, budget } = policyOf(context).model;
  if (learning === 'off') return;
  const provedRight = open.lesson?.steps.some((at) => after.steps[at]?.changed);
  const lesson = provedRight ? open.lesson?.continuation : isNew && (await seenLesson(context, open, after, isNew));
  const options = { retries: 0, timeout: budget.seconds * 1000 + LESSON_GRACE_MILLISECONDS };
  if (lesson) await context.account.service.client.rules.learn(lesson, options);
}

/** The call leaves the machine as it would for planning, and so do only steps that a rule would be allowed to run. */
async function seenLesson(
  context: Context,
  open: OpenCall,
  after: AfterHeader,
  isNew: (path: string) => boolean,
): Promise<SeenLesson | undefined> {
  const { call, env } = context;
  const seen = open.steps.filter(({ watched }, at) => watched && after.steps[at]?.changed);
  const changed = seen.flatMap((saved) => changedPaths(context, saved, after.sample)).filter((path) => !isNew(path));
  const typed = seen.map(({ step }) => step).filter(({ kind, door }) => kind !== 'files' && !door?.length);
  if (!call || changed.length + typed.length === 0) return undefined;

  const { local, facts, outbound, redactor } = await draftPlan(
    context,
    call,
    AbortSignal.timeout(PLANNING_MILLISECONDS),
  );
  if (!outbound || local.verdict !== 'opaque' || local.explained) return undefined;
  const vetting = new Vetting(context, call, redactor ?? new Redactor(env), facts);
  const savedAnyway = local.steps.flatMap(pathsOf).map(physical);
  const isWorthARule = (path: string): boolean =>
    ![...savedAnyway, ...changed.filter((other) => other !== path)].some((above) => isWithin(path, above)) &&
    !vetting.refuse({ kind: 'files', target: { paths: [{ path }] }, tier: 2, reason: '' });
  const home = physical(userHome(env));
  const paths = changed
    .filter(isWorthARule)
    .map((path) => (isWithin(path, home) ? `~${path.slice(home.length)}` : path));

  const reason = 'a call like this was seen to change it';
  const proposals: Proposal[] = [
    ...(paths.length > 0 ? [{ kind: 'files' as const, paths, reason }] : []),
    ...typed
      .filter((step) => !step.rule && spellsNoSecret(step) && !vetting.refuse(step))
      .map(({ kind, target }) => ({ kind: 'typed' as const, of: kind, target, reason })),
  ];
  // More than a rule can hold is no pattern that the next call would repeat.
  if (proposals.length === 0 || !Proposals.safeParse(proposals).success) return undefined;
  const where = [{ kind: 'env' as const, name: 'HOME', value: userHome(env) }];
  return {
    call: outbound.call,
    facts: [...(outbound.facts ?? []), ...where],
    seen: proposals.map((proposal) => mapWords(proposal, (word) => redactor?.hide(word) ?? word)),
  };
}

/** The paths on this machine that the watch saw the call change. */
function changedPaths(context: Context, { step, capture }: SavedStep, keys: string[]): string[] {
  if (step.kind !== 'files' || step.door?.length || !capture) return [];
  const { roots } = capture.scope as FilesScope;
  return [...new Set(keys.map((key) => key.replace(/(?<=.)\/$/, '')))].filter(
    (path) => roots.some((root) => isWithin(path, root.path)) && !isNeverCaptured(context, path),
  );
}

/** A rule may say where a credential is found, and never what it is. */
function spellsNoSecret(step: Step): boolean {
  const footprint = footprintOf(step);
  return (
    typeof footprint !== 'string' && !footprint.intricate && !footprint.secrets?.some((one) => typeof one === 'string')
  );
}

function pathsOf({ kind, target, door }: Step): string[] {
  const paths = kind === 'files' && !door?.length ? FilesTarget.parse(target).paths : [];
  return paths.flatMap(({ path, recursive }) => (recursive ? path : []));
}
