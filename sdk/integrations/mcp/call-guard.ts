import { canonicalJson } from '../../../shared/format/json.ts';
import { randomId } from '../../../shared/protocol/ids.ts';
import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { Calls } from '../../core/capture/calls.ts';
import { policyOf } from '../../core/context.ts';
import { planLocally } from '../../core/facts/facts.ts';
import type { Message } from '../../kinds/common/mcp/messages.ts';
import { messageOf } from '../../system/errors.ts';
import type { BrowserWatch } from './browser.ts';
import type { CallGuardOptions } from './session.ts';
import { type Sighting, Sightings } from './sightings.ts';
import { supersede } from './supersede.ts';

/** `after` is awaited before a call's answer is forwarded. Any text from `failure` then makes it an error. */
export interface Cleared {
  after?(): Promise<unknown>;
  failure?(): string | undefined;
}

/** A call is stopped, with the reason, or goes ahead. */
export type Clearance = { stopped: string } | Cleared;

/** Guards the tool calls of one server, unless a hook has done so. */
export class CallGuard {
  constructor(
    private readonly options: CallGuardOptions,
    private readonly browser?: BrowserWatch,
  ) {}

  /** Never throws. As with a hook, a fault of unregret's own is a warning, and the call goes ahead. */
  async clear(params: NonNullable<Message['params']>): Promise<Clearance> {
    const clearance = await this.#clear(params);
    const { browser } = this;
    if (!browser || 'stopped' in clearance) return clearance;
    return { after: () => browser.settled().then(clearance.after), failure: () => browser.trouble(params.name) };
  }

  async #clear(params: NonNullable<Message['params']>): Promise<Clearance> {
    const { engine, caller, server, session, warn } = this.options;
    try {
      const sighting = new Sightings(caller.env).take(server, params);
      const call: ToolCall = {
        tool: 'mcp',
        input: { server, name: params.name, arguments: params.arguments ?? {} },
        cwd: caller.cwd,
        id: randomId(),
        session: sighting?.session ?? session,
        harness: 'mcp',
        // A task is answered as soon as it has begun.
        background: params.task !== undefined || undefined,
      };
      this.browser?.enter(call.session);
      if (sighting && (await this.#hookCovered(call, sighting).catch(() => false))) return {};

      const { action, message = '', id, verdict, coverage } = await engine.before(caller, call);
      if (sighting && verdict === 'known' && coverage === 'full')
        await supersede(await engine.context(caller), sighting);
      const after = (): Promise<unknown> =>
        engine.after(caller, call).then(
          ({ message }) => message && warn(message),
          () => {},
        );
      if (action === 'warn') warn(message);
      if (action === 'pass' || action === 'warn') return id ? { after } : {};
      await engine.refused(caller, call).catch(() => {});
      return { stopped: `${message}\nThe call was not made. Ask the user how to go on.` };
    } catch (error) {
      warn(`unregret saved nothing before this call: ${messageOf(error)}`);
      return {};
    }
  }

  /** Whether the hook's backup has every step that the proxy's would. A hook may know less of the server. */
  async #hookCovered(call: ToolCall, { key }: Sighting): Promise<boolean> {
    const context = await this.options.engine.context(this.options.caller);
    const hooked = new Calls(context.account.vault).find(key);
    if (hooked === undefined || hooked.presumed) return false;
    const { env, workspace, settings } = context;
    const signal = AbortSignal.timeout(settings.deadlineSeconds * 1000);
    const { plan } = await planLocally(call, { env, policy: policyOf(context), workspace, signal });
    return plan.steps.every((step) => hooked.steps.some((saved) => sameState(saved.step, step)));
  }
}

function sameState(a: Step, b: Step): boolean {
  return canonicalJson([a.kind, a.target, a.door]) === canonicalJson([b.kind, b.target, b.door]);
}
