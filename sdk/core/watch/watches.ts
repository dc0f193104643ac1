import fs from 'node:fs';
import type net from 'node:net';
import path from 'node:path';
import { randomId } from '../../../shared/protocol/ids.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import { PROGRAMS_BEYOND_FILES } from '../../../shared/tools/rulebook.ts';
import { resolveFiles } from '../../kinds/files/index.ts';
import { Memo } from '../../system/memo.ts';
import { system } from '../../system/os/index.ts';
import { listFolder, makePrivateFolder } from '../../system/own-files.ts';
import { hasEnded } from '../../system/processes.ts';
import { shortSocketPath } from '../../system/sockets.ts';
import { type KernelWatch, kernelWatch } from '../../system/watch/abilities.ts';
import { expectShell, watchesFolder } from '../../system/watch/entry.ts';
import type { Launch } from '../../system/watch/environment.ts';
import { skipsForProbe } from '../../system/watch/wire-paths.ts';
import type { After } from '../capture/after.ts';
import type { Recorded } from '../capture/backup.ts';
import type { OpenCall } from '../capture/calls.ts';
import { type Context, limitsFor } from '../context.ts';
import { Journal } from './journal.ts';
import type { Need } from './recover.ts';
import { type Connection, type Listener, listen, type Message } from './server.ts';
import { type Host, Watch } from './watch.ts';

/** How long a backup may be held back on this machine for a call that goes on. */
const HOLD_MILLISECONDS = 15 * 60_000;
/** How long a call is waited for while none of its processes is known to run: for permission, or in a job's pause. */
const IDLE_MILLISECONDS = 6 * 3_600_000;
const MOST_ENDED = 100;

/** How a call's programs get into its watch: through a harness's shell, or because unregret starts them itself. */
export type WayIn = 'shell' | 'direct';

/** A watch whose call is being backed up. Its journal holds that backup back from the moment that it is recorded. */
export interface Opening {
  /** The session's last call ran without entering its watch, as in a sandbox, so this one may too. */
  isDoubtful: boolean;
  begin(recorded: Recorded, plan: { opaque: boolean; deferred: Step[] }): void;
  cancel(): void;
}

interface Entry {
  watch: Watch;
  kernel?: KernelWatch;
  /** Files to remove, and a timer to stop, when the watch ends. */
  leftovers: string[];
  timer: NodeJS.Timeout;
}

type Services = Pick<Host, 'upload'> & { learned(context: Context, ...about: Parameters<Host['learned']>): void };

/** The watched calls of one process. */
export class Watches {
  /** By folder, which is how a program names its watch. */
  readonly #entries = new Map<string, Entry>();
  /** By key: calls that ended before their harness reported them. */
  readonly #ended = new Map<string, Watch>();
  /** By session: whether the last call that was reported had run outside its watch. */
  readonly #missed = new Memo<boolean>();
  readonly #servers = new Map<string, Promise<net.Server>>();
  readonly #name = `${process.pid}-${randomId(6)}`;

  constructor(private readonly services: Services) {}

  get idle(): boolean {
    return this.#entries.size === 0;
  }

