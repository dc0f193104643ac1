import { once } from 'node:events';
import http from 'node:http';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test, vi } from 'vitest';
import { Relay } from '../../../../sdk/integrations/mcp/relay.ts';
import { openHttpLink } from '../../../../sdk/kinds/common/mcp/http-link.ts';

const call = (id) => JSON.stringify({ id, method: 'tools/call', params: { name: `tool${id}` } });

function relayed() {
  const events: string[] = [];
  const clear = async ({ name }) => {
    events.push(`before ${name}`);
    return { after: async () => events.push(`after ${name}`) };
  };
  const to = (side) => (line) => events.push(`${side} ${line}`);
  const ends = { toClient: to('client'), toServer: to('server'), identified: vi.fn(), stray: vi.fn() };
  return { events, relay: new Relay({ callGuard: { clear }, ...ends }) };
}

test('a call in a batch is guarded, and its answer waits for the read after it', async () => {
  const { relay, events } = relayed();
  relay.fromClient(`[${call(1)}]`);
  await vi.waitFor(() => expect(events).toHaveLength(2));
  relay.fromServer('{"id":1,"method":"roots/list"}');
  relay.fromServer('{"id":1,"result":{}}');
  await relay.idle();
  expect(events).toEqual([
    'before tool1',
    `server ${call(1)}`,
    'client {"id":1,"method":"roots/list"}',
    'after tool1',
    'client {"id":1,"result":{}}',
  ]);
});

test('a call that is cancelled while it is being backed up is never made', async () => {
  const { relay, events } = relayed();
  const cancel = '{"method":"notifications/cancelled","params":{"requestId":1}}';
  relay.fromClient(call(1));
  relay.fromClient(cancel);
  await relay.idle();
  expect(events).toEqual([`server ${cancel}`, 'before tool1', 'after tool1']);
});

const LONG = '{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"arguments":{"id":9007199254740993}}}';

test('a call in a batch keeps every digit of its numbers', async () => {
  const { relay, events } = relayed();
  relay.fromClient(`[${LONG}]`);
  await vi.waitFor(() => expect(events).toContain(`server ${LONG}`));
});

const ANSWER = '{"jsonrpc":"2.0","id":1,"result":{"structuredContent":{"id":9007199254740993,"é":"9007199254740993"}}}';

test.each([
  ['application/json', ANSWER],
  ['text/event-stream', `id: 12345678901234567\r\ndata: ${ANSWER}\r\n\r\n`],
])('so do a call to a URL and its answer as %s', async (type, answer) => {
  const server = http.createServer().listen(0, '127.0.0.1');
  onTestFinished(() => void server.close());
  await once(server, 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const hear = vi.fn();
  const link = await openHttpLink({ url, headers: [] }, { env: {}, hear, stderr: 'ignore' });
  link.send(LONG);
  const [request, response] = await once(server, 'request');
  expect(await text(request)).toBe(LONG);
  response.writeHead(200, { 'content-type': type }).end(answer);
  await vi.waitFor(() => expect(hear).toHaveBeenCalledWith(ANSWER));
  link.close();
});
