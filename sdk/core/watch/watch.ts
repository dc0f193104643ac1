import type { SavedStep } from '../../../shared/format/record.ts';
import { bulleted } from '../../../shared/lists.ts';
import { Effect, FileEffect } from '../../../shared/protocol/planning/effect.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import type { FilesScope } from '../../kinds/files/index.ts';
import { withDeadline, within } from '../../system/deadline.ts';
import { gapOf } from '../../system/gap-error.ts';
import { Sender } from '../../system/watch/sender.ts';
import type { After, AfterOptions } from '../capture/after.ts';
import type { OpenCall } from '../capture/calls.ts';
import type { Context } from '../context.ts';
import { unpinBaseline } from './baseline-store.ts';
import { Ignored } from './ignored.ts';
import { type Head, type Journal, nextId } from './journal.ts';
import { laterHead, Period } from './period.ts';
import { EffectPlanner } from './planning.ts';
import { INTERRUPTED, type Need } from './recover.ts';
import { Reporters } from './reporters.ts';
import { Refused } from './saving.ts';
import type { Connection, Listener, Message } from './server.ts';

/** How long a harness has to report a call whose last process has ended. One that was interrupted is never reported. */
const REPORT_MILLISECONDS = 5000;
/** How long the shell of a background call may take to start. What it does after the report goes into a later backup. */
const START_MILLISECONDS = 60_000;
/** How long a job's probes may be silent before its backup is finished. */
const QUIET_MILLISECONDS = 500;

/** What a watch needs from the process that it runs in. */
export interface Host {
  newJournal(id: string): Journal;
  /** Uploads soon, or `now`. */
  upload(context: Context, now?: boolean): Promise<void>;
  /** Policy wants state on the service before it is destroyed. */
  uploadsFirst: boolean;
  /** Tells the other watches that this call is about to change a path. */
  contest(path: string, by: Watch): void;
  /** `isNew` tells the paths that the call made. */
  learned(call: OpenCall, after: After, isNew: (path: string) => boolean): void;
  ended(watch: Watch): void;
}

export interface Report extends Pick<AfterOptions, 'began' | 'ongoing' | 'unreported'> {
  /** The harness never reported the call, but has gone on without it. */
  interrupted?: boolean;
}

/** One watched call, from its backup to the end of its last process. It saves each effect, and decides when that is. */
export class Watch {
  readonly reporters: Reporters;
  /** The harness has yet to report the call, and will then get the read after it. */
  awaitsReport = true;
  /** The harness has reported the call, and something of it may still run. */
  isBackground = false;
  readonly #ignored: Ignored;
  readonly #planner: EffectPlanner;
  readonly #silenced = new Set<string>();
  readonly #refusals = new Set<string>();
  readonly #ownProcesses = new Set<number>();
  #period: Period | undefined;
  #lastId: string;
  #queue: Promise<unknown> = Promise.resolve();
  #listens = false;
  #uploads = true;
  #ending: NodeJS.Timeout | undefined;
  #over: Promise<After | undefined> | undefined;

  /** `deferred` are the steps that wait for the call to be approved. */
  constructor(
    readonly context: Context,
    readonly folder: string,
    readonly head: Head,
    journal: Journal,
    private readonly deferred: Step[],
    private readonly host: Host,
  ) {
    this.reporters = new Reporters(folder, head.open.started);
    this.#ignored = new Ignored(context, head.open.steps.flatMap(localRootsOf));
    this.#planner = new EffectPlanner(context, head.call, () => this.reporters.started);
    this.#lastId = journal.id;
    this.#period = this.#newPeriod(journal, head);
  }

