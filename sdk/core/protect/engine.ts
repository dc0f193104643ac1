import { leavesJobs } from '../../../shared/planner/classify.ts';
import { outcomeOf } from '../../../shared/protocol/backups/backup.ts';
import { DEFAULT_POLICY, type Policy } from '../../../shared/protocol/backups/policy.ts';
import { parse } from '../../../shared/protocol/parse.ts';
import { ToolCall } from '../../../shared/protocol/planning/call.ts';
import { LONGEST_PROMPT } from '../../../shared/protocol/planning/plan.ts';
import { gapOf } from '../../system/gap-error.ts';
import { NotSetUp } from '../../system/service/service.ts';
import { tighten } from '../../system/settings/additions.ts';
import { readSettings } from '../../system/settings/settings.ts';
import type { Launch } from '../../system/watch/environment.ts';
import { type Account, Accounts } from '../account/account.ts';
import { type After, recordAfter } from '../capture/after.ts';
import { Calls, keyOf, type OpenCall } from '../capture/calls.ts';
import { lossNotice } from '../capture/losses.ts';
import { closeRefused, closeUnanswered } from '../capture/unanswered.ts';
import { type Caller, type Context, openContext } from '../context.ts';
import { planLocally } from '../facts/facts.ts';
import { beginTurn } from '../history/prompts.ts';
import { putBackSince } from '../history/put-back.ts';
import { Authored } from '../planning/authored.ts';
import { briefingFor } from '../planning/briefing.ts';
import { isHeadless } from '../planning/own-model.ts';
import { maskFor, maskGaps } from '../title.ts';
import { Background, flushAccount } from '../upkeep/background.ts';
import { withBaseline } from '../watch/baseline.ts';
import { settleWatched } from '../watch/recover.ts';
import { Watches, type WayIn } from '../watch/watches.ts';
import { type BeforeOptions, isProvablyReadOnly, type Protection, protect, READ_ONLY, unprotected } from './before.ts';

const MOST_PROMPTS = 256;
const LAST_RESORT_MILLISECONDS = 10_000;

export interface CallOptions extends Pick<BeforeOptions, 'plan'> {
  /** The harness runs this agent's calls one at a time, so its earlier ones are over. */
  serial?: boolean;
  /** How the programs of a shell call can be watched. */
  wayIn?: WayIn;
}

/** What a harness tells about a call that is over. */
export interface CallReport {
  /** How long the call itself ran, in milliseconds. */
  lasted?: number;
  /** The harness reports a refused call in the same way. */
  mayBeRefused?: boolean;
}

/** What reading the state after a call showed. */
export interface Aftermath {
  /** How many items the call changed, if it had a backup and that could be told. */
  changed?: number;
  /** Names what the call destroyed and the backup does not hold. The person should see it. */
  message?: string;
}

/** Guards the calls of any number of callers in one process: the resident one, a command, or a user's program. */
export class Engine {
  readonly #accounts = new Accounts();
  readonly #background = new Background();
  readonly watches = new Watches({
    upload: async (context, now) => (now ? flushAccount(context.account) : this.uploadSoon(context)),
    learned: (context, open, { header }, isNew) => this.#background.learn(context, open, header, isNew),
  });
  readonly #turns = new Map<string, Promise<unknown>>();
  /** The latest user prompt of each session. Kept in memory only. */
  readonly #prompts = new Map<string | undefined, string>();

  /** Only a `resident` process lives long enough to finish a large first snapshot in the background. */
  constructor(private readonly options: { resident?: boolean } = {}) {}

  get idle(): boolean {
    return this.#turns.size === 0 && this.#background.idle && this.watches.idle;
  }

