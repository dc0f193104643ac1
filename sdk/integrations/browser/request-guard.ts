import { setTimeout as sleep } from 'node:timers/promises';
import { planRequest } from '../../../shared/kinds/page/rules/plan.ts';
import { seemsToAsk } from '../../../shared/kinds/page/rules/queries.ts';
import { randomId } from '../../../shared/protocol/ids.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import { Calls, keyOf } from '../../core/capture/calls.ts';
import type { Caller } from '../../core/context.ts';
import type { Engine } from '../../core/protect/engine.ts';
import { guarded, type Listeners, Stopped } from '../../core/protect/run.ts';
import { pageDriver } from '../../kinds/page/index.ts';
import type { Held, Send } from './hold.ts';

/** Grace period after the browser aborts a request, since the server may still act on it. */
const ABANDONED_MILLISECONDS = 1000;
/** Timeout for waiting on a sent request. Some, such as long polls, are never answered. */
const UNANSWERED_MILLISECONDS = 5000;

export interface RequestGuardOptions extends Listeners {
  session: string | undefined;
  harness?: string;
}

/** Makes each held request a call of its own, with a backup before it and a reading after it. */
export class RequestGuard {
  /** Requests that are being backed up, are in flight, or are having their after state read. */
  readonly #open = new Set<Promise<unknown>>();
  /** Requests that have been answered. */
  readonly #closing = new Set<Promise<unknown>>();

  constructor(
    private readonly engine: Engine,
    private readonly caller: Caller,
  ) {}

  keep(held: Held, send: Send, options: RequestGuardOptions): Promise<string | undefined> {
    let giveUp = (): void => {};
    const leave: Send = async () => {
      const timer = setTimeout(giveUp, UNANSWERED_MILLISECONDS).unref();
      const status = await send().finally(() => clearTimeout(timer));
      track(this.#closing, kept);
      if (status === undefined) await sleep(ABANDONED_MILLISECONDS);
      return status;
    };
    // Wait for answered requests to close, so this request's changes are not attributed to them.
    const kept = Promise.allSettled(this.#closing).then(() => this.#protect(held, leave, options));
    track(this.#open, Promise.race([kept, new Promise<void>((resolve) => (giveUp = resolve))]));
    return kept;
  }

  /** Resolves once the requests so far have their backups, and their readings after. */
  async settled(): Promise<void> {
    await Promise.allSettled(this.#open);
    await Promise.allSettled(this.#closing);
  }

  async #protect(held: Held, send: Send, options: RequestGuardOptions): Promise<string | undefined> {
    const { session, harness, ...supervision } = options;
    const { cwd, env, drivers = [] } = this.caller;
    const { plan, address } = planRequest(held, (name) => env[name]);
    if (plan.verdict === 'read-only') return void (await send());

    let gone = false;
    const caller = { ...this.caller, drivers: [...drivers, pageDriver(() => (gone ? undefined : held.snapshot))] };
    const input = { method: held.method, url: address };
    const call = { tool: 'browser', input, cwd, id: randomId(), session, harness };
    try {
      await guarded(this.engine, caller, call, { ...supervision, plan }, async () => {
        const status = await send();
        const refused = status !== undefined && status >= 400 && status < 500;
        // The page counts as lost only if nothing else was saved for the person to restore from.
        gone =
          !refused &&
          !(plan.verdict === 'opaque' && seemsToAsk(held)) &&
          (status === undefined || !(await this.#savedMoreThanPage(call)));
      });
      return undefined;
    } catch (error) {
      if (!(error instanceof Stopped)) throw error;
      return `${error.message}\nThe request was not sent. Ask the user how to go on.`;
    }
  }

  async #savedMoreThanPage(call: ToolCall): Promise<boolean> {
    const { account } = await this.engine.context(this.caller);
    const { steps = [] } = new Calls(account.vault).find(keyOf(call)) ?? {};
    return steps.some(({ step, capture }) => step.kind !== 'page' && capture?.count);
  }
}

function track(set: Set<Promise<unknown>>, promise: Promise<unknown>): void {
  set.add(promise);
  void Promise.allSettled([promise]).then(() => set.delete(promise));
}
