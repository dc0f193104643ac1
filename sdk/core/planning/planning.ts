import { changesOnlyLocalFiles } from '../../../shared/planner/classify.ts';
import { Redactor } from '../../../shared/privacy/redact.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Fact } from '../../../shared/protocol/planning/fact.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { type ModelUse, NO_SPEND } from '../../../shared/protocol/planning/model.ts';
import {
  type Consent,
  LONGEST_PROMPT,
  type PlanRequest,
  type ReadyPlan,
} from '../../../shared/protocol/planning/plan.ts';
import { LIMITS } from '../../../shared/shell/limits.ts';
import { type Context, policyOf, settingsFaults } from '../context.ts';
import { planLocally } from '../facts/facts.ts';
import { misleadingVariables } from '../facts/place-variables.ts';
import { combine } from './combine.ts';
import { Dialogue } from './dialogue.ts';
import { type ModeDecision, modeOf, settle, skipping } from './modes.ts';
import { harnessToAsk, hasModel } from './own-model.ts';
import { planIfPaused } from './pause.ts';
import { ifSoon, isSlow, refetchPolicyIfRefused, refreshGuidance, refreshPolicy, unlessDown } from './service-state.ts';
import { Vetting } from './vetting.ts';
import { holdsCredentials, isWithheld } from './withheld.ts';

/** The share of a hook's deadline that a model may use. The rest is for the capture. */
const MODELS_SHARE_OF_DEADLINE = 0.5;

export interface Planned {
  plan: ReadyPlan;
  by: 'service' | 'client';
  /** Sends the subagent's plan back to it. */
  revise?(reports: string[], signal: AbortSignal): Promise<ReadyPlan>;
  /** Paths whose entries will be the agent's own work after the call. */
  claims?: string[];
}

/** The client's own plan, and the request that would leave the machine for the service's, if any would. */
export interface DraftPlan {
  local: ReadyPlan;
  facts: Fact[];
  decision: ModeDecision;
  outbound?: PlanRequest;
  redactor?: Redactor;
  /** The request is not sent: its facts may hold the content of a never-captured path, or of a credentials file. */
  withheld?: boolean;
}

/** Plans locally first, which finds every fact that the call needs, so the service's plan takes one round trip. */
export async function draftPlan(
  context: Context,
  call: ToolCall,
  signal: AbortSignal,
  prompt?: string,
): Promise<DraftPlan> {
  const { account, env, workspace } = context;
  const refreshing = refreshPolicy(account);
  // Files on this machine go no further than the spool under a stale policy, since the upload reads it anew.
  if (!(isSlow(account) && changesOnlyLocalFiles(call))) await refreshing;
  const [policy, fresh] = [policyOf(context), account.policy.fresh];
  // Rules come with the service's plans, so only a client that never asks for one has to fetch them.
  if (policy.privacy.planning === 'local' && !account.guidance.fresh) await refreshGuidance(account);
  const { tag: guidance = '', rules } = account.guidance.current ?? {};
  const { plan: local, facts } = await planLocally(call, { env, policy, rules, workspace, signal });
  const decision = settle(context, modeOf(context), call, local);
  // A policy that could not be fetched may say `local` by now.
  const stays = local.verdict === 'read-only' || policy.privacy.planning === 'local' || !fresh;
  const oversized = call.tool === 'shell' && String(call.input.command).length > LIMITS.text;
  if (stays || oversized || typeof decision === 'object') return { local, facts, decision };
  if (facts.some((fact) => isWithheld(context, fact) || holdsCredentials(local, fact)))
    return { local, facts, decision, withheld: true };

  const model = consentOf(context, call, local, decision, prompt);
  if (policy.privacy.planning === 'full') return { local, facts, decision, outbound: { call, facts, guidance, model } };
  const redactor = new Redactor(env);
  const outbound = redactor.hide({ call, facts, model });
  // Drop a long prompt, since truncating it might lose a "but not this". Redaction can make a prompt longer.
  if ((outbound.model?.judge?.prompt?.length ?? 0) > LONGEST_PROMPT) delete outbound.model?.judge;
  return { local, facts, decision, outbound: { ...outbound, guidance }, redactor };
}

