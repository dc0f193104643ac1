import { randomId } from '../../../../shared/protocol/ids.ts';
import { type Id, lineOf, type Message, type ToolResult, textOf } from './messages.ts';

/** Calls a tool, and gives its answer as text. Throws if the tool fails. */
export type CallTool = (name: string, input: object) => Promise<string>;

/** unregret's own requests to a server. A random id prefix avoids collisions with a client on the same link. */
export class Requests {
  readonly #prefix = `unregret-${randomId(8)}-`;
  readonly #waiting = new Map<Id, (answer: Message) => void>();
  #sent = 0;
  #ended = false;

  constructor(private readonly send: (line: string) => void) {}

  async ask(method: string, params: object): Promise<unknown> {
    if (this.#ended) throw new Error('the MCP server has ended');
    const id = this.#prefix + this.#sent++;
    const { result, error } = await new Promise<Message>((resolve) => {
      this.#waiting.set(id, resolve);
      this.send(lineOf({ id, method, params }));
    });
    if (error) throw new Error(error.message);
    return result;
  }

  async callTool(name: string, input: object): Promise<string> {
    return textOf(name, (await this.ask('tools/call', { name, arguments: input })) as ToolResult);
  }

  /** Whether the message answered one of these requests. */
  settle(message: Message): boolean {
    if (message.method !== undefined || message.id === undefined) return false;
    this.#waiting.get(message.id)?.(message);
    return this.#waiting.delete(message.id);
  }

  end(): void {
    this.#ended = true;
    for (const id of this.#waiting.keys()) this.settle({ id, error: { message: 'the MCP server has ended' } });
  }
}
