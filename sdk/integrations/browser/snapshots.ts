import { EventEmitter, once } from 'node:events';
import { randomId } from '../../../shared/protocol/ids.ts';
import type { Snapshot } from '../../kinds/page/index.ts';
import { within } from '../../system/deadline.ts';
import { messageOf, quietly } from '../../system/errors.ts';
import { pageScript } from './page-script.ts';
import type { Frame, Request, WatchedContext } from './playwright.ts';

const PATIENCE_MILLISECONDS = 3000;

export interface Seen {
  page: string;
  snapshot: Snapshot;
}

/** Reads the page that made a request. */
export class Snapshots {
  readonly #name = `__unregret${randomId(8)}`;
  readonly #arrivals = new EventEmitter().setMaxListeners(0);
  /** The snapshot that each frame sent at its last form submission. */
  readonly #leaving = new Map<Frame, Seen & { at: number }>();

  async install(context: WatchedContext): Promise<void> {
    await context.exposeBinding(`${this.#name}Leaving`, ({ frame }, value) => {
      this.#dropOld();
      this.#leaving.set(frame, { page: frame.url(), snapshot: snapshotOf(value), at: Date.now() });
      this.#arrivals.emit('one');
    });
    const script = pageScript(this.#name);
    await context.addInitScript(script);
    const open = context.pages().flatMap((page) => page.frames());
    await Promise.allSettled(open.map((frame) => within(patience(), frame.evaluate(script))));
  }

  async of(request: Request): Promise<Seen> {
    const frame = frameOf(request);
    const page = frame?.url() ?? request.url();
    try {
      // A page can't be queried while its navigation is held, so use the snapshot that it sent beforehand.
      if (request.isNavigationRequest()) return await this.#left(frame);
      if (!frame) return { page, snapshot: { problem: 'a service worker made the request' } };
      return { page, snapshot: snapshotOf(await within(patience(), frame.evaluate(`${this.#name}()`))) };
    } catch (error) {
      const late = /^(?:Abort|Timeout)Error$/.test((error as Error).name);
      return { page, snapshot: { problem: late ? 'the page did not answer' : messageOf(error) } };
    }
  }

  async #left(frame: Frame | undefined): Promise<Seen> {
    this.#dropOld();
    if (this.#leaving.size === 0) await once(this.#arrivals, 'one', { signal: patience() });
    // A form may target another frame or window than its own.
    const newest = [...this.#leaving].sort(([, a], [, b]) => b.at - a.at);
    const [sender, seen] = newest.find(([one]) => one === frame) ?? newest[0] ?? [];
    if (!sender || !seen) throw new Error('no form was seen to be sent');
    this.#leaving.delete(sender);
    return { page: seen.page, snapshot: seen.snapshot };
  }

  #dropOld(): void {
    for (const [frame, { at }] of this.#leaving)
      if (Date.now() - at > PATIENCE_MILLISECONDS) this.#leaving.delete(frame);
  }
}

export function frameOf(request: Request): Frame | undefined {
  return quietly(() => request.frame());
}

/** Validates the value, since a page can call the binding itself with anything. */
function snapshotOf(value: unknown): Snapshot {
  const { html, fields, problem } = Object(value) as Record<string, unknown>;
  if (typeof html === 'string' && typeof fields === 'string') return { html, fields };
  return { problem: typeof problem === 'string' ? problem.slice(0, 200) : 'the page gave no snapshot' };
}

function patience(): AbortSignal {
  return AbortSignal.timeout(PATIENCE_MILLISECONDS);
}
