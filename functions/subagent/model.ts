import { addSpend, type Endpoint, type ModelPolicy, type Spend } from '../../shared/protocol/planning/model.ts';
import type { Completion } from '../../shared/protocol/planning/plan.ts';
import { recordSpend, spentToday } from '../records/planning/spend.ts';
import type { Service } from '../service.ts';
import { isAllowedPrivately, objectToUrl } from './addresses.ts';
import { ClientNeeded, ModelFault } from './fault.ts';
import type { Answer, Prompt } from './gateway.ts';
import type { Fetch } from './settings.ts';
import { answerIn, asText } from './text-prompt.ts';

/** Token estimate, used before a request is made and for an endpoint that reports no usage. */
const CHARACTERS_A_TOKEN = 4;
const CACHE_WRITE_PRICE = 1.25;

/** What one call has used of its budget, over all its requests. */
export interface Tab {
  spend: Spend;
  millisecondsLeft: number;
}

/** An answer of the model's, or the fault that took its place. */
export type Recorded = Omit<Answer, 'usage'> | { fault: string };

export interface ModelOptions {
  service: Service;
  org: string;
  /** The organisation's own endpoint. Without it, the operator's is used. */
  own: Endpoint | undefined;
  budget: ModelPolicy['budget'];
  tab: Tab;
  /** The answers so far in this move. They are given again, at no cost, and new ones are added. */
  answers?: Recorded[];
  /** Set if the client has a model of its own. `completion` answers the first request beyond `answers`. */
  client?: { completion?: Completion };
}

/** An organisation's model, limited by its budgets. Records usage in the `Tab`. */
export class Model {
  readonly #answers: Recorded[];
  #asked = 0;
  #completion: Completion | undefined;

  constructor(private readonly options: ModelOptions) {
    this.#answers = options.answers ?? [];
    this.#completion = options.client?.completion;
  }

  /** Throws `ModelFault` or `ClientNeeded`. `share` is the part of the time left that this request may take. */
  async ask(prompt: Prompt, share = 1): Promise<Omit<Answer, 'usage'>> {
    const { service, own, client } = this.options;
    const endpoint = own ?? service.model?.endpoint;
    if (!endpoint && !client) throw new ModelFault('no model is set');
    if (this.#asked === this.#answers.length) {
      const asking = endpoint ? this.#askEndpoint(endpoint, prompt, share) : this.#askClient(prompt, share);
      this.#answers.push(await asking.catch(recordFault));
    }
    const answer = this.#answers[this.#asked++] as Recorded;
    if ('fault' in answer) throw new ModelFault(answer.fault);
    return answer;
  }

  /** The client keeps the time. Its model costs the organisation nothing, but its tokens count against every budget. */
  async #askClient(prompt: Prompt, share: number): Promise<Recorded> {
    const { service, org, tab } = this.options;
    const text = asText(prompt);
    const completion = this.#completion;
    this.#completion = undefined;
    if (!completion) {
      await this.#checkBudgets(tokensIn(text));
      throw new ClientNeeded({ questions: [], prompt: { ...text, seconds: (tab.millisecondsLeft * share) / 1000 } });
    }
    const tokens = Math.max(completion.tokens ?? 0, tokensIn([text, completion.text]));
    const spend = { requests: 1, tokens, microdollars: 0 };
    tab.spend = addSpend(tab.spend, spend);
    await recordSpend(service, org, spend);
    if (completion.text === undefined) throw new ModelFault("the agent's own model gave no answer");
    return answerIn(completion.text, prompt);
  }

  async #askEndpoint(endpoint: Endpoint, prompt: Prompt, share: number): Promise<Recorded> {
    const { service, org, tab } = this.options;
    const send = this.#route();
    const estimate = tokensIn([prompt.instructions, prompt.messages]);
    await this.#checkBudgets(estimate);

    const started = service.now();
    const signal = AbortSignal.timeout(Math.ceil(tab.millisecondsLeft * share));
    const { generate } = await import('./gateway.ts');
    const answer = await generate(endpoint, send, prompt, signal).catch((error) => {
      if (error instanceof ModelFault) return error;
      throw error;
    });
    const failed = answer instanceof ModelFault;
    const spend = failed
      ? spendOf(endpoint, undefined, answer.billed ? estimate : 0)
      : spendOf(endpoint, answer, estimate);
    tab.millisecondsLeft -= service.now() - started;
    tab.spend = addSpend(tab.spend, spend);
    await recordSpend(service, org, spend);
    if (failed) throw answer;
    const { usage: _, ...said } = answer;
    return said;
  }

  /** The operator's URL is trusted, and an organisation's is not. */
  #route(): Fetch {
    const { service, own } = this.options;
    const direct: Fetch = (request) => fetch(request);
    if (!own || isAllowedPrivately(own.url, service.model)) return direct;
    const objection = objectToUrl(own.url, service.model);
    if (objection) throw new ModelFault(objection);
    return service.model?.fetchPublic ?? direct;
  }

  async #checkBudgets(estimate: number): Promise<void> {
    const { service, org, own, budget, tab } = this.options;
    if (tab.millisecondsLeft <= 0) throw new ModelFault('the model did not answer in time');
    if (tab.spend.tokens + estimate > budget.tokens) throw new ModelFault('the call is over model.budget.tokens');
    const today = await spentToday(service, org);
    if (today.tokens >= budget.dailyTokens) throw new ModelFault("today's model.budget.dailyTokens is used up");
    if (today.microdollars > budget.dailyDollars * 1e6)
      throw new ModelFault("today's model.budget.dailyDollars is used up");
    const allowance = own ? undefined : service.model?.dailyTokens;
    if (allowance !== undefined && today.tokens >= allowance)
      throw new ModelFault("the operator's allowance for today is used up");
  }
}

function recordFault(error: unknown): Recorded {
  if (!(error instanceof ModelFault)) throw error;
  return { fault: error.message };
}

function tokensIn(value: unknown): number {
  return Math.ceil(JSON.stringify(value).length / CHARACTERS_A_TOKEN);
}

/** A price in dollars per million tokens equals the price in microdollars per token. */
function spendOf({ prices }: Endpoint, answer: Answer | undefined, estimate: number): Spend {
  const count = (reported: number | undefined): number => Math.min(Math.max(Math.round(reported || 0), 0), 1e8);
  const input = count(answer?.usage.inputTokens) || estimate;
  const output = count(answer?.usage.outputTokens) || (answer ? tokensIn(answer.messages) : 0);
  const read = Math.min(input, count(answer?.usage.inputTokenDetails.cacheReadTokens));
  const written = Math.min(input - read, count(answer?.usage.inputTokenDetails.cacheWriteTokens));
  const uncached = input - read - written + written * CACHE_WRITE_PRICE;
  const cost = prices ? uncached * prices.input + read * (prices.cached ?? prices.input) + output * prices.output : 0;
  return { requests: 1, tokens: input + output, microdollars: Math.ceil(cost) };
}
