import { variablesOf } from '../../shared/planner/call-variables.ts';
import type { Subject } from '../../shared/planner/organisation-rules/match.ts';
import { isMarked } from '../../shared/planner/subjects.ts';
import type { Policy } from '../../shared/protocol/backups/policy.ts';
import type { Fact, Question } from '../../shared/protocol/planning/fact.ts';
import { type ModelUse, NO_SPEND } from '../../shared/protocol/planning/model.ts';
import type { Consent, Plan, PlanRequest, ReadyPlan } from '../../shared/protocol/planning/plan.ts';
import type { Caller } from '../records/caller.ts';
import type { KnowHow } from '../records/planning/know-how.ts';
import { Refusal } from '../refusal.ts';
import type { Service } from '../service.ts';
import { digestOf, experienceOf, type Progress, resume, suspend } from './continuation.ts';
import { ClientNeeded, ModelFault } from './fault.ts';
import { Model, type Recorded } from './model.ts';
import { playbooksFor } from './playbooks.ts';
import { maySkip, seemsReadOnly } from './questions.ts';
import { type Conversation, nextMove, reply, startConversation } from './subagent.ts';

const MOST_VARIABLES = 32;

/** A request for a plan, with what the rules made of it. */
export interface Case {
  service: Service;
  caller: Caller;
  policy: Policy;
  knowHow: KnowHow;
  request: PlanRequest;
  /** The plan from Tiers 1 to 3. A model adds to it, and only a backup mode can override it. */
  base: ReadyPlan;
  open: Subject[];
}

/** The plan, after as much of a model's work as the call needs, policy allows and this request can do. */
export async function consult(here: Case): Promise<Plan> {
  const { service, caller, policy, knowHow, request, base } = here;
  const consent = consentIn(here);
  const unexplained = base.verdict === 'opaque' && !base.explained;
  if (
    !consent ||
    !(knowHow.endpoint ?? service.model?.endpoint ?? consent.ownModel) ||
    !(unexplained || consent.judge)
  ) {
    return base.verdict === 'opaque'
      ? { ...base, model: { tier4: unexplained ? 'off' : 'not-needed', ...NO_SPEND } }
      : base;
  }
  if (request.continuation !== undefined) {
    return new Consultation(here, consent, await resume(service, caller, request.continuation, request.call)).go();
  }
  // The first reply is always quick. It tells the client, whose plan timeout is short, to wait longer for the next.
  const seconds = Math.min(consent.seconds, policy.model.budget.seconds);
  const progress = { call: await digestOf(request.call), tab: { spend: NO_SPEND, millisecondsLeft: seconds * 1000 } };
  const known = variablesFrom(request.facts);
  const names = unexplained ? ['HOME', ...variablesOf(request.call).slice(0, MOST_VARIABLES)] : [];
  const questions = [...new Set(names)]
    .filter((name) => !Object.hasOwn(known, name))
    .map((name): Question => ({ kind: 'env', name }));
  return { status: 'needs-facts', questions, continuation: await suspend(service, caller, progress), seconds };
}

/** What the caller offers, less what policy does not allow. */
function consentIn({ policy, request: { call, model }, base }: Case): Consent | undefined {
  const { calls, probes, prompts } = policy.privacy.model;
  if (!model || !calls || base.verdict === 'read-only') return undefined;
  const { mode, preference, overrides } = policy.backups;
  const asked =
    overrides.member || overrides.project ? model.judge : model.judge && { ...model.judge, mode, preference };
  const judged = asked && asked.mode !== 'full' && (prompts || asked.mode !== 'beyond-request') && !isMarked(call);
  return { ...model, probes: probes && model.probes, judge: judged ? asked : undefined };
}

function variablesFrom(facts: readonly Fact[] = []): Record<string, string | undefined> {
  return Object.fromEntries(
    facts.flatMap((fact) => (fact.kind === 'env' ? [[fact.name, fact.value ?? undefined]] : [])),
  );
}

class Consultation {
  readonly #model: Model;
  readonly #answers: Recorded[];
  readonly #reports: string[] | undefined;
  /** The progress at the start of this move. */
  readonly #start: Progress;

