import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import { bulleted } from '../../../shared/lists.ts';
import { Effect, FileEffect } from '../../../shared/protocol/planning/effect.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { gapOf } from '../../system/gap-error.ts';
import { isRunningSince } from '../../system/processes.ts';
import { Sender } from '../../system/watch/sender.ts';
import { type After, type AfterOptions, recordAfter } from '../capture/after.ts';
import { Calls, type OpenCall } from '../capture/calls.ts';
import type { Context } from '../context.ts';
import { addBaseline } from './baseline.ts';
import { unpinBaseline } from './baseline-store.ts';
import { Ignored } from './ignored.ts';
import type { Head, Journal } from './journal.ts';
import { nextId, Period } from './period.ts';
import { EffectPlanner } from './planning.ts';
import { INTERRUPTED, type Need } from './recover.ts';
import { Refused } from './saving.ts';
import type { Connection, Listener, Message } from './server.ts';
import { type Sight, sightingOf } from './sighting.ts';

/** How long a harness has to report a call whose last process has ended. One that was interrupted is never reported. */
const REPORT_MILLISECONDS = 5000;
/** A harness reports a background call as it starts the shell. The report waits this long for that shell's supervisor. */
const COMING_MILLISECONDS = 500;
/** How long such a shell may take to start at all. What it does then goes into a later backup. */
const START_MILLISECONDS = 60_000;
const SYNC_MILLISECONDS = 2000;
/** How long a job's probes may be silent before its backup is finished. */
const QUIET_MILLISECONDS = 500;
/** How long a program's helpers, such as those of Python's multiprocessing, may outlast it. */
const STRAGGLER_MILLISECONDS = 200;
const CLOCK_MILLISECONDS = 50;

/** What a watch needs from the process that it runs in. */
export interface Host {
  newJournal(id: string): Journal;
  /** Uploads now if policy asks for that, and otherwise soon. */
  upload(context: Context, now?: boolean): Promise<void>;
  uploadsFirst: boolean;
  /** Tells the other watches that this call is about to change a path. */
  contest(path: string, by: Watch): void;
  learned(call: OpenCall, after: After): void;
  ended(watch: Watch): void;
}

export interface Report extends Pick<AfterOptions, 'began' | 'ongoing' | 'unreported'> {
  /** The harness never reported the call, but has gone on without it. */
  interrupted?: boolean;
}

/** One watched call: its programs' connections, and the backup that their effects go into. */
export class Watch {
  readonly #ignored: Ignored;
  readonly #planner: EffectPlanner;
  readonly #connections = new Set<Connection>();
  readonly #silenced = new Set<string>();
  /** Why the kernel could not read some call of a program. */
  readonly #unseen = new Set<string>();
  readonly #refusals = new Set<string>();
  readonly #ownProcesses = new Set<number>();
  /** Processes with a probe in them. One that keeps no connection open is known to run only from this. */
  readonly #probed = new Set<number>();
  #period: Period | undefined;
  #lastId: string;
  #queue: Promise<unknown> = Promise.resolve();
  #kernel: { state: 'began' | 'ended' | 'lost'; connection: Connection; synced?(): void } | undefined;
  /** Set once the harness has reported the call, and something of it may still run. */
  #background = false;
  #listens = false;
  #ending: NodeJS.Timeout | undefined;
  #over: Promise<After | undefined> | undefined;
  /** The harness has yet to report the call, and will then get the read after it. */
  awaitsReport = true;

  constructor(
    readonly context: Context,
    readonly folder: string,
    readonly head: Head,
    journal: Journal,
    private readonly deferred: Step[],
    private readonly host: Host,
  ) {
    this.#ignored = new Ignored(context);
    this.#planner = new EffectPlanner(context, head.call, () => this.#started);
    this.#lastId = journal.id;
    this.#period = this.#newPeriod(journal, head);
  }

  get skip(): Record<string, boolean> {
    const silenced = Array.from(this.#silenced, (prefix) => [prefix, true] as const);
    return Object.fromEntries([...this.#ignored.prefixes, ...silenced]);
  }

  /** Whether the call is known to have started. */
  get entered(): boolean {
    return fs.existsSync(path.join(this.folder, 'entered'));
  }

  /** When the call began, or a little earlier: a file's time and a process's are both coarse. */
  get #started(): number {
    const entered = fs.statSync(path.join(this.folder, 'entered'), { throwIfNoEntry: false });
    return Math.max(this.head.open.started, (entered?.mtimeMs ?? 0) - CLOCK_MILLISECONDS);
  }

  get isBackground(): boolean {
    return this.#background;
  }

  /** Whether a process of the call is known to be running. */
  get isRunning(): boolean {
    return this.#isConnected || (!this.#kernel && this.#hasProbedProcess);
  }

  get #isConnected(): boolean {
    return this.#kernel?.state === 'began' || this.#connections.size > 0;
  }

  get #hasProbedProcess(): boolean {
    const started = this.#started;
    for (const pid of this.#probed) {
      if (isRunningSince(pid, started)) return true;
      this.#probed.delete(pid);
    }
    return false;
  }