  context(caller: Caller): Promise<Context> {
    return openContext(this.#accounts, caller);
  }

  accounts(): Promise<Account[]> {
    return this.#accounts.all();
  }

  async before(
    caller: Caller,
    given: ToolCall,
    { serial = false, plan, wayIn }: CallOptions = {},
  ): Promise<Protection> {
    const call = parse(ToolCall, given, 'The call');
    if (isProvablyReadOnly(call, caller.env)) return { ...READ_ONLY, gaps: [] };
    const protection = await this.#inTurn(call, async () => {
      let context: Context;
      try {
        context = await this.context({ ...caller, call });
      } catch (error) {
        if (error instanceof NotSetUp) throw error;
        return withoutContext(caller, call, error, await this.#onGapFor(caller));
      }
      const unfinished = this.options.resident ? this.#background.warm.bind(this.#background, context) : undefined;
      const isOver = ({ session, agent, key }: OpenCall): boolean =>
        serial && session === call.session && agent === call.agent && key !== keyOf(call);
      // A call with the same key is this one's earlier try.
      await this.watches.closeOver(({ key }) => key === keyOf(call));
      const lost = await this.#closeOver(context, isOver);
      // A hook's own process ends before the call starts, so it cannot watch.
      const way = call.tool === 'shell' && (wayIn === 'direct' || this.options.resident) ? wayIn : undefined;
      const watching = way && { watches: this.watches, way };
      const options = { plan, unfinished, watching, prompt: this.#prompts.get(call.session) };
      return alsoSaying(lost, await protect(context, call, options).finally(() => this.uploadSoon(context)));
    });
    const { message, gaps } = protection;
    const masked = message === undefined ? {} : { message: maskFor(call, caller.env)(message) };
    return { ...protection, ...masked, gaps: maskGaps(gaps, call, caller.env) };
  }

  async after(caller: Caller, given: ToolCall, { lasted, mayBeRefused }: CallReport = {}): Promise<Aftermath> {
    const began = lasted === undefined ? undefined : Date.now() - lasted;
    const call = parse(ToolCall, given, 'The call');
    if (isProvablyReadOnly(call, caller.env)) return {};
    return this.#inTurn(call, async () => {
      const context = await this.context({ ...caller, recovering: true });
      const isOngoing = (open: OpenCall): boolean =>
        call.background || open.background || (call.tool === 'shell' && leavesJobs(String(call.input.command)));
      const aftermath = (after: After | undefined, notices: string[] = []): Aftermath => {
        const message = [...notices, after && lossNotice(after.header, after.fields)].filter(Boolean).join('\n');
        const changed = after && outcomeOf({ after: after.fields }).changed;
        return { changed, message: message ? maskFor(call, caller.env)(message) : undefined };
      };
      const watch = this.watches.find(keyOf(call));
      if (watch) {
        const { open } = watch.head;
        if (!watch.isOver) this.watches.noteRun(watch);
        const unreported = open.stopped && mayBeRefused && !watch.entered;
        return aftermath(await watch.report({ began, ongoing: isOngoing(open), unreported }), watch.notices);
      }

      const calls = new Calls(context.account.vault);
      // The process that watched the call may have died, and left what it had saved in a journal.
      await settleWatched(context.account, 'check').catch(() => {});
      const taken = calls.take(keyOf(call));
      if (taken === undefined) return {};
      const open = await withBaseline(context, taken);
      if (open.skipped) {
        // Write no after record: with nothing saved to compare, the call would show no change and be hidden.
        if (open.skipped.claims) new Authored(context.account).claim(open.skipped.claims);
        calls.tidy(open.backup);
        return {};
      }
      const ongoing = isOngoing(open);
      if (ongoing) calls.linger(open);
      const deadline = Date.now() + context.settings.deadlineSeconds * 1000;
      const read = recordAfter(context, open, { deadline, began, ongoing, unreported: open.stopped && mayBeRefused });
      const after = await read.finally(() => this.uploadSoon(context));
      this.#background.learn(context, open, after.header);
      return aftermath(after);
    });
  }

  /** The call was stopped, and will not be made. */
  refused(caller: Caller, call: ToolCall): Promise<void> {
    return this.#inTurn(call, async () => {
      await this.watches.find(keyOf(call))?.abandon();
      await closeRefused(await this.context({ ...caller, recovering: true }), call);
    });
  }

  /** A user prompt starts a turn, and ends the session's unanswered calls. `briefing` is for the agent, and `message` for the user. */
  async prompted(
    caller: Caller,
    session: string,
    text: string,
    harness?: string,
  ): Promise<{ briefing?: string; message?: string }> {
    if (isHeadless(caller.env)) return {};
    this.#prompts.delete(session);
    this.#prompts.set(session, text.slice(0, LONGEST_PROMPT + 1));
    if (this.#prompts.size > MOST_PROMPTS) this.#prompts.delete(this.#prompts.keys().next().value);
    const context = await this.context(caller);
    const putBack = await putBackSince(context, session);
    // Ignore a full disk, which costs only the prompt's text.
    await beginTurn(context, session, text).catch(() => {});
    const message = await this.interrupted(caller, session);
    const briefing = [await briefingFor(context, session, harness), putBack].filter(Boolean).join('\n\n') || undefined;
    return { briefing, message };
  }

  /** The user has typed something, so the session's unanswered calls are over. Resolves to a notice of any loss. */
  async interrupted(caller: Caller, session: string): Promise<string | undefined> {
    const context = await this.context(caller);
    return this.#closeOver(context, (open) => open.session === session).finally(() => this.uploadSoon(context));
  }

  /** How to start a shell call that was given the way in `direct`, if it is to be watched. */
  launchOf(call: ToolCall): Launch | undefined {
    return this.watches.launchOf(keyOf(call));
  }

  uploadSoon({ account }: Context): void {
    this.#background.upload(account);
  }

  async flush(caller: Caller): Promise<void> {
    await flushAccount((await this.context({ ...caller, recovering: true })).account, 'upload');
  }

  /** Waits for an upload that is under way, and starts no other. What is left stays in the spool. */
  async close(): Promise<void> {
    await this.watches.close();
    await this.#background.stop();
    await this.#accounts.close();
  }

  /** Closes the calls that are over and were never reported. Resolves to a notice of what they destroyed unsaved. */
  async #closeOver(context: Context, isOver: (call: OpenCall) => boolean): Promise<string | undefined> {
    const watched = (await this.watches.closeOver(isOver)).map(({ header, fields }) => lossNotice(header, fields));
    return [...watched, await closeUnanswered(context, isOver)].filter(Boolean).join('\n') || undefined;
  }

  /** A project's file must not loosen `deny` by being broken. */
  async #onGapFor({ env }: Caller): Promise<Policy['onGap']> {
    try {
      const settings = readSettings(env);
      const { onGap } = tighten((await this.#accounts.get(env, settings)).policy.current, settings);
      return onGap === 'deny' ? onGap : DEFAULT_POLICY.onGap;
    } catch {
      return DEFAULT_POLICY.onGap;
    }
  }

  /** The events of one call are handled in the order in which they came, even when a harness doubles them. */
  #inTurn<T>(call: ToolCall, work: () => Promise<T>): Promise<T> {
    const key = keyOf(call);
    const result = (this.#turns.get(key) ?? Promise.resolve()).then(work);
    const turn = result.catch(() => {}).finally(() => this.#turns.get(key) === turn && this.#turns.delete(key));
    this.#turns.set(key, turn);
    return result;
  }
}

function alsoSaying(notice: string | undefined, protection: Protection): Protection {
  if (notice === undefined) return protection;
  const { action, message } = protection;
  return { ...protection, action: action === 'pass' ? 'warn' : action, message: [message, notice].join('\n').trim() };
}

/** Fallback for broken settings or a full disk. Still analyses the call, so protection is never off unnoticed. */
async function withoutContext(
  { env, cwd }: Caller,
  call: ToolCall,
  error: unknown,
  onGap: Policy['onGap'],
): Promise<Protection> {
  const [policy, workspace] = [DEFAULT_POLICY, { root: cwd, protect: [] }];
  const { plan } = await planLocally(call, {
    env,
    policy,
    workspace,
    signal: AbortSignal.timeout(LAST_RESORT_MILLISECONDS),
  });
  return unprotected(plan, gapOf(error, 'unregret cannot work', 'unreachable'), { onGap });
}