  constructor(
    private readonly here: Case,
    private readonly consent: Consent,
    private readonly progress: Progress,
  ) {
    const { service, caller, knowHow, policy, request } = here;
    const { tab, replay } = progress;
    progress.replay = undefined;
    this.#start = structuredClone(progress);
    this.#answers = replay?.answers ?? [];
    this.#reports = replay ? replay.reports : request.reports;
    tab.millisecondsLeft = Math.min(tab.millisecondsLeft, consent.seconds * 1000);
    this.#model = new Model({
      service,
      org: caller.org,
      own: knowHow.endpoint,
      budget: policy.model.budget,
      tab,
      answers: this.#answers,
      client: consent.ownModel ? { completion: replay?.prompted ? (request.completion ?? {}) : undefined } : undefined,
    });
  }

  async go(): Promise<Plan> {
    const { conversation } = this.progress;
    try {
      return await (conversation ? this.#resume(conversation) : this.#begin());
    } catch (error) {
      if (error instanceof ClientNeeded) return this.#askClient(error.asked);
      if (!(error instanceof ModelFault)) throw error;
      const message = `the model added nothing to this backup: ${error.message}`;
      const gap = { code: 'model-failed' as const, message, blocking: false };
      return { ...this.#ready('failed'), gaps: [...this.here.base.gaps, gap] };
    }
  }

  async #askClient(asked: ClientNeeded['asked']): Promise<Plan> {
    const { service, caller } = this.here;
    const { tab } = this.progress;
    const replay = { answers: this.#answers, reports: this.#reports, prompted: asked.prompt !== undefined };
    const continuation = await suspend(service, caller, { ...this.#start, tab, replay });
    return { status: 'needs-facts', ...asked, continuation, seconds: Math.max(0, tab.millisecondsLeft / 1000) };
  }

  async #begin(): Promise<Plan> {
    const { request, base, knowHow } = this.here;
    const { call } = request;
    const { judge } = this.consent;
    if (judge && (await maySkip(this.#model, call, judge))) {
      return { ...this.#ready('not-needed'), skipped: 'the model judged that it needs no backup' };
    }
    if (base.verdict !== 'opaque' || base.explained) return this.#ready('not-needed');
    if (!isMarked(call) && (await seemsReadOnly(this.#model, call))) return this.#ready('read-only');
    this.progress.conversation = startConversation(call, base.steps, playbooksFor(call, knowHow.playbooks));
    return this.#move(this.progress.conversation);
  }

  #resume(conversation: Conversation): Promise<Plan> {
    const { progress } = this;
    const reports = this.#reports ?? [];
    if (progress.proposed) {
      if (progress.retried)
        throw new Refusal('invalid-request', 'continuation: a plan goes back to the model only once.');
      Object.assign(progress, { proposed: undefined, retried: true });
      // Leave one round for the second plan, even if the first used them all.
      conversation.rounds = Math.min(conversation.rounds, this.here.policy.model.budget.rounds - 1);
      reply(
        conversation,
        `The backup fell short: ${JSON.stringify(reports)}. Propose other steps, or none if this is as it should be.`,
      );
    } else {
      reply(conversation, JSON.stringify({ untrustedOutputs: this.consent.probes ? reports : [] }));
    }
    return this.#move(conversation);
  }

  async #move(conversation: Conversation): Promise<Plan> {
    const { service, caller, policy, request, base, open } = this.here;
    const { call, facts = [] } = request;
    const { progress } = this;
    const env = variablesFrom(facts);
    const task = { call, env, facts, mayProbe: this.consent.probes === true, mostRounds: policy.model.budget.rounds };
    const move = await nextMove(this.#model, conversation, task);
    if ('probes' in move) {
      const seconds = Math.max(0, progress.tab.millisecondsLeft / 1000);
      const continuation = await suspend(service, caller, progress);
      return { status: 'needs-facts', questions: [], ...move, continuation, seconds };
    }
    if (move.steps.length === 0) return this.#ready('planned');
    progress.proposed = experienceOf(request, open, move.proposals);
    const continuation = await suspend(service, caller, progress);
    return { ...this.#ready('planned'), steps: [...base.steps, ...move.steps], continuation };
  }

  #ready(tier4: ModelUse['tier4']): ReadyPlan {
    return { ...this.here.base, model: { tier4, ...this.progress.tab.spend } };
  }
}
