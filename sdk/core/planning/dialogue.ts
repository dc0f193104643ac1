import { isPinned, settingsOf, variablesOf } from '../../../shared/planner/call-variables.ts';
import type { Redactor } from '../../../shared/privacy/redact.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Fact, Question } from '../../../shared/protocol/planning/fact.ts';
import { type PendingPlan, Plan, type PlanRequest, type ReadyPlan } from '../../../shared/protocol/planning/plan.ts';
import { SHELL } from '../../../shared/tools/rulebook.ts';
import { baseName } from '../../system/disk/paths.ts';
import { type Context, policyOf } from '../context.ts';
import { answer } from '../facts/facts.ts';
import { askOwnModel } from './own-model.ts';
import { IMPATIENT } from './service-state.ts';
import type { Vetting } from './vetting.ts';
import { isWithheld } from './withheld.ts';

const MOST_FACT_ROUNDS = 8;
/** Beside the subagent's turns: the mode's judge, the checker, and a second plan. */
const SPARE_PROMPTS = 3;
/** A turn of the subagent's may take a request for the client's own model, one for facts, and one for probes. */
const REQUESTS_A_TURN = 3;

export interface DialogueOptions {
  context: Context;
  call: ToolCall;
  /** The first request, as it leaves the machine. */
  request: PlanRequest;
  /** Set if the request's secrets were redacted. */
  redactor?: Redactor;
  vetting: Vetting;
}

/** The client's side of the facts loop, for one call. */
export class Dialogue {
  /** The service has begun to ask a model. From then on, a slow reply does not count as an outage. */
  consulted = false;
  #request: PlanRequest;
  /** What is left of the time that the request offered for a model and its probes. */
  #milliseconds: number;
  /** How often the client's own model was asked. */
  #prompts = 0;

  constructor(private readonly options: DialogueOptions) {
    this.#request = options.request;
    this.#milliseconds = (options.request.model?.seconds ?? 0) * 1000;
  }

  /** Posts until the plan is ready. Undefined if the service is still asking after the last round. */
  async plan(signal: AbortSignal): Promise<ReadyPlan | undefined> {
    const { context } = this.options;
    const rounds =
      MOST_FACT_ROUNDS + (this.#request.model ? REQUESTS_A_TURN * policyOf(context).model.budget.rounds : 0);
    for (let round = 0; round < rounds; round++) {
      const started = Date.now();
      const waits = this.#request.continuation !== undefined;
      const timeout = IMPATIENT.timeout + (waits ? this.#milliseconds : 0);
      const model = this.#request.model && { ...this.#request.model, seconds: Math.max(this.#milliseconds, 1) / 1000 };
      const reply = context.account.service.client.plans.create(
        { ...this.#request, model },
        { ...IMPATIENT, timeout, signal },
      );
      const plan = Plan.parse(await reply);
      if (plan.status === 'needs-facts') await this.#answer(plan, signal);
      if (this.consulted) this.#milliseconds = Math.max(0, this.#milliseconds - (Date.now() - started));
      if (plan.status === 'ready') return this.#accept(plan);
    }
    return undefined;
  }

  /** Tells the subagent why its steps saved nothing, and gets its second plan. */
  revise(continuation: string, reports: string[], signal: AbortSignal): Promise<ReadyPlan | undefined> {
    this.#request = { ...this.#request, continuation, reports };
    return this.plan(signal);
  }

  #accept({ policy, guidance, ...hidden }: ReadyPlan): ReadyPlan {
    const { account } = this.options.context;
    if (policy) account.policy.update(policy);
    if (guidance) account.guidance.update(guidance);
    return this.#reveal(hidden);
  }

  async #answer({ questions, probes = [], prompt, continuation }: PendingPlan, signal: AbortSignal): Promise<void> {
    const { context, call, redactor, vetting } = this.options;
    const asking = { env: context.env, policy: policyOf(context), workspace: context.workspace, signal };
    const facts: Fact[] = [];
    for (const question of this.#reveal(questions)) {
      const answerable = isAboutCall(question, call) && !isWithheld(context, question);
      facts.push(answerable ? await answer(question, asking) : question);
    }
    this.#request = { ...this.#request, facts: [...(this.#request.facts ?? []), ...(redactor?.hide(facts) ?? facts)] };
    if (continuation === undefined || !this.#request.model) return;
    this.consulted = true;
    const reports = await Promise.all(this.#reveal(probes).map((probe) => vetting.probe(probe, signal)));
    // The prompt keeps its placeholders, so the model sees no more than the service's would.
    const asks =
      prompt && this.#request.model.ownModel && policyOf(context).model.budget.rounds + SPARE_PROMPTS > this.#prompts++;
    const seconds = Math.min(prompt?.seconds ?? 0, this.#milliseconds / 1000);
    const completion = asks ? await askOwnModel(context, call, { ...prompt, seconds }, signal) : undefined;
    this.#request = { ...this.#request, continuation, reports, completion };
  }

  #reveal<T>(value: T): T {
    return this.options.redactor?.reveal(value) ?? value;
  }
}

/** A newer service may ask more than this client's planner did. It gets only what the call itself names. */
function isAboutCall(question: Question, call: ToolCall): boolean {
  const text = typeof call.input.command === 'string' ? call.input.command : '';
  switch (question.kind) {
    case 'workspace':
      return true;
    case 'env':
      // `HOME` is allowed: rules and the subagent write `~` for it, and the workspace's path usually reveals it anyway.
      return (
        question.name === 'HOME' ||
        isPinned(question.name) ||
        (call.tool === 'shell' && isCallsVariable(question.name, call))
      );
    case 'path':
      return text.includes(baseName(question.path));
    case 'output':
      return text.includes(question.command);
    case 'glob':
    case 'links':
      return text.includes(question.pattern);
    case 'mcp':
      return question.server === call.input.server;
    case 'file':
    case 'real':
    case 'shell':
    case 'databases':
      return false;
  }
}

function isCallsVariable(name: string, call: ToolCall): boolean {
  const programs = SHELL.analyseAlone(String(call.input.command)).runs.map(({ program }) => program);
  return variablesOf(call).includes(name) || settingsOf(programs)(name);
}