  async open(context: Context, id: string, way: WayIn, uploadsFirst: boolean): Promise<Opening> {
    const top = watchesFolder(context.env);
    const socket = await this.#listen(top);
    const newJournal = (backup: string): Journal =>
      new Journal(context.account.vault.spool, backup, { pid: process.pid, socket });
    const journal = newJournal(id);
    const folder = path.join(top, `${this.#name}-${id}`);
    const begin: Opening['begin'] = (recorded, { opaque, deferred }) => {
      // Whatever the watch saves, it saves after the call has been approved.
      const approved = { ...context, refusable: false };
      const kernel = opaque ? kernelWatch(context.settings) : undefined;
      const { roots: _, ...scope } = resolveFiles({ paths: [] }, limitsFor(approved, {}));
      const head = { ...recorded, scope, exists: true, kernel: kernel?.place !== undefined };
      const watch = new Watch(approved, folder, head, journal, deferred, {
        newJournal,
        uploadsFirst,
        upload: this.services.upload,
        learned: (...about) => this.services.learned(context, ...about),
        contest: (file, by) => {
          for (const other of this.#entries.values()) if (other.watch !== by) other.watch.contest(file);
        },
        ended: (ended) => this.#forget(ended),
      });
      const entry = { watch, kernel, leftovers: [folder], timer: this.#lookAfter(watch) };
      this.#entries.set(folder, entry);
      fs.mkdirSync(folder, { mode: 0o700 });
      const setup = {
        socket: system.addressOf(socket),
        skip: skipsForProbe(watch.skip),
        programs: PROGRAMS_BEYOND_FILES,
      };
      fs.writeFileSync(path.join(folder, 'setup.json'), JSON.stringify(setup));
      if (way === 'direct') return fs.writeFileSync(path.join(folder, 'entered'), '');
      const { input, cwd, cwdUncertain } = recorded.call;
      const expected = { folder, command: String(input.command), cwd: cwdUncertain ? undefined : cwd };
      entry.leftovers.unshift(expectShell(context.env, { ...expected, kernel, deferred: deferred.length > 0 }));
    };
    const cancel = (): void => {
      const { watch } = this.#entries.get(folder) ?? {};
      if (watch) watch.abandon().catch(() => {});
      else journal.remove();
    };
    return { begin, cancel, isDoubtful: this.#missed.get(context.call?.session ?? '') === true };
  }

  /** The watch of a call that has not been reported yet. */
  find(key: string): Watch | undefined {
    const ended = this.#ended.get(key);
    this.#ended.delete(key);
    return this.#watches().findLast(({ head, isBackground }) => head.open.key === key && !isBackground) ?? ended;
  }

  /** Notes that a watch's call has run. */
  noteRun({ head: { call }, entered }: Watch): void {
    if (call.session && !call.background) this.#missed.set(call.session, !entered);
  }

  /** What `watchedCommand` needs to start a call's program, if the call is watched. */
  launchOf(key: string): Launch | undefined {
    const { watch, kernel } = [...this.#entries.values()].findLast((one) => one.watch.head.open.key === key) ?? {};
    return watch && kernel && { folder: watch.folder, kernel };
  }

  /** Ends the watches of calls that are over, and were never reported. Resolves to what the reads after them showed. */
  async closeOver(isOver: (call: OpenCall) => boolean): Promise<After[]> {
    const afters: After[] = [];
    for (const watch of this.#watches().filter(({ head, isBackground }) => !isBackground && isOver(head.open))) {
      const after = await (watch.entered ? watch.report({ interrupted: true }) : watch.abandon()).catch(() => {});
      if (after) afters.push(after);
    }
    return afters;
  }

  async catchUp(need: Need, isWanted: (watch: Watch) => boolean = () => true): Promise<void> {
    for (const watch of this.#watches().filter(isWanted)) await watch.catchUp(need).catch(() => {});
  }

  async close(): Promise<void> {
    for (const watch of this.#watches()) await watch.abandon().catch(() => {});
    for (const server of this.#servers.values()) (await server.catch(() => undefined))?.close();
    this.#servers.clear();
  }

  #watches(): Watch[] {
    return Array.from(this.#entries.values(), ({ watch }) => watch);
  }

  #lookAfter(watch: Watch): NodeJS.Timeout {
    let ranAt = Date.now();
    const look = (): void => {
      if (watch.reporters.isRunning) ranAt = Date.now();
      (Date.now() - ranAt > IDLE_MILLISECONDS ? watch.abandon() : watch.catchUp('upload'))
        .then(() => this.services.upload(watch.context))
        .catch(() => {});
    };
    return setInterval(look, HOLD_MILLISECONDS).unref();
  }

  #forget(watch: Watch): void {
    const { leftovers = [], timer } = this.#entries.get(watch.folder) ?? {};
    clearInterval(timer);
    this.#entries.delete(watch.folder);
    for (const file of leftovers) fs.rmSync(file, { recursive: true, force: true, maxRetries: 3 });
    if (watch.awaitsReport) this.#ended.set(watch.head.open.key, watch);
    if (this.#ended.size > MOST_ENDED) this.#ended.delete(this.#ended.keys().next().value as string);
  }

  async #listen(top: string): Promise<string> {
    const socket = shortSocketPath(top, `${this.#name}.sock`);
    if (!fs.existsSync(socket) && this.#servers.has(socket)) {
      (await this.#servers.get(socket)?.catch(() => undefined))?.close();
      this.#servers.delete(socket);
    }
    if (!this.#servers.has(socket)) {
      makePrivateFolder(top);
      removeAbandoned(top);
      this.#servers.set(socket, listen(socket, this.#greet));
    }
    await this.#servers.get(socket);
    return socket;
  }

  readonly #greet = (
    { watch, pid, catchUp }: Message,
    connection: Connection,
  ): Listener | Promise<void> | undefined => {
    if (catchUp === 'read' || catchUp === 'upload') return this.catchUp(catchUp);
    return this.#entries.get(String(watch))?.watch.connect(connection, Number(pid));
  };
}

/** Removes the sockets, folders and scripts of processes that are gone. Each has its process's id in its name. */
function removeAbandoned(top: string): void {
  for (const folder of [top, path.join(top, 'expected')]) {
    for (const name of listFolder(folder)) {
      const [, pid] = /^(?:\d+-\d+-)?(\d+)-\w{6}[-.]/.exec(name) ?? [];
      if (pid && hasEnded(Number(pid))) fs.rmSync(path.join(folder, name), { recursive: true, force: true });
    }
  }
}