  /** What the person should know once the call is over, beside what it destroyed. */
  get notices(): string[] {
    const refused = 'unregret made a part of this call fail, because it could not back up what that would destroy:';
    const missed = 'unregret did not see this call start, so the following was not saved:';
    const unsaved = this.#background ? [] : this.deferred.map(({ reason }) => reason);
    return [
      ...(this.#refusals.size > 0 ? [bulleted(refused, [...this.#refusals])] : []),
      ...(unsaved.length > 0 ? [bulleted(missed, unsaved)] : []),
    ];
  }

  connect(connection: Connection, pid: number): Listener {
    this.#connections.add(connection);
    this.#probed.add(pid);
    clearTimeout(this.#ending);
    if (this.#silenced.size > 0) connection.send({ skip: this.skip });
    return {
      hear: (message) => this.#hear(message, connection, pid),
      closed: () => {
        this.#connections.delete(connection);
        if (this.#kernel?.connection === connection) {
          if (this.#kernel.state === 'began') this.#kernel.state = 'lost';
          this.#kernel.synced?.();
        }
        if (!this.#isConnected) this.#fellQuiet();
      },
    };
  }

  contest(file: string): void {
    this.#period?.files.touched.contest(file);
  }

  /** The harness says that the call is over. Resolves to the read after it, unless the kernel sees it go on. */
  async report({ interrupted, ...report }: Report): Promise<After | undefined> {
    this.awaitsReport = false;
    if (this.#over) return this.#over;
    const isComing = (): boolean => this.head.call.background === true && this.head.kernel && !this.#kernel;
    for (let waited = 0; isComing() && waited < COMING_MILLISECONDS; waited += 10) await sleep(10);
    await this.#drain();
    for (const { pid } of notesIn(this.folder)) if (pid) this.#probed.add(pid);
    for (let waited = 0; this.isRunning && !this.#isConnected && waited < STRAGGLER_MILLISECONDS; waited += 20)
      await sleep(20);
    // Only the kernel can tell the call's changes from those made since it ended.
    if (interrupted && (this.#kernel?.state ?? 'lost') === 'lost') return void (await this.abandon());
    const ongoing = this.#kernel?.state === 'ended' ? false : this.isRunning || report.ongoing === true;
    if (!ongoing || !(this.entered || this.head.call.background)) return this.#finish({ ...report, ongoing });
    this.#background = true;
    const giveUp = (): unknown => this.entered || this.#finish({}).catch(() => {});
    if (!this.entered) this.#ending = setTimeout(giveUp, START_MILLISECONDS).unref();
    const calls = new Calls(this.context.account.vault);
    calls.end(this.#period?.open ?? this.head.open);
    calls.linger(this.#period?.open ?? this.head.open);
    return this.#kernel?.state === 'began' ? undefined : this.#inTurn(() => this.#endPeriod({ ...report, ongoing }));
  }

  /** Brings what was saved so far into the backup, because someone is about to read or upload it. */
  async catchUp(need: Need): Promise<void> {
    if (this.#over) return void (await this.#over);
    await this.#drain();
    if (this.#kernel?.state === 'ended') await this.#finish({});
    else if (this.#background) await this.#inTurn(() => this.#endPeriod({ ongoing: this.#mayGoOn }));
    else await this.#inTurn(() => this.#publish(need));
  }

  /** Stops watching. A call that was not reported then waits for its report as an unwatched one does. */
  async abandon(): Promise<void> {
    if (this.#over) return void (await this.#over);
    await this.#drain();
    if (this.#kernel?.state === 'ended') return void (await this.#finish({}));
    if (this.isRunning) this.#unseen.add(INTERRUPTED.message);
    if (this.#background) return void (await this.#finish({ ongoing: this.#mayGoOn }));
    this.awaitsReport = false;
    this.#over = this.#inTurn(async () => {
      if (this.#period && this.entered) await this.#addBaseline(this.#period);
      await this.#publish('read', this.isRunning ? [INTERRUPTED] : []);
      this.#period?.end();
      return undefined;
    }).finally(() => this.#leave());
    await this.#over;
  }

  /** Without the kernel, a job is never known to be over. One whose probes have all ended is taken to be. */
  get #mayGoOn(): boolean {
    return this.isRunning || this.#kernel?.state === 'lost';
  }

  async #hear(message: Message, connection: Connection, pid: number): Promise<Message | undefined> {
    const { kernel, unseen, synced, start, effect, thread } = message;
    if (kernel === 'began') this.#kernel = { state: kernel, connection };
    if (kernel === 'ended' && this.#kernel) this.#kernel.state = kernel;
    if (synced) this.#kernel?.synced?.();
    if (typeof unseen === 'string') this.#unseen.add(`${unseen}, so the watch may have missed a change`);
    if (!start && !effect) return undefined;
    const sender = new Sender(typeof thread === 'number' ? thread : pid);
    return this.#inTurn(async () => {
      try {
        if (this.#period === undefined && this.#over) return undefined;
        await (start ? this.#start() : this.#save(effect, sender));
        if (this.host.uploadsFirst && this.#period?.saving.unique) await this.#uploadFirst();
        return undefined;
      } catch (error) {
        if (error instanceof Refused) return { refuse: this.#refuse(error.gaps) };
        // The program goes on, whatever went wrong here.
        this.#unseen.add(gapOf(error, 'the watch could not save something', 'unreachable').message);
        return undefined;
      }
    });
  }

  async #save(reported: unknown, sender: Sender): Promise<void> {
    const file = FileEffect.safeParse(reported).data;
    if (file) {
      // unregret's own commands, which an agent may run, announce themselves in this way.
      if (this.#ignored.isOwn(file.path) && file.path.endsWith(Sender.ANNOUNCEMENT))
        return void this.#ownProcesses.add(sender.process);
      if (this.#ignored.isOwn(file.path) && this.#ownProcesses.has(sender.process)) return;
      if (this.#ignored.has(file.path)) return;
      await this.#currentPeriod().saveFile(file);
      return this.host.contest(file.path, this);
    }
    const effect = Effect.parse(reported) as Exclude<Effect, FileEffect>;
    if (effect.does === 'listen') this.#listens = true;
    const period = this.#currentPeriod();
    period.files.touched.serving = this.#listens;
    await period.follow(await this.#planner.plan(effect, sender, period.saved, this.#kernel !== undefined));
  }

  /** The call really starts, so it has been approved. */
  async #start(): Promise<void> {
    await this.#currentPeriod().saving.steps(this.deferred.splice(0), [], { deferred: true });
  }

  async #uploadFirst(): Promise<void> {
    await this.#period?.release();
    await this.host.upload(this.context, true);
  }

  #refuse(gaps: Gap[]): string {
    const messages = gaps.map(({ message }) => message);
    for (const message of messages) this.#refusals.add(message);
    return bulleted('unregret stopped this, because it could not back up what it would destroy:', messages);
  }

  /** Resolves once every effect that was sent so far is saved. */
  async #drain(): Promise<void> {
    // A new connection takes a turn of the event loop to be accepted, another to be read, and a third to close.
    for (let turn = 0; turn < 4; turn++) await new Promise(setImmediate);
    const kernel = this.#kernel;
    if (kernel?.state === 'began') {
      const synced = new Promise<void>((resolve) => Object.assign(kernel, { synced: resolve }));
      kernel.connection.send({ sync: true });
      const timeout = new AbortController();
      await Promise.race([synced, sleep(SYNC_MILLISECONDS, undefined, timeout).catch(() => {})]);
      timeout.abort();
    }
    await this.#queue;
  }

  #fellQuiet(): void {
    if (this.#over) return;
    const isOver = this.#kernel?.state === 'ended';
    if (!isOver && !this.#background) return;
    const end = async (): Promise<unknown> => {
      if (isOver) return this.#finish({});
      return this.isRunning ? this.#fellQuiet() : this.#inTurn(() => this.#endPeriod({ ongoing: this.#mayGoOn }));
    };
    const wait = !this.#background ? REPORT_MILLISECONDS : isOver ? 0 : QUIET_MILLISECONDS;
    clearTimeout(this.#ending);
    this.#ending = setTimeout(() => end().catch(() => {}), wait).unref();
  }

  #finish(report: Report): Promise<After | undefined> {
    this.#over ??= this.#inTurn(() => this.#endPeriod(report)).finally(() => this.#leave());
    return this.#over;
  }

  #leave(): void {
    unpinBaseline(this.context.account, this.head.open.backup);
    clearTimeout(this.#ending);
    this.#period = undefined;
    for (const connection of this.#connections) connection.close();
    this.host.ended(this);
  }

  /** Puts what was saved into the backup of a call that is still running. */
  async #publish(need: Need, gaps: Gap[] = []): Promise<void> {
    const period = this.#period;
    if (period?.saving.ahead || gaps.length > 0) {
      const open = await period?.amend({ gaps });
      if (open) new Calls(this.context.account.vault).open(open);
    }
    if (need === 'upload') await period?.release();
  }

  /** Completes the present backup, and records the state after it. */
  async #endPeriod(report: Report): Promise<After | undefined> {
    const period = this.#period;
    if (period === undefined) return undefined;
    const { context } = this;
    const calls = new Calls(context.account.vault);
    this.#period = undefined;
    this.#lastId = period.journal.id;
    if (period.isEmpty) return void period.end();

    const { sight, gaps } = this.#assess();
    if (sight === 'some' || (sight === 'most' && !this.#kernel)) await this.#addBaseline(period);
    const complete = this.#kernel !== undefined && gaps.length === 0;
    const open = await period.amend({ complete, gaps: [...gaps, ...this.#planner.gaps()] }).catch((error) => {
      // The journal stays, for whoever next finds no owner behind it.
      period.journal.disown();
      throw error;
    });
    calls.end(open);
    if (report.ongoing) calls.linger(open);
    const { touched, leftToEarlier } = period.files;
    const [kernel, server] = [this.#kernel !== undefined, this.#listens && this.#background];
    const { reachedOut } = this.#planner;
    const sighting = sightingOf({ sight, kernel, touched, leftToEarlier, reachedOut, server });
    const deadline = Date.now() + context.settings.deadlineSeconds * 1000;
    const after = await recordAfter(context, open, {
      ...report,
      ongoing: report.ongoing || server,
      deadline,
      sighting,
    }).finally(() => {
      // The journal goes last, since whoever reads the backups waits only while it is there.
      period.end();
      this.#silenced.clear();
      for (const connection of this.#connections) connection.send({ skip: this.skip, reset: true });
      return this.host.upload(context);
    });
    this.host.learned(open, after);
    return after;
  }

  async #addBaseline({ head, saving }: Period): Promise<void> {
    const entered = fs.statSync(path.join(this.folder, 'entered'), { throwIfNoEntry: false });
    await addBaseline(this.context, head.open, () => saving, entered?.mtimeMs);
  }

  /** How much the watch saw, and why it is not all. */
  #assess(): { sight: Sight; gaps: Gap[] } {
    const broke = this.#kernel?.state === 'lost' || fs.existsSync(path.join(this.folder, 'off'));
    const messages = new Set([...(broke ? [INTERRUPTED.message] : []), ...this.#unseen]);
    const gaps = Array.from(messages, (message): Gap => ({ ...INTERRUPTED, message }));
    const {
      unknownPrograms,
      connections: { daemon },
    } = this.#planner;
    if (gaps.length > 0 || daemon === 'engine') return { sight: 'some', gaps };
    if (this.#kernel) return { sight: daemon ? 'most' : 'all', gaps };

    const notes = notesIn(this.folder);
    const probed = new Set(notes.flatMap((note) => note.probed ?? []));
    if (probed.size === 0 || [...unknownPrograms].some((name) => !name || !probed.has(name)))
      return { sight: 'some', gaps };
    return { sight: daemon || notes.some((note) => note.native) ? 'most' : 'probed', gaps };
  }

  /** A job that goes on after its backup was completed gets another. */
  #currentPeriod(): Period {
    if (this.#period) return this.#period;
    const { open, header, fields, gaps } = this.head;
    const [id, now] = [nextId(this.#lastId), Date.now()];
    const opaque = gaps.filter(({ code }) => code === 'opaque');
    this.#period = this.#newPeriod(this.host.newJournal(id), {
      ...this.head,
      exists: false,
      header: { ...header, continues: open.backup },
      fields: { ...fields, capturedAt: new Date(now).toISOString(), stopped: undefined, model: undefined },
      open: { ...open, backup: id, started: now, saved: now, background: true, steps: [], lesson: undefined },
      gaps: opaque,
      guesses: opaque.map((_, at) => at),
      whole: [],
    });
    this.#period.files.touched.serving = this.#listens;
    return this.#period;
  }

  #newPeriod(journal: Journal, head: Head): Period {
    return new Period(this.context, journal, head, this.#ignored, (prefix) => {
      if (this.#silenced.has(prefix)) return;
      this.#silenced.add(prefix);
      for (const connection of this.#connections) connection.send({ skip: { [prefix]: true } });
    });
  }

  /** Effects are saved one at a time, in the order in which they came. */
  #inTurn<T>(work: () => Promise<T>): Promise<T> {
    const result = this.#queue.then(work);
    this.#queue = result.catch(() => {});
    return result;
  }
}

/** What the probes have noted about the programs that they are in. */
function notesIn(folder: string): { probed?: string[]; native?: boolean; pid?: number }[] {
  try {
    const lines = fs.readFileSync(path.join(folder, 'notes'), 'utf8').split('\n');
    return Array.from(new Set(lines), (line) => JSON.parse(line || '{}'));
  } catch {
    return [];
  }
}
