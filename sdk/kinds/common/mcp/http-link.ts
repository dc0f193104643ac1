import { StreamableHTTPClientTransport } from '@modelcontextprotocol/sdk/client/streamableHttp.js';
import { ErrorCode, type JSONRPCMessage } from '@modelcontextprotocol/sdk/types.js';
import type { Env } from '../../../system/doors/door.ts';
import { messageOf } from '../../../system/errors.ts';
import { fetchFor } from '../../../system/service/proxy.ts';
import { withLongNumbers, withoutLongNumbers, writeJson } from '../json.ts';
import { type Link, type LinkOptions, lineOf, linesOf, type Message, messagesIn } from './messages.ts';

/** A link to a server that speaks streamable HTTP. */
export async function openHttpLink(
  { url, headers }: { url: string; headers: string[] },
  { env, hear }: LinkOptions,
): Promise<Link> {
  const requestInit = { headers: headers.map((header) => headerOf(header, env)) };
  const transport = new StreamableHTTPClientTransport(new URL(url), { requestInit, fetch: toTheDigit(fetchFor(env)) });
  transport.onmessage = (message) => {
    const { protocolVersion, serverInfo } = (message as Message).result ?? {};
    if (protocolVersion && serverInfo) transport.setProtocolVersion(protocolVersion);
    hear(writeJson(message));
  };
  const ended = new Promise<number>((resolve) => {
    transport.onclose = () => resolve(0);
  });
  await transport.start();

  function post(message: Message): Promise<void> {
    return transport.send(message as JSONRPCMessage).catch((error) => {
      if (message.id === undefined || message.method === undefined) return;
      // A server that predates discovery answers with an HTTP error. This code makes the client use `initialize`.
      const code = message.method === 'server/discover' ? ErrorCode.MethodNotFound : ErrorCode.InternalError;
      const why = `${new URL(url).host} did not take the request: ${messageOf(error.cause ?? error)}`;
      hear(lineOf({ id: message.id, error: { code, message: why } }));
    });
  }

  // Requests run side by side, but none may overtake the handshake or a notification.
  let turn = Promise.resolve();
  return {
    send(line) {
      for (const message of messagesIn(line)) {
        const posted = turn.then(() => post(message));
        if (message.id === undefined || message.method === 'initialize') turn = posted;
      }
    },
    close() {
      const close = (): Promise<void> => transport.close();
      void turn.then(() => transport.terminateSession()).then(close, close);
    },
    ended,
  };
}

/** The transport's own JSON parser would round long numbers, so they pass through it as strings. */
function toTheDigit(send: typeof fetch): typeof fetch {
  return async (url, init) => {
    const sent = typeof init?.body === 'string' ? { ...init, body: withLongNumbers(init.body) } : init;
    const response = await send(url, sent);
    if (!response.ok || response.body === null) return response;
    return new Response(ReadableStream.from(shielded(response.body)), response);
  };
}

/** JSON strings hold no line breaks, so each line can be processed alone. An event's `id` line is not JSON. */
async function* shielded(body: AsyncIterable<Uint8Array>): AsyncIterable<Buffer> {
  for await (const line of linesOf(body)) {
    yield Buffer.from(`${line.startsWith('id:') ? line : withoutLongNumbers(line)}\n`);
  }
}

function headerOf(header: string, env: Env): [name: string, value: string] {
  const colon = header.indexOf(':');
  const name = header.slice(0, colon);
  const value = header.slice(colon + 1).replace(/\$\{(\w+)\}/g, (_, variable: string) => {
    const found = env[variable];
    if (found) return found;
    throw new Error(`The MCP server's ${name} header needs the variable ${variable}. Set it, and try again.`);
  });
  return [name, value.trim()];
}
