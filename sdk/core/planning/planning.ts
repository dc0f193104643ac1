import { canonicalJson } from '../../../shared/format/json.ts';
import { Redactor } from '../../../shared/privacy/redact.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { type ModelUse, NO_SPEND } from '../../../shared/protocol/planning/model.ts';
import {
  type Consent,
  LONGEST_PROMPT,
  type PlanRequest,
  type ReadyPlan,
} from '../../../shared/protocol/planning/plan.ts';
import { Guidance } from '../../../shared/protocol/planning/rule.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { LIMITS } from '../../../shared/shell/limits.ts';
import { ServiceError } from '../../client/index.ts';
import type { Account } from '../account/account.ts';
import { type Context, policyOf, settingsFaults } from '../context.ts';
import { planLocally } from '../facts/facts.ts';
import { misleadingVariables } from '../facts/place-variables.ts';
import { Dialogue, IMPATIENT } from './dialogue.ts';
import { type ModeDecision, modeOf, settle, skipping } from './modes.ts';
import { planIfPaused } from './pause.ts';
import { Vetting } from './vetting.ts';
import { holdsCredentials, isWithheld } from './withheld.ts';

const RESPITE_MILLISECONDS = 15_000;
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
  await refreshPolicy(account);
  const policy = policyOf(context);
  // Rules come with the service's plans, so only a client that never asks for one has to fetch them.
  if (policy.privacy.planning === 'local' && !account.guidance.fresh) await refreshGuidance(account);
  const { tag: guidance = '', rules } = account.guidance.current ?? {};
  const { plan: local, facts } = await planLocally(call, { env, policy, rules, workspace, signal });
  const decision = settle(context, modeOf(context), call, local);
  // A policy that could not be fetched may say `local` by now.
  const stays = local.verdict === 'read-only' || policy.privacy.planning === 'local' || !account.policy.fresh;
  const oversized = call.tool === 'shell' && String(call.input.command).length > LIMITS.text;
  if (stays || oversized || typeof decision === 'object') return { local, decision };
  if (facts.some((fact) => isWithheld(context, fact) || holdsCredentials(local, fact)))
    return { local, decision, withheld: true };

  const model = consentOf(context, local, decision, prompt);
  if (policy.privacy.planning === 'full') return { local, decision, outbound: { call, facts, guidance, model } };
  const redactor = new Redactor(env);
  const outbound = redactor.hide({ call, facts, model });
  // Drop a long prompt, since truncating it might lose a "but not this". Redaction can make a prompt longer.
  if ((outbound.model?.judge?.prompt?.length ?? 0) > LONGEST_PROMPT) delete outbound.model?.judge;
  return { local, decision, outbound: { ...outbound, guidance }, redactor };
}

/** The plan of a call, with the gaps that come of its circumstances and not of its text. */
export async function planCall(
  context: Context,
  call: ToolCall,
  signal: AbortSignal,
  prompt?: string,
): Promise<Planned> {
  const planned = await bestPlan(context, call, signal, prompt);
  const plan = call.cwdUncertain ? await inAnyFolder(context, call, planned.plan, signal) : planned.plan;
  if (plan.steps.length + plan.gaps.length === 0) return planned;
  // A setting that was not read may have asked for more to be saved.
  const unreadSettings = [...settingsFaults(context), ...misleadingVariables(call, plan.steps, context.env)];
  return { ...planned, plan: { ...plan, gaps: [...plan.gaps, ...unreadSettings.map(unread)] } };
}

function unread(message: string): Gap {
  return { code: 'unreadable', message, blocking: false };
}

