import fs from 'node:fs';
import path from 'node:path';
import { setTimeout as sleep } from 'node:timers/promises';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { quietly } from '../../system/errors.ts';
import { isRunningSince } from '../../system/processes.ts';
import type { EffectPlanner } from './planning.ts';
import { INTERRUPTED } from './recover.ts';
import type { Connection, Message } from './server.ts';
import type { Sight } from './sighting.ts';

/** A harness reports a background call as it starts the shell. The report waits this long for that shell's supervisor. */
const COMING_MILLISECONDS = 500;
const SYNC_MILLISECONDS = 2000;
/** How long a program's helpers, such as those of Python's multiprocessing, may outlast it. */
const STRAGGLER_MILLISECONDS = 200;
const CLOCK_MILLISECONDS = 50;

/** What a probe has noted about the program that it is in. */
interface Note {
  probed?: string[];
  native?: boolean;
  pid?: number;
}

/** Those who report to one watch: the kernel's supervisor and the probes. Tells whether the call runs, and what they saw. */
export class Reporters {
  /** `lost`: the supervisor left while processes of the call were still running. */
  kernel: 'began' | 'ended' | 'lost' | undefined;
  readonly #connections = new Set<Connection>();
  /** Processes with a probe in them. One that keeps no connection open is known to run only from this. */
  readonly #probed = new Set<number>();
  /** Why the watch may have missed a change. */
  readonly #lapses = new Set<string>();
  #supervisor: Connection | undefined;
  readonly #awaitingSync: (() => void)[] = [];

  /** `backedUp` is when the call's backup began. */
  constructor(
    private readonly folder: string,
    private readonly backedUp: number,
  ) {}

  /** When the call's shell entered the watch, if it has. */
  get enteredAt(): number | undefined {
    return fs.statSync(path.join(this.folder, 'entered'), { throwIfNoEntry: false })?.mtimeMs;
  }

  /** When the call began, or a little earlier: a file's time and a process's are both coarse. */
  get started(): number {
    return Math.max(this.backedUp, (this.enteredAt ?? 0) - CLOCK_MILLISECONDS);
  }

  get isConnected(): boolean {
    return this.#connections.size > 0;
  }

  /** Whether a process of the call is known to be running. */
  get isRunning(): boolean {
    if (this.kernel === 'ended') return false;
    if (this.isConnected || this.kernel) return this.isConnected;
    const { started } = this;
    for (const pid of this.#probed) {
      if (isRunningSince(pid, started)) return true;
      this.#probed.delete(pid);
    }
    return false;
  }

  joined(connection: Connection, pid: number): void {
    this.#connections.add(connection);
    this.#probed.add(pid);
  }

  /** Takes in what a message says of the watch itself. */
  heard({ kernel, unseen, synced }: Message, connection: Connection): void {
    if (kernel === 'began') this.#supervisor = connection;
    if (kernel === 'began' || kernel === 'ended') this.kernel = kernel;
    if (synced) this.#awaitingSync.shift()?.();
    if (typeof unseen === 'string') this.lapse(`${unseen}, so the watch may have missed a change`);
  }

  left(connection: Connection): void {
    this.#connections.delete(connection);
    if (connection !== this.#supervisor) return;
    if (this.kernel === 'began') this.kernel = 'lost';
    for (const resolve of this.#awaitingSync.splice(0)) resolve();
  }

  lapse(message: string): void {
    this.#lapses.add(message);
  }

  tellAll(message: Message): void {
    for (const connection of this.#connections) connection.send(message);
  }

  dismiss(): void {
    for (const connection of this.#connections) connection.close();
  }

  async awaitSupervisor(): Promise<void> {
    for (let waited = 0; !this.kernel && waited < COMING_MILLISECONDS; waited += 10) await sleep(10);
  }

  /** Resolves once all that was sent so far has been heard. */
  async drain(): Promise<void> {
    // A new connection takes a turn of the event loop to be accepted, another to be read, and a third to close.
    for (let turn = 0; turn < 4; turn++) await new Promise(setImmediate);
    if (this.kernel !== 'began') return;
    this.#supervisor?.send({ sync: true });
    let timer: NodeJS.Timeout | undefined;
    await new Promise<void>((resolve) => {
      this.#awaitingSync.push(resolve);
      timer = setTimeout(resolve, SYNC_MILLISECONDS);
    });
    clearTimeout(timer);
  }

  async awaitStragglers(): Promise<void> {
    for (const { pid } of this.#notes()) if (pid) this.#probed.add(pid);
    for (let waited = 0; this.isRunning && !this.isConnected && waited < STRAGGLER_MILLISECONDS; waited += 20)
      await sleep(20);
  }

  /** How much of the call was seen, and a gap for each lapse. */
  assess({ unknownPrograms, connections: { daemon } }: EffectPlanner): { sight: Sight; gaps: Gap[] } {
    if (this.kernel === 'lost' || fs.existsSync(path.join(this.folder, 'off'))) this.lapse(INTERRUPTED.message);
    const gaps = Array.from(this.#lapses, (message): Gap => ({ ...INTERRUPTED, message }));
    if (gaps.length > 0 || daemon === 'engine') return { sight: 'some', gaps };
    if (this.kernel) return { sight: daemon ? 'most' : 'all', gaps };

    const notes = this.#notes();
    const probed = new Set(
      notes.flatMap((note) => note.probed ?? []).flatMap((name) => [name, name.replace(/\.exe$/, '')]),
    );
    if (probed.size === 0 || [...unknownPrograms].some((name) => !name || !probed.has(name)))
      return { sight: 'some', gaps };
    return { sight: daemon || notes.some((note) => note.native) ? 'most' : 'probed', gaps };
  }

  #notes(): Note[] {
    const lines = (): Set<string> => new Set(fs.readFileSync(path.join(this.folder, 'notes'), 'utf8').split('\n'));
    return quietly(() => Array.from(lines(), (line): Note => JSON.parse(line || '{}'))) ?? [];
  }
}
