import { once } from 'node:events';
import http from 'node:http';
import type { AddressInfo } from 'node:net';
import { json } from 'node:stream/consumers';
import { onTestFinished } from 'vitest';
import { type ScriptedCall, WIRES } from './wires.ts';

export type { ScriptedCall };

/** One reply of the model: a call, several at once, or a function of the request that makes either. */
export type Turn = ScriptedCall | ScriptedCall[] | ((request: string) => ScriptedCall | ScriptedCall[]);

/**
 * A model that makes the given calls, one turn for each request that offers tools, and then says "done".
 * It speaks the Anthropic, Responses, Chat Completions and Gemini APIs, on loopback or on a Unix socket,
 * until the current test ends. `say` answers the requests that offer no tools.
 */
export async function scriptedModel(script: readonly Turn[], socket?: string, say?: (request: string) => string) {
  const turns = [...script];
  /** The bodies of the requests that offered tools: all that the model was told. */
  const requests: string[] = [];

  function nextCalls(request: string) {
    requests.push(request);
    const turn = turns.shift() ?? [];
    const calls = [typeof turn === 'function' ? turn(request) : turn].flat();
    return calls.map((call, index) => ({ ...call, id: `call_${requests.length}_${index}` }));
  }

  const server = http.createServer(async (request, response) => {
    const wire = WIRES.find(({ path }) => path.test(request.url.replace(/\?.*/, '')));
    const body = wire && (await json(request).catch(() => undefined));
    if (!body) return response.writeHead(404).end();
    const calls = body.tools?.length > 0 ? nextCalls(JSON.stringify(body)) : [];
    const text = body.tools?.length > 0 ? undefined : say?.(JSON.stringify(body));
    if (wire.whole && !body.stream) {
      return response
        .writeHead(200, { 'content-type': 'application/json' })
        .end(JSON.stringify(wire.whole(calls, text)));
    }
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    for (const event of wire.events(calls, text)) {
      if (event.type) response.write(`event: ${event.type}\n`);
      response.write(`data: ${typeof event === 'string' ? event : JSON.stringify(event)}\n\n`);
    }
    response.end();
  });
  await once(server.listen(socket ? { path: socket } : { host: '127.0.0.1', port: 0 }), 'listening');
  onTestFinished(() => {
    server.close();
    server.closeAllConnections();
  });
  return { requests, url: socket ? undefined : `http://127.0.0.1:${(server.address() as AddressInfo).port}` };
}
