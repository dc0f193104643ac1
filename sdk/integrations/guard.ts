import path from 'node:path';
import { withCommands } from '../../shared/kinds/registry.ts';
import { randomId } from '../../shared/protocol/ids.ts';
import { parse } from '../../shared/protocol/parse.ts';
import type { ToolCall } from '../../shared/protocol/planning/call.ts';
import type { ReadyPlan } from '../../shared/protocol/planning/plan.ts';
import { Step } from '../../shared/protocol/planning/step.ts';
import { pathFrom } from '../../shared/shell/paths.ts';
import type { Caller, Context } from '../core/context.ts';
import { addCheckpoint, type Checkpoint } from '../core/history/checkpoints.ts';
import type { Protection } from '../core/protect/before.ts';
import { type Aftermath, Engine } from '../core/protect/engine.ts';
import {
  type Command,
  guarded,
  type Listeners,
  type RunOptions,
  type RunResult,
  runCommand,
} from '../core/protect/run.ts';
import type { UndoReport } from '../core/undo/report.ts';
import { type RewindOptions, redo, rewind } from '../core/undo/rewind.ts';
import { type TakeBackOptions, type UndoOptions, undo } from '../core/undo/undo.ts';
import type { AnyDriver } from '../kinds/registry.ts';
import type { Env } from '../system/doors/door.ts';
import { system } from '../system/os/index.ts';
import { announce } from '../system/watch/sender.ts';
import type { Keep } from './browser/hold.ts';
import type { WatchedContext } from './browser/playwright.ts';
import type { RequestGuard } from './browser/request-guard.ts';
import type { Hooks } from './harnesses/hooks.ts';

/** State that a tool may change: a path with all below it, or a target for a driver. */
export type Target = string | { kind: string; target: Record<string, unknown> };

/** What one of your own tools does: nothing, run a line of shell, or change these targets. */
export type ToolEffect = 'read-only' | { command: string; cwd?: string } | readonly Target[];

// biome-ignore lint/suspicious/noExplicitAny: each tool has its own type of input
export type Tools = Record<string, 'read-only' | ((input: any) => ToolEffect)>;

export interface GuardOptions extends Listeners {
  /** Selects the service and unregret's own folder, and is the environment of commands. */
  env?: Env;
  /** Short for `UNREGRET_URL` and `UNREGRET_TOKEN` in `env`. */
  url?: string;
  token?: string;
  cwd?: string;
  /** Groups calls for `undo({ session })`. */
  session?: string;
  /** A tool that is not listed is opaque: the standing set is saved before it. */
  tools?: Tools;
  drivers?: readonly AnyDriver[];
}

export type Call = Omit<ToolCall, 'cwd'> & { cwd?: string };

/** Protects the calls of an agent that runs in this process. */
export class Guard {
  readonly #engine = new Engine();
  readonly #options: GuardOptions;
  readonly #caller: Caller;
  #hooks: Promise<Hooks> | undefined;
  #requestGuard: RequestGuard | undefined;
  readonly #watches = new Map<WatchedContext, Promise<() => Promise<void>>>();

  constructor(options: GuardOptions & Caller) {
    const { url, token, cwd, drivers } = options;
    const env = { ...options.env, ...(url && { UNREGRET_URL: url }), ...(token && { UNREGRET_TOKEN: token }) };
    announce(env);
    this.#options = options;
    this.#caller = { env, cwd: path.resolve(cwd), root: path.resolve(cwd), drivers };
  }

  /** Saves what a call is about to change. Make the call only if the action is `pass` or `warn`, or a person agrees. */
  async before(given: Call): Promise<Protection> {
    const { call, plan } = this.#understand(given);
    return this.#engine.before({ ...this.#caller, cwd: call.cwd }, call, { plan });
  }