  /** The path prefixes that programs need not report, or must. */
  get skip(): Record<string, boolean> {
    const silenced = Array.from(this.#silenced, (prefix) => [prefix, true] as const);
    return Object.fromEntries([...this.#ignored.prefixes, ...silenced]);
  }

  get isOver(): boolean {
    return this.#over !== undefined;
  }

  /** Whether the call is known to have started. */
  get entered(): boolean {
    return this.reporters.enteredAt !== undefined;
  }

  /** What the person should know once the call is over, beside what it destroyed. */
  get notices(): string[] {
    const refused = 'unregret made a part of this call fail, because it could not back up what that would destroy:';
    const missed = 'unregret did not see this call start, so the following was not saved:';
    const unsaved = this.isBackground ? [] : this.deferred.map(({ reason }) => reason);
    return [
      ...(this.#refusals.size > 0 ? [bulleted(refused, [...this.#refusals])] : []),
      ...(unsaved.length > 0 ? [bulleted(missed, unsaved)] : []),
    ];
  }

  connect(connection: Connection, pid: number): Listener {
    const { reporters } = this;
    reporters.joined(connection, pid);
    clearTimeout(this.#ending);
    if (this.#silenced.size > 0) connection.send({ skip: this.skip });
    return {
      hear: async (message) => {
        reporters.heard(message, connection);
        return message.start || message.effect ? this.#inTurn(() => this.#answer(message, pid)) : undefined;
      },
      closed: () => {
        reporters.left(connection);
        if (!reporters.isConnected) this.#fellQuiet();
      },
    };
  }

  contest(file: string): void {
    this.#period?.files.touched.contest(file);
  }

  /** The harness says that the call is over. Resolves to the read after it, unless the kernel sees it go on. */
  async report({ interrupted, ...report }: Report): Promise<After | undefined> {
    const { reporters, head } = this;
    this.awaitsReport = false;
    if (this.#over) return this.#over;
    if (head.call.background && head.kernel) await reporters.awaitSupervisor();
    await this.#drain();
    await reporters.awaitStragglers();
    // Only the kernel can tell the call's changes from those made since it ended.
    if (interrupted && (reporters.kernel ?? 'lost') === 'lost') return void (await this.abandon());
    const ongoing = reporters.isRunning || (reporters.kernel !== 'ended' && report.ongoing === true);
    if (!ongoing || !(this.entered || head.call.background)) return this.#finish({ ...report, ongoing });

    this.isBackground = true;
    const giveUp = (): unknown => this.entered || this.#finish({}).catch(() => {});
    if (!this.entered) this.#ending = setTimeout(giveUp, START_MILLISECONDS).unref();
    this.#period?.goOnInBackground();
    return reporters.kernel === 'began' ? undefined : this.#inTurn(() => this.#endPeriod({ ...report, ongoing }));
  }

  /** Brings what was saved so far into the backup, because someone is about to read or upload it. */
  async catchUp(need: Need): Promise<void> {
    if (this.#over) return void (await this.#over);
    await this.#drain();
    if (this.reporters.kernel === 'ended') await this.#finish({});
    else if (this.isBackground) await this.#inTurn(() => this.#endPeriod({ ongoing: this.#mayGoOn }));
    else await this.#inTurn(async () => (need === 'upload' ? this.#period?.release() : this.#period?.publish()));
  }

  /** Stops watching. A call that was not reported then waits for its report as an unwatched one does. */
  async abandon(): Promise<void> {
    const { reporters } = this;
    if (!this.#over) await this.#drain();
    if (this.#over) return void (await this.#over);
    if (reporters.isRunning) reporters.lapse(INTERRUPTED.message);
    if (reporters.kernel === 'ended' || this.isBackground) return void (await this.#finish({ ongoing: this.#mayGoOn }));
    this.awaitsReport = false;
    await this.#end(async () => {
      if (this.entered) await this.#period?.addBaseline(reporters.enteredAt);
      await this.#period?.publish(reporters.isRunning ? [INTERRUPTED] : []);
      return void this.#period?.end();
    });
  }

  /** Without the kernel, a job is never known to be over. One whose probes have all ended is taken to be. */
  get #mayGoOn(): boolean {
    return this.reporters.isRunning || this.reporters.kernel === 'lost';
  }

  async #answer({ start, effect, thread }: Message, pid: number): Promise<Message | undefined> {
    if (this.#period === undefined && this.#over) return undefined;
    try {
      // A call that really starts has been approved.
      if (start) await this.#currentPeriod().saving.steps(this.deferred.splice(0), [], { deferred: true });
      else await this.#save(effect, new Sender(typeof thread === 'number' ? thread : pid));
      if (this.host.uploadsFirst && this.#uploads && this.#period?.saving.unique) {
        await this.#period.release();
        const deadline = Date.now() + this.context.settings.deadlineSeconds * 1000;
        // After a failed upload the call goes on with what is on this machine, and its backup says so.
        this.#uploads = false;
        await withDeadline(deadline, (signal) => within(signal, this.host.upload(this.context, true)));
        this.#uploads = true;
      }
    } catch (error) {
      if (error instanceof Refused) return { refuse: this.#refuse(error.gaps) };
      // The program goes on, whatever went wrong here.
      this.reporters.lapse(gapOf(error, 'the watch could not save something', 'unreachable').message);
    }
    return undefined;
  }

  async #save(reported: unknown, sender: Sender): Promise<void> {
    const file = FileEffect.safeParse(reported).data;
    if (file) {
      if (this.#isOwnWork(file.path, sender)) return;
      if (this.#period?.standsFor(() => sender.program)) return void this.#period.files.leftToEarlier.add(file.path);
      const inside = file.recursive && file.does !== 'create' ? this.#ignored.watchedBelow(file.path) : [];
      for (const path of this.#ignored.has(file.path) ? inside : [file.path]) {
        await this.#currentPeriod().saveFile({ ...file, path });
        this.host.contest(path, this);
      }
      return;
    }
    const effect = Effect.parse(reported) as Exclude<Effect, FileEffect>;
    if (effect.does === 'listen') this.#listens = true;
    const period = this.#currentPeriod();
    period.files.touched.serving = this.#listens;
    if (effect.does === 'request') period.saving.made.sent(effect);
    await period.follow(await this.#planner.plan(effect, sender, period.saved, this.reporters.kernel !== undefined));
  }

  /** Whether one of unregret's own commands, which an agent may run, is at work in unregret's own folder. */
  #isOwnWork(path: string, sender: Sender): boolean {
    if (!this.#ignored.isOwn(path)) return false;
    if (path.endsWith(Sender.ANNOUNCEMENT)) this.#ownProcesses.add(sender.process);
    return this.#ownProcesses.has(sender.process);
  }

  #refuse(gaps: Gap[]): string {
    const messages = gaps.map(({ message }) => message);
    for (const message of messages) this.#refusals.add(message);
    return bulleted('unregret stopped this, because it could not back up what it would destroy:', messages);
  }

  /** Resolves once every effect that was sent so far is saved. */
  async #drain(): Promise<void> {
    await this.reporters.drain();
    await this.#queue;
  }

  #fellQuiet(): void {
    const isOver = this.reporters.kernel === 'ended';
    if (this.#over || (!isOver && !this.isBackground)) return;
    const end = async (): Promise<unknown> => {
      if (isOver) return this.#finish({});
      if (this.reporters.isRunning) return this.#fellQuiet();
      return this.#inTurn(() => this.#endPeriod({ ongoing: this.#mayGoOn }));
    };
    const wait = !this.isBackground ? REPORT_MILLISECONDS : isOver ? 0 : QUIET_MILLISECONDS;
    clearTimeout(this.#ending);
    this.#ending = setTimeout(() => end().catch(() => {}), wait).unref();
  }

  #finish(report: Report): Promise<After | undefined> {
    return this.#end(() => this.#endPeriod(report));
  }

  /** Ends the watch with this work, unless it is ending already. */
  #end(work: () => Promise<After | undefined>): Promise<After | undefined> {
    this.#over ??= this.#inTurn(() =>
      work().finally(() => {
        this.#period = undefined;
        unpinBaseline(this.context.account, this.head.open.backup);
        clearTimeout(this.#ending);
        this.reporters.dismiss();
        this.host.ended(this);
      }),
    );
    return this.#over;
  }

  /** Completes the present backup, and records the state after it. */
  async #endPeriod(report: Report): Promise<After | undefined> {
    const period = this.#period;
    if (period === undefined) return undefined;
    this.#period = undefined;
    this.#lastId = period.journal.id;
    this.#silenced.clear();
    this.reporters.tellAll({ skip: this.skip, reset: true });

    const { sight, gaps } = this.reporters.assess(this.#planner);
    const kernel = this.reporters.kernel !== undefined;
    if (sight === 'some' || (sight === 'most' && !kernel)) await period.addBaseline(this.reporters.enteredAt);
    const server = this.#listens && this.isBackground;
    const complete = kernel && gaps.length === 0 && !period.passedOverFiles;
    const verdict = { complete, gaps: [...gaps, ...this.#planner.gaps()] };
    const seen = { sight, kernel, server, reachedOut: this.#planner.reachedOut };
    const after = await period
      .finish(verdict, seen, { ...report, ongoing: report.ongoing || server })
      .finally(() => this.host.upload(this.context));
    if (after) this.host.learned(period.open, after, (path) => period.saving.isNew(path));
    return after;
  }

  /** A job that goes on after its backup was completed gets another. */
  #currentPeriod(): Period {
    if (this.#period) return this.#period;
    const id = nextId(this.#lastId);
    this.#period = this.#newPeriod(this.host.newJournal(id), laterHead(this.head, id));
    this.#period.files.touched.serving = this.#listens;
    return this.#period;
  }

  #newPeriod(journal: Journal, head: Head): Period {
    return new Period(this.context, journal, head, {
      ignored: this.#ignored,
      isKernelWatching: () => this.reporters.kernel !== undefined,
      silence: (prefix) => {
        if (!this.#silenced.has(prefix)) this.reporters.tellAll({ skip: { [prefix]: true } });
        this.#silenced.add(prefix);
      },
    });
  }

  /** Effects are saved one at a time, in the order in which they came. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }
}

function localRootsOf({ step, capture }: SavedStep): string[] {
  if (step.kind !== 'files' || step.door?.length || !capture) return [];
  return (capture.scope as FilesScope).roots.map(({ path }) => path);
}
