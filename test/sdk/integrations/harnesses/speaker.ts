import fs from 'node:fs';
import path from 'node:path';

export const RECORDINGS = path.resolve(import.meta.dirname, '../../../fixtures/harnesses');
/** The last call of every recording, and the pattern for all other shell calls. */
export const LAST_COMMAND = 'rm draft.txt';

type Payload = Record<string, unknown>;

/** Says what a harness would say, by varying the events that it was recorded sending. */
export class Speaker {
  readonly session = 'the-session';
  readonly events: Payload[];

  /** `root` takes the place of the scratch folder in which the recording was made. */
  constructor(name: string, root: string) {
    const lines = fs
      .readFileSync(path.join(RECORDINGS, `${name}.jsonl`), 'utf8')
      .trim()
      .split('\n');
    this.events = lines.map((line) => JSON.parse(line.replaceAll('/scratch', root)));
  }

  get prompt(): Payload {
    return this.events[0];
  }

  get shellTool(): string {
    const { tool_name, toolName } = this.shell('').before;
    return String(tool_name ?? toolName);
  }

  get hasIds(): boolean {
    return JSON.stringify(this.events).includes('"call_');
  }

  /** The events before and after a shell command. With a null id they have none. */
  shell(command: string, id: string | null = `call_${crypto.randomUUID()}`) {
    const vary = (_: string, value: unknown) => {
      if (typeof value === 'string' && value.startsWith('call_')) return id ?? undefined;
      return value === LAST_COMMAND ? command : value;
    };
    const [before, after] = this.events.slice(-2).map((event): Payload => JSON.parse(JSON.stringify(event), vary));
    return { before, after };
  }

  /** The event before a call of any tool. */
  using(tool: string, input: unknown): Payload {
    const { before } = this.shell('');
    return 'toolName' in before
      ? { ...before, toolName: tool, toolArgs: input }
      : { ...before, tool_name: tool, tool_input: input };
  }
}