/** A call whose planning is under way. */
export interface Planning {
  /** The client's own steps, which can be captured while the service answers. Absent if a model must be waited for. */
  early?: ReadyPlan;
  /**
   * The whole plan. `extends` says that its steps start with the early ones, and that their capture still holds. Unless
   * `patient`, a slow service is not waited for if the client's own rules name all that the call changes.
   */
  finish(patient: boolean): Promise<Planned & { extends?: boolean }>;
}

/** The whole plan of a call, however long the service takes within its timeouts. */
export async function planCall(
  context: Context,
  call: ToolCall,
  signal: AbortSignal,
  prompt?: string,
): Promise<Planned> {
  return (await startPlanning(context, call, signal, prompt)).finish(true);
}

/** Plans on this machine, and asks the service without waiting for it. */
export async function startPlanning(
  context: Context,
  call: ToolCall,
  signal: AbortSignal,
  prompt?: string,
): Promise<Planning> {
  const { account, env } = context;
  const draft = await draftPlan(context, call, signal, prompt);
  const { local, facts, outbound: request, redactor } = draft;
  const vetting = new Vetting(context, call, redactor ?? new Redactor(env), facts);
  const own = await ownPlan(context, call, draft, vetting, signal);
  if (!request || isSkipped(own.plan)) return { finish: async () => own };

  const basis = basisOf(context);
  const dialogue = new Dialogue({ context, call, request, redactor, vetting });
  const answer = unlessDown(account, () =>
    dialogue.plan(signal).catch((error) => (dialogue.consulted ? undefined : refetchPolicyIfRefused(account, error))),
  );
  // In local mode the answer is this process's own work, and takes no longer than the plan just made.
  const mayGoAhead = local.verdict === 'known' && !request.model && 'url' in account.service.address;
  const soon = mayGoAhead ? ifSoon(account, answer) : undefined;
  // What was saved long before the call may be out of date by then, so nothing is saved while a model works.
  const asksModel = request.model && hasModel(context, call) && (request.model.judge || !local.explained);

  async function finish(patient: boolean): ReturnType<Planning['finish']> {
    const remote = await (soon && !patient ? soon() : answer);
    // The answer may have brought another policy, or other rules.
    const changed = basisOf(context) !== basis;
    const now = changed ? await draftPlan(context, call, signal, prompt) : draft;
    const checks = changed ? new Vetting(context, call, redactor ?? new Redactor(env), now.facts) : vetting;
    const mine =
      changed || dialogue.consulted
        ? await ownPlan(context, call, now, checks, signal, dialogue.consulted && !remote)
        : own;
    const holds = !asksModel && !changed && !dialogue.consulted;
    if (!remote || isSkipped(mine.plan)) return { ...mine, extends: holds };
    if (remote.skipped !== undefined && request?.model?.judge)
      return { plan: skipping(remote, modeOf(context), remote.skipped), by: 'service' };

    // The client's own plan says that Tier 4 failed, which holds only while there is no answer.
    const answered = { ...mine.plan, gaps: mine.plan.gaps.filter(({ code }) => code !== 'model-failed') };
    const ownRules = account.guidance.current?.rules.map(({ id }) => id) ?? [];
    const plan = combine(now.local, answered, remote, checks, ownRules);
    const { continuation } = plan;
    if (continuation === undefined) return { plan, by: 'service', extends: holds };
    const revise: Planned['revise'] = async (reports, later) => {
      const second = await dialogue.revise(continuation, reports, later).catch(() => undefined);
      return second
        ? combine(now.local, answered, second, checks, ownRules)
        : { ...plan, steps: [], continuation: undefined };
    };
    return { plan, by: 'service', revise };
  }
  return { early: asksModel ? undefined : own.plan, finish };
}

/** Changes whenever the organisation's policy or rules do. */
function basisOf({ account }: Context): string {
  return JSON.stringify([account.policy.current, account.guidance.current?.rules ?? []]);
}