/** A relative path may mean anything, so the standing set is saved too, as for a tool that no rule knows. */
async function inAnyFolder(context: Context, call: ToolCall, plan: ReadyPlan, signal: AbortSignal): Promise<ReadyPlan> {
  if (plan.verdict === 'read-only' || plan.gaps.some(({ code }) => code === 'skipped')) return plan;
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

async function bestPlan(context: Context, call: ToolCall, signal: AbortSignal, prompt?: string): Promise<Planned> {
  const { account, env } = context;
  const { local, decision, outbound: request, redactor, withheld } = await draftPlan(context, call, signal, prompt);
  const paused = await planIfPaused(context, local);
  if (paused) return { plan: paused, by: 'client' };
  if (typeof decision === 'object')
    return { plan: skipping(local, modeOf(context), decision.skip), by: 'client', claims: decision.claims };
  const vetting = new Vetting(context, call, redactor ?? new Redactor(env));
  const dialogue = request && new Dialogue({ context, call, request, redactor, vetting });
  const trusted = (plan: ReadyPlan | undefined): ReadyPlan | undefined =>
    plan && keepsToCall(plan, local) && vetting.agrees(plan, local) ? vetting.plan(plan) : undefined;
  const onPlanError = (error: unknown): Promise<undefined> | undefined =>
    dialogue?.consulted ? undefined : refetchPolicyIfRefused(account)(error);

  const plan = trusted(dialogue && (await unlessDown(account, () => dialogue.plan(signal).catch(onPlanError))));
  if (!plan || !dialogue || (redactor && lostToRedaction(plan, local)))
    return { plan: clientsOwnPlan(context, vetting.plan(local), dialogue?.consulted, withheld), by: 'client' };
  if (plan.skipped !== undefined && request?.model?.judge)
    return { plan: skipping(plan, modeOf(context), plan.skipped), by: 'service' };
  const { continuation } = plan;
  if (continuation === undefined) return { plan, by: 'service' };
  const revise: Planned['revise'] = async (reports, later) =>
    trusted(await dialogue.revise(continuation, reports, later).catch(() => undefined)) ?? {
      ...plan,
      steps: [],
      continuation: undefined,
    };
  return { plan, by: 'service', revise };
}

/** What a model may be given, by the client's own reading of policy. The service checks the same. */
function consentOf(
  context: Context,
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
  return { seconds, probes: privacy.model.probes, judge };
}

/** The client's own plan, with what became of Tier 4. */
function clientsOwnPlan(context: Context, plan: ReadyPlan, consulted = false, withheld = false): ReadyPlan {
  if (plan.verdict !== 'opaque') return plan;
  const { planning, model } = policyOf(context).privacy;
  const on = consulted || (context.account.guidance.current?.model && model.calls && planning !== 'local' && !withheld);
  const tier4: ModelUse['tier4'] = plan.explained ? 'not-needed' : on ? 'failed' : 'off';
  const message = 'the model added nothing to this backup: the service gave no plan in time that could be used';
  const gaps =
    tier4 === 'failed' ? [...plan.gaps, { code: 'model-failed' as const, message, blocking: false }] : plan.gaps;
  return { ...plan, gaps, model: { tier4, ...NO_SPEND } };
}

export async function refreshPolicy(account: Account): Promise<void> {
  if (!account.policy.fresh) await unlessDown(account, () => fetchPolicy(account));
}

export async function refreshGuidance(account: Account): Promise<void> {
  const { guidance, service } = account;
  await unlessDown(account, async () =>
    guidance.update(Guidance.parse(await service.client.rules.guidance(IMPATIENT))),
  );
}

async function fetchPolicy({ policy, service }: Account): Promise<undefined> {
  policy.update(await service.client.policy.get(IMPATIENT));
}

/** On a `planning-local` error the cached policy is stale. Expire it, so no call is sent until it is fetched again. */
function refetchPolicyIfRefused(account: Account): (error: unknown) => Promise<undefined> {
  return (error) => {
    if (!(error instanceof ServiceError && error.code === 'planning-local')) throw error;
    account.policy.expire();
    return fetchPolicy(account);
  };
}

/**
 * Whoever wrote a plan, a capture goes only through doors that this client saw the call use. `files` and `command` steps
 * are vetted. The target of any other kind may name a program or a host, so it must be one of the client's own.
 */
function keepsToCall(plan: ReadyPlan, local: ReadyPlan): boolean {
  const reachOf = ({ kind, target, door = [] }: Step): string =>
    canonicalJson(kind === 'files' || kind === 'command' ? door : [door, kind, target]);
  const own = new Set(['[]', ...local.steps.map(reachOf)]);
  return plan.steps.every((step) => own.has(reachOf(step)));
}

/** A placeholder can swallow the part of a word that names some state, as the path in rclone's connection string. */
function lostToRedaction({ steps, gaps, skipped }: ReadyPlan, local: ReadyPlan): boolean {
  if (skipped !== undefined || gaps.some(({ code }) => code === 'excluded')) return false;
  const named = (some: Step[]): Step[] =>
    some.filter(({ kind, precaution, rule }) => kind !== 'files' && kind !== 'command' && !precaution && !rule);
  return named(steps).length < named(local.steps).length;
}

/** Undefined on any service failure, so the call is still protected. `doctor` reports the cause. */
async function unlessDown<T>(account: Account, request: () => Promise<T>): Promise<T | undefined> {
  if (Date.now() - (account.failedAt ?? 0) < RESPITE_MILLISECONDS) return undefined;
  try {
    return await request();
  } catch (error) {
    if (!(error instanceof ServiceError) || error.status === 0 || error.status >= 429) account.failedAt = Date.now();
    return undefined;
  }
}
