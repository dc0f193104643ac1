import { writeJson } from '../../kinds/common/json.ts';
import {
  type Id,
  lineOf,
  type Message,
  messagesIn,
  parseLine,
  type ToolResult,
} from '../../kinds/common/mcp/messages.ts';
import { Requests } from '../../kinds/common/mcp/requests.ts';
import type { CallGuard, Cleared } from './call-guard.ts';

export interface RelayOptions {
  callGuard: Pick<CallGuard, 'clear'>;
  toClient(line: string): void;
  toServer(line: string): void;
  /** Called with the product name that the server reports. */
  identified(product: string): void;
  /** Called with server output that is not protocol. */
  stray(line: string): void;
}

/** A request of the client's that has not been answered. */
interface Open extends Cleared {
  cancelled?: true;
}

/** Forwards lines unchanged between a client and a server. Holds back only a `tools/call` and its answer. */
export class Relay {
  readonly own: Requests;
  readonly #open = new Map<Id, Open>();
  /** Calls reach the server in the order in which they came. */
  #turn = Promise.resolve();
  #onAnswer: (() => void) | undefined;
  readonly #answering = new Set<Promise<void>>();

  constructor(private readonly options: RelayOptions) {
    this.own = new Requests(options.toServer);
  }

  fromClient(line: string): void {
    const message = parseLine(line) ?? {};
    if (Array.isArray(message)) {
      // Split a batch that contains a tool call, so that no call bypasses the guard.
      if (!message.some((member) => member?.method === 'tools/call')) this.options.toServer(line);
      else for (const member of messagesIn(line)) this.fromClient(writeJson(member));
      return;
    }
    const open: Open = {};
    if (message.method !== undefined && message.id !== undefined) this.#open.set(message.id, open);
    if (message.method === 'notifications/cancelled') this.#cancel(message.params?.requestId);
    if (message.method === 'tools/call') this.#turn = this.#turn.then(() => this.#guard(line, message, open));
    else this.options.toServer(line);
  }

  fromServer(line: string): void {
    const message = parseLine(line);
    if (message === undefined) this.options.stray(line);
    else if (Array.isArray(message) || message.method !== undefined || message.id === undefined) {
      this.options.toClient(line);
    } else if (!this.own.settle(message)) {
      const product = message.result?.serverInfo?.name;
      if (typeof product === 'string') this.options.identified(product);
      this.#answer(message.id, line);
    }
  }

  /** Resolves once the client waits for no answer. */
  async idle(): Promise<void> {
    await this.#turn;
    while ([...this.#open.values()].some(({ cancelled }) => !cancelled)) {
      await new Promise<void>((resolve) => {
        this.#onAnswer = resolve;
      });
    }
  }

  /** The server has ended. Resolves once the client has every answer that it gave. */
  async end(): Promise<void> {
    this.own.end();
    await Promise.all([this.#turn, ...this.#answering]);
  }

  async #guard(line: string, { id, params }: Message, open: Open): Promise<void> {
    const clearance = await this.options.callGuard.clear(params ?? {});
    if ('stopped' in clearance) {
      const result = { content: [{ type: 'text', text: clearance.stopped }], isError: true };
      if (id !== undefined) this.#answer(id, lineOf({ id, result }));
    } else if (open.cancelled) {
      // The cancellation reached the server before the call did, so don't forward the call.
      await clearance.after?.();
      this.#open.delete(id as Id);
    } else {
      Object.assign(open, clearance);
      this.options.toServer(line);
    }
  }

  /** Reads the after state before forwarding the answer, so the client's next action is not attributed to this call. */
  #answer(id: Id, line: string): void {
    const pass = (): void => {
      const failure = this.#open.get(id)?.failure?.();
      this.#open.delete(id);
      this.options.toClient(failure === undefined ? line : failed(line, failure));
      this.#onAnswer?.();
    };
    const answering = this.#open.get(id)?.after?.().then(pass);
    if (answering === undefined) pass();
    else this.#answering.add(answering);
    void answering?.then(() => this.#answering.delete(answering));
  }

  #cancel(id: Id | undefined): void {
    const open = id === undefined ? undefined : this.#open.get(id);
    if (open) open.cancelled = true;
  }
}

/** A tool's answer, as an error that starts with `text`. */
function failed(line: string, text: string): string {
  const { result, ...message } = JSON.parse(line) as { result?: ToolResult };
  if (!result) return line;
  const content = [{ type: 'text', text }, ...(result.content ?? [])];
  return lineOf({ ...message, result: { ...result, content, isError: true } });
}