  /** Call it when the call has ended, well or badly. It lets undo tell the call's changes from later work. */
  async after(given: Call): Promise<Aftermath> {
    const { call } = this.#understand(given);
    return this.#engine.after({ ...this.#caller, cwd: call.cwd }, call);
  }

  /** Call it with each request of the user's, which starts a turn. Resolves to text for the agent, if any. */
  prompted(text: string, session = this.#options.session): Promise<string | undefined> {
    if (session === undefined) throw new TypeError('A prompt belongs to a session: createGuard({ session }).');
    return this.#engine.prompted(this.#caller, session, text).then(({ briefing, message }) => {
      if (message) (this.#options.onLost ?? process.emitWarning)(message);
      return briefing;
    });
  }

  /** Protects and runs a command. Throws `Stopped` if what it would destroy could not be saved. */
  run(command: Command, { cwd = '.', ...options }: RunOptions & { cwd?: string } = {}): Promise<RunResult> {
    const { session, confirm, onProtected, onLost } = this.#options;
    const caller = { ...this.#caller, cwd: path.resolve(this.#caller.cwd, cwd) };
    return runCommand(this.#engine, caller, command, { session, confirm, onProtected, onLost, ...options });
  }

  /** A tool function, protected. Its first argument is the call's input. It throws `Stopped` as `run` does. */
  wrap<Args extends unknown[], Result>(
    name: string,
    tool: (...args: Args) => Result,
    options: Listeners = {},
  ): (...args: Args) => Promise<Awaited<Result>> {
    const { confirm, onProtected, onLost } = { ...this.#options, ...options };
    return async (...args): Promise<Awaited<Result>> => {
      const [first] = args;
      const input =
        typeof first === 'object' && first !== null && !Array.isArray(first) ? { ...first } : { input: first };
      const { call, plan } = this.#understand({ tool: name, input, id: randomId() }, first);
      const caller = { ...this.#caller, cwd: call.cwd };
      return await guarded(this.#engine, caller, call, { plan, confirm, onProtected, onLost }, () => tool(...args));
    };
  }

  /**
   * Protects what the pages of a Playwright browser context change, until the guard is closed. Each request but GET, HEAD
   * and OPTIONS is held until it has a backup. One that is stopped is answered with 403, and never leaves.
   *
   * @example
   * const context = await browser.newContext();
   * await guard.watch(context);
   */
  async watch(context: WatchedContext, options: Listeners = {}): Promise<void> {
    if (typeof context?.route !== 'function' || typeof context.pages !== 'function') {
      throw new TypeError("guard.watch takes a Playwright browser context, such as a page's context().");
    }
    // Fail early, where the caller sees it, if unregret is not set up.
    await this.#engine.context(this.#caller);
    const [{ RequestGuard }, { holdRequests }] = await Promise.all([
      import('./browser/request-guard.ts'),
      import('./browser/hold.ts'),
    ]);
    this.#requestGuard ??= new RequestGuard(this.#engine, this.#caller);
    const [requestGuard, { session, confirm, onProtected, onLost }] = [
      this.#requestGuard,
      { ...this.#options, ...options },
    ];
    if (!this.#watches.has(context)) {
      const keep: Keep = (held, send) => requestGuard.keep(held, send, { session, confirm, onProtected, onLost });
      this.#watches.set(
        context,
        holdRequests(context, keep, (message) => process.emitWarning(message)),
      );
      context.once('close', () => this.#watches.delete(context));
    }
    await this.#watches.get(context);
  }

  /**
   * Answers an event as `unregret hook` does, for an agent SDK that takes hooks as functions. The harness's adapter
   * knows its tools and sessions, so the options `tools` and `session` play no part.
   */
  async hook(harness: string, event: object): Promise<Record<string, unknown>> {
    this.#hooks ??= import('./harnesses/hooks.ts').then(({ Hooks }) => new Hooks(this.#engine));
    const { env, cwd } = this.#caller;
    const request = { type: 'hook', harness, event: JSON.stringify(event), env, cwd } as const;
    const { stdout, stderr, status } = await (await this.#hooks).handle(request);
    if (status) throw new Error(stderr?.trim());
    return stdout ? JSON.parse(stdout) : {};
  }

  /** Takes back a backup's call, a session, or the newest change. Later work stays. */
  undo(which: string | UndoOptions = {}): Promise<UndoReport> {
    return this.#recovering((context) => undo(context, typeof which === 'string' ? { id: which } : which));
  }

  /**
   * Goes back to before the newest turn that changed something, or to a turn, a checkpoint or a time. `prompted` starts
   * a turn. Without it, calls are grouped by pauses.
   *
   * @example
   * await guard.checkpoint('before the clean-up');
   * await guard.run('rm -r drafts');
   * await guard.rewind('before the clean-up');
   */
  rewind(to: string | Date | RewindOptions = {}): Promise<UndoReport> {
    return this.#recovering((context) => rewind(context, typeof to === 'string' || to instanceof Date ? { to } : to));
  }

  /** Takes back the newest undo or rewind that still stands. */
  redo(options: TakeBackOptions = {}): Promise<UndoReport> {
    return this.#recovering((context) => redo(context, options));
  }

  /** Names this moment in the guard's workspace. */
  async checkpoint(name: string): Promise<Checkpoint> {
    return addCheckpoint(await this.#engine.context(this.#caller), name);
  }

  /** Resolves once every backup so far is on the service. */
  async flush(): Promise<void> {
    await this.#requestGuard?.settled();
    return this.#engine.flush(this.#caller);
  }

  /** Backups that are not uploaded yet stay in the spool, and are uploaded with the next call on this machine. */
  async close(): Promise<void> {
    await Promise.allSettled(Array.from(this.#watches.values(), async (end) => (await end)()));
    this.#watches.clear();
    await this.#requestGuard?.settled();
    return this.#engine.close();
  }

  async #recovering(work: (context: Context) => Promise<UndoReport>): Promise<UndoReport> {
    await this.#requestGuard?.settled();
    const context = await this.#engine.context({ ...this.#caller, recovering: true });
    return work(context).finally(() => this.#engine.uploadSoon(context));
  }

  #understand(given: Call, input: unknown = given.input): { call: ToolCall; plan?: ReadyPlan } {
    const { tools = {}, session } = this.#options;
    const call = { session, ...given, cwd: path.resolve(this.#caller.cwd, given.cwd ?? '.') };
    const described = Object.hasOwn(tools, call.tool) ? tools[call.tool] : undefined;
    const effect = typeof described === 'function' ? described(input) : described;
    if (effect === undefined) return { call };
    if (effect === 'read-only') return { call: { ...call, tool: 'read' } };
    if (!Array.isArray(effect) && typeof Object(effect).command !== 'string') {
      throw new TypeError(
        `tools.${call.tool} must give 'read-only', { command } or a list of targets, and no promise.`,
      );
    }
    if ('command' in effect) {
      const cwd = path.resolve(call.cwd, effect.cwd ?? '.');
      return { call: { ...call, tool: 'shell', input: { command: effect.command }, cwd } };
    }
    return { call, plan: planFor(call, effect) };
  }
}

function planFor({ tool, cwd }: ToolCall, targets: readonly Target[]): ReadyPlan {
  const paths = targets
    .filter((target) => typeof target === 'string')
    .map((name) => ({ path: pathFrom(cwd, system.fromNative(name)), recursive: true, follow: true }));
  const others = targets.filter((target) => typeof target !== 'string');
  const steps = [...(paths.length > 0 ? [{ kind: 'files', target: { paths } }] : []), ...others].map((target) =>
    withCommands(
      parse(Step, { ...target, tier: 2, reason: `${tool} may change this` }, `A target of the tool ${tool}`),
    ),
  );
  return { status: 'ready', verdict: 'known', steps, gaps: [] };
}
