import type { Env } from '../../../system/doors/door.ts';
import { quietly } from '../../../system/errors.ts';
import { parseJson, writeJson } from '../json.ts';

/** JSON-RPC as MCP sends it over standard streams: one message a line. */

export type Id = string | number;

/** Only the fields that the proxy inspects. It forwards the original line, never this object. */
export interface Message {
  id?: Id;
  method?: string;
  params?: {
    name?: unknown;
    arguments?: unknown;
    task?: unknown;
    requestId?: Id;
    _meta?: Record<string, unknown>;
  };
  result?: { protocolVersion?: string; serverInfo?: { name?: unknown } };
  error?: { message?: string };
}

export interface ToolResult {
  content?: { type: string; text?: string }[];
  isError?: boolean;
}

const MOST_LINE_BYTES = 256 << 20;
const NEWLINE = 0x0a;

/** Unlike `node:readline`, it ends a line only at a line feed. */
export async function* linesOf(stream: AsyncIterable<Uint8Array>): AsyncIterable<string> {
  let held: Uint8Array[] = [];
  let size = 0;
  for await (let piece of stream) {
    for (let end = piece.indexOf(NEWLINE); end >= 0; end = piece.indexOf(NEWLINE)) {
      yield Buffer.concat([...held, piece.subarray(0, end)]).toString();
      [held, size, piece] = [[], 0, piece.subarray(end + 1)];
    }
    held.push(piece);
    size += piece.length;
    if (size > MOST_LINE_BYTES) throw new Error(`An MCP message may have at most ${MOST_LINE_BYTES >> 20} MiB.`);
  }
  if (size > 0) yield Buffer.concat(held).toString();
}

/** A message or a batch of them. `undefined` for a line that is neither. */
export function parseLine(line: string): Message | Message[] | undefined {
  const value: unknown = quietly(() => JSON.parse(line));
  return typeof value === 'object' && value !== null ? value : undefined;
}

/** The messages of a line, for forwarding singly. `writeJson` preserves their long numbers exactly. */
export function messagesIn(line: string): Message[] {
  return parseLine(line) ? [parseJson(line) as Message | Message[]].flat() : [];
}

export function lineOf(message: object): string {
  return writeJson({ jsonrpc: '2.0', ...message });
}

/** A tool's answer as text. Throws if the tool failed. */
export function textOf(tool: string, { content = [], isError }: ToolResult): string {
  const text = content.map((part) => part.text ?? '').join('');
  if (isError) throw new Error(`${tool} failed: ${text}`);
  return text;
}

/** A connection to a server, whether that is a program or a URL. */
export interface Link {
  send(line: string): void;
  close(): void;
  /** The server's exit status, once it has exited and all its output has been delivered. */
  ended: Promise<number>;
}

export interface LinkOptions {
  env: Env;
  hear(line: string): void;
  /** What becomes of a program's standard error. */
  stderr: 'inherit' | 'ignore';
}