function isSkipped({ gaps }: ReadyPlan): boolean {
  return gaps.some(({ code }) => code === 'skipped');
}

/** The plan that holds if the service gives none, with the gaps that come of the call's circumstances and not of its text. */
async function ownPlan(
  context: Context,
  call: ToolCall,
  { local, decision, withheld }: DraftPlan,
  vetting: Vetting,
  signal: AbortSignal,
  consulted = false,
): Promise<Planned> {
  const skipped = typeof decision === 'object' ? decision : undefined;
  const paused = await planIfPaused(context, local);
  const made =
    paused ??
    (skipped
      ? skipping(local, modeOf(context), skipped.skip)
      : withTier4Use(context, call, vetting.plan(local), consulted, withheld));
  const plan = call.cwdUncertain ? await inAnyFolder(context, call, made, signal) : made;
  // A setting that was not read may have asked for more to be saved.
  const unreadSettings =
    plan.steps.length + plan.gaps.length === 0
      ? []
      : [...settingsFaults(context), ...misleadingVariables(call, plan.steps, context.env)];
  const claims = paused ? undefined : skipped?.claims;
  return { plan: { ...plan, gaps: [...plan.gaps, ...unreadSettings.map(unread)] }, by: 'client', claims };
}

function unread(message: string): Gap {
  return { code: 'unreadable', message, blocking: false };
}

/** A relative path may mean anything, so the standing set is saved too, as for a tool that no rule knows. */
async function inAnyFolder(context: Context, call: ToolCall, plan: ReadyPlan, signal: AbortSignal): Promise<ReadyPlan> {
  if (plan.verdict === 'read-only' || isSkipped(plan)) return plan;
  const { env, workspace } = context;
  const unknown = { tool: 'unknown', input: {}, cwd: workspace.root };
  const standing =
    plan.verdict === 'opaque'
      ? []
      : (await planLocally(unknown, { env, policy: policyOf(context), workspace, signal })).plan.steps;
  const gap = unread(
    `${call.harness} did not tell where a command runs, so what it changes outside the project may not be saved`,
  );
  return { ...plan, steps: [...plan.steps, ...standing], gaps: [...plan.gaps, gap] };
}

/** What a model may be given, by the client's own reading of policy. The service checks the same. */
function consentOf(
  context: Context,
  call: ToolCall,
  local: ReadyPlan,
  decision: ModeDecision,
  prompt: string | undefined,
): Consent | undefined {
  const { privacy, model } = policyOf(context);
  const mode = modeOf(context);
  const shown = privacy.model.prompts && prompt && prompt.length <= LONGEST_PROMPT ? { ...mode, prompt } : undefined;
  const judge = decision !== 'unsettled' ? undefined : mode.mode === 'beyond-request' ? shown : mode;
  if (!privacy.model.calls || (local.verdict !== 'opaque' && !judge)) return undefined;
  const seconds = Math.min(model.budget.seconds, context.settings.deadlineSeconds * MODELS_SHARE_OF_DEADLINE);
  return { seconds, probes: privacy.model.probes, judge, ...(harnessToAsk(context, call) && { ownModel: true }) };
}

/** The client's own plan, with what became of Tier 4. */
function withTier4Use(
  context: Context,
  call: ToolCall,
  plan: ReadyPlan,
  consulted = false,
  withheld = false,
): ReadyPlan {
  if (plan.verdict !== 'opaque') return plan;
  const { planning, model } = policyOf(context).privacy;
  const on = consulted || (hasModel(context, call) && model.calls && planning !== 'local' && !withheld);
  const tier4: ModelUse['tier4'] = plan.explained ? 'not-needed' : on ? 'failed' : 'off';
  const message = 'the model added nothing to this backup: the service gave no plan in time that could be used';
  const gaps =
    tier4 === 'failed' ? [...plan.gaps, { code: 'model-failed' as const, message, blocking: false }] : plan.gaps;
  return { ...plan, gaps, model: { tier4, ...NO_SPEND } };
}
