import fs from 'node:fs';
import net from 'node:net';
import { setTimeout as sleep } from 'node:timers/promises';
import { Engine } from '../core/protect/engine.ts';
import { catchUp } from '../core/upkeep/catch-up.ts';
import { Hooks } from '../integrations/harnesses/hooks.ts';
import { within } from '../system/deadline.ts';
import type { Env } from '../system/doors/door.ts';
import { ownFolder } from '../system/home.ts';
import { tryLock } from '../system/lock.ts';
import { system } from '../system/os/index.ts';
import { ifPresent } from '../system/own-files.ts';
import type { Self } from '../system/processes.ts';
import { leaveNote, processLink, processNamespace, requestOn, socketLink, socketPath } from '../system/sockets.ts';
import { build } from '../system/version.ts';
import { PULSE_MILLISECONDS } from './connect.ts';
import { type CallRequest, type Envelope, type Reply, shimReply } from './protocol.ts';

const IDLE_MILLISECONDS = 15 * 60_000;
const WATCH_MILLISECONDS = 500;
/** How long shutdown waits for an upload. An interrupted one resumes from the spool later. */
const GRACE_MILLISECONDS = 3000;

/**
 * The process that keeps hooks fast and uploads in the background. All its state is on disk, so it may die at any
 * moment. Resolves when it should exit: when told to, when idle, or when its folder is gone.
 */
export async function reside(env: Env, self: Self): Promise<void> {
  const folder = ownFolder(env);
  const file = socketPath(folder);
  const unlock = tryLock(file.replace(/\.sock$/, '.lock'));
  if (unlock) await new Resident(folder, file, unlock, self).run(env);
}

class Resident {
  readonly #engine = new Engine({ resident: true });
  readonly #hooks: Hooks;
  readonly #server = net.createServer({ allowHalfOpen: true }, (socket) => this.#accept(socket));
  readonly #working = new Set<Promise<unknown>>();
  readonly #retired = new AbortController();
  #lastRequest = Date.now();

  constructor(
    private readonly folder: string,
    private readonly file: string,
    private readonly unlock: () => void,
    self: Self,
  ) {
    this.#hooks = new Hooks(this.#engine, self);
  }

  async run(env: Env): Promise<void> {
    leaveNote(processLink(this.file), `${process.pid} ${processNamespace()}`);
    // The socket is private from the moment that it exists.
    const umask = process.umask(0o077);
    await system.listen(this.#server, this.file);
    process.umask(umask);
    const { ino } = fs.statSync(this.file);
    leaveNote(socketLink(this.folder), this.file);
    this.#upload(env, '/');

    while (this.#server.listening) {
      await sleep(WATCH_MILLISECONDS, undefined, { signal: this.#retired.signal }).catch(() => {});
      if (!this.#server.listening) break;
      // Closing would remove the socket of whichever process has taken this one's place.
      if (ifPresent(() => fs.statSync(this.file).ino) !== ino || !fs.existsSync(this.folder)) return;
      const idle = this.#working.size === 0 && this.#engine.idle;
      if (idle && Date.now() - this.#lastRequest > IDLE_MILLISECONDS) this.#retire();
    }
    await Promise.all(this.#working);
    await Promise.race([this.#engine.close(), sleep(GRACE_MILLISECONDS)]);
  }

  #retire(): void {
    if (!this.#server.listening) return;
    this.#server.close();
    this.unlock();
    this.#retired.abort();
  }

  #accept(socket: net.Socket): void {
    const pulse = setInterval(() => socket.write(' '), PULSE_MILLISECONDS);
    const work = requestOn(socket)
      .then((text) => this.#answer(JSON.parse(text), socket))
      .catch(() => socket.destroy())
      .finally(() => {
        clearInterval(pulse);
        this.#working.delete(work);
      });
    this.#working.add(work);
  }

  async #answer({ build: theirs, request, shim }: Envelope, socket: net.Socket): Promise<void> {
    this.#lastRequest = Date.now();
    const reply: Reply = { pid: process.pid };
    if (request.type === 'stop') {
      // The connection stays open until the process has gone, which is what the caller waits for.
      socket.write(JSON.stringify(reply));
      return this.#retire();
    }
    if (theirs !== build.id) {
      reply.stale = true;
      this.#retire();
    } else if (request.type === 'upload') this.#upload(request.env, request.cwd);
    else if (request.type === 'flush') reply.flushed = await this.#flush(request.env, request.cwd);
    else if ('call' in request) Object.assign(reply, await this.#guard(request).catch(() => ({})));
    else if (request.type === 'hook' && (!shim || ownFolder(request.env) === this.folder)) {
      reply.hook = await this.#hooks.handle(request);
    }
    const text = shim && reply.hook ? shimReply(reply.hook) : JSON.stringify(reply);
    await new Promise<void>((resolve) => socket.once('close', resolve).end(text, resolve));
    if (!system.halfCloses) socket.destroy();
  }

  async #guard({ type, env, cwd, call }: CallRequest): Promise<Partial<Reply>> {
    const [engine, caller] = [this.#engine, { env, cwd }];
    if (type === 'before')
      return { protection: await engine.before(caller, call, { wayIn: 'direct' }), launch: engine.launchOf(call) };
    return { aftermath: (await engine[type](caller, call)) ?? {} };
  }

  async #flush(env: Env, cwd: string): Promise<boolean> {
    try {
      const done = catchUp((await this.#engine.context({ env, cwd })).account).then(() => true);
      // Like any upload, a flush does not keep this process from exiting.
      return await within(this.#retired.signal, done);
    } catch {
      return false;
    }
  }

  /** Starts an upload. This is also how uploads resume after a crash. */
  #upload(env: Env, cwd: string): void {
    this.#engine.context({ env, cwd }).then(
      (context) => this.#engine.uploadSoon(context),
      () => {},
    );
  }
}
