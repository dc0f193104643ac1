import { randomUUID } from 'node:crypto';
import { once } from 'node:events';
import fs from 'node:fs';
import http from 'node:http';
import { pathToFileURL } from 'node:url';
import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { StreamableHTTPServerTransport } from '@modelcontextprotocol/sdk/server/streamableHttp.js';
import { ListRootsRequestSchema } from '@modelcontextprotocol/sdk/types.js';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { findWrapped, readThroughProxy } from '../../../../sdk/kinds/common/mcp/directory.ts';
import { SERVERS } from '../../../../shared/tools/mcp/registry.ts';
import { runHere } from '../../../support/served.ts';
import { world as newWorld, type World } from '../../../support/world.ts';
import { connect, filesystem, hooked, memory } from './client.ts';

const backups = async (world: World) => (await runHere(world, ['list', '--all', '--json'])).json();

/** The rule has every tool of the real server, and calls the same ones read-only as the server does. */
async function expectRuleToMatch(client: Client) {
  const { reads, writes } = SERVERS.find(({ product }) => product === client.getServerVersion().name);
  const { tools } = await client.listTools();
  const names = (reading) => tools.filter((tool) => tool.annotations.readOnlyHint === reading).map(({ name }) => name);
  expect(names(true).sort()).toEqual(reads.toSorted());
  expect(names(false).sort()).toEqual(Object.keys(writes).sort());
}

describe.skipIf(!filesystem)('the filesystem server', () => {
  test('its changes are undone, in the folders that the client gave it as roots', async () => {
    const world = newWorld();
    world.sh('mkdir -p ~/docs/old; cd ~/docs; echo one >a.txt; echo two >\u00e9.txt; echo 3 >old/c; chmod 600 a.txt');
    const before = world.tree();
    const rooted = new Client({ name: 'a', version: '1' }, { capabilities: { roots: {} } });
    rooted.setRequestHandler(ListRootsRequestSchema, () => ({
      roots: [{ uri: pathToFileURL(`${world.home}/docs`).href }],
    }));
    const { client, call } = await connect(world, ['wrap', '--session', 's', '--', filesystem, world.cwd], {}, rooted);
    await expectRuleToMatch(client);
    await vi.waitFor(async () => expect(await call('list_allowed_directories')).toContain('/docs'), 60_000);

    await call('write_file', { path: 'a.txt', content: 'lost' });
    await call('edit_file', { path: '~/docs/e\u0301.txt', edits: [{ oldText: 'two', newText: '2' }] });
    await call('create_directory', { path: `${world.home}/docs/new/deep` });
    await call('move_file', { source: 'old', destination: 'new/deep/moved' });
    expect(await call('read_text_file', { path: 'a.txt' })).toBe('lost');
    await client.close();

    expect((await backups(world)).map(({ coverage }) => coverage)).toEqual(['full', 'full', 'full', 'full']);
    expect(await world.guard.undo({ session: 's' })).toMatchObject({ ok: true });
    expect(world.tree()).toBe(before);
  });

  test('a path whose names are in different Unicode forms on disk is saved as the server finds it', async () => {
    const world = newWorld();
    world.sh('mkdir caf\u00e9; echo one >caf\u00e9/the\u0301.txt');
    const { client, call } = await connect(world, ['wrap', '--session', 's', '--', filesystem, world.cwd]);
    const before = world.tree(world.cwd);
    await call('write_file', { path: 'cafe\u0301/th\u00e9.txt', content: 'lost' });
    await call('write_file', { path: 'cafe\u0301/n\u00e9w.txt', content: 'new' });
    await client.close();
    expect(world.sh('cat caf\u00e9/the\u0301.txt')).toBe('lost');
    expect(await world.guard.undo({ session: 's' })).toMatchObject({ ok: true });
    expect(world.tree(world.cwd)).toBe(before);
  });

  test('a hook alone protects a call to it', async () => {
    const world = newWorld();
    world.sh('echo one >~/a.txt');
    const before = world.tree();
    const client = new Client({ name: 'a', version: '1' });
    const server = { command: filesystem, args: [world.home], env: world.env, stderr: 'ignore' } as const;
    await client.connect(new StdioClientTransport(server));
    onTestFinished(() => client.close());
    const input = { path: `${world.home}/a.txt`, content: 'lost' };
    await hooked(world, 'mcp__filesystem__write_file', input, () =>
      client.callTool({ name: 'write_file', arguments: input }),
    );
    expect(await world.guard.undo()).toMatchObject({ backups: [{ coverage: 'full', changed: 1 }] });
    expect(world.tree()).toBe(before);
  });

  test.each(['write_file', 'files_write_file'])(
    'OpenHands, which calls the tool %s, has one change to undo',
    async (name) => {
      const world = newWorld();
      world.sh('echo one >a.txt');
      const { call } = await connect(world, ['wrap', '--name', 'files', '--', filesystem, world.cwd]);
      const data = { path: `${world.cwd}/a.txt`, content: 'lost' };
      const event = {
        tool_name: name,
        tool_input: { kind: 'MCPToolAction', data },
        working_dir: world.cwd,
        session_id: 's',
      };
      await world.guard.hook('openhands', { ...event, event_type: 'PreToolUse' });
      await call('write_file', data);
      await world.guard.hook('openhands', { ...event, event_type: 'PostToolUse' });

      const listed = (await runHere(world, ['list', '--json'])).json();
      expect(listed).toMatchObject([{ harness: 'mcp', session: 's', coverage: 'full', changed: 1 }]);
      expect(await world.guard.undo({ session: 's' })).toMatchObject({ ok: true });
      expect(world.sh('cat a.txt')).toBe('one\n');
    },
  );

  test('a call that cannot be backed up is a tool error, and is not made', async () => {
    const world = newWorld({ local: true, onGap: 'deny' });
    const { attempt } = await connect(world, ['wrap', '--', filesystem, world.root]);
    const answer = await attempt('move_file', { source: world.env.UNREGRET_HOME, destination: `${world.root}/gone` });
    expect(answer).toMatchObject({ isError: true, text: expect.stringContaining('could not back up') });
    expect(fs.existsSync(`${world.root}/gone`)).toBe(false);
  });
});

describe.skipIf(!memory)('the memory server', () => {
  const entities = [
    { name: 'api', entityType: 'service', observations: ['written in Go', 'on port 80', 'written in Go'] },
    { name: 'db', entityType: 'store', observations: ['PostgreSQL'] },
  ];
  const relations = [{ from: 'api', to: 'db', relationType: 'uses' }];
  function seeded() {
    const world = newWorld();
    const file = `${world.home}/memory.jsonl`;
    const lines = [...entities.map((one) => ({ type: 'entity', ...one })), { type: 'relation', ...relations[0] }];
    fs.writeFileSync(file, lines.map((line) => JSON.stringify(line)).join('\n'));
    const stored = () => fs.readFileSync(file, 'utf8').split('\n').sort();
    return { world, env: { MEMORY_FILE_PATH: file }, stored, before: stored() };
  }

  test('undo starts it again on the same graph, and keeps later work', async () => {
    const { world, env, stored, before } = seeded();
    const { client, call } = await connect(world, ['wrap', '--session', 's', '--', memory], env);
    await expectRuleToMatch(client);
    await call('delete_entities', { entityNames: ['api'] });
    await call('create_entities', { entities: [{ name: 'cache', entityType: 'store', observations: ['wrong'] }] });
    await client.close();
    const later = { type: 'relation', from: 'db', to: 'cache', relationType: 'feeds' };
    fs.appendFileSync(env.MEMORY_FILE_PATH, `\n${JSON.stringify(later)}`);

    const { ok, items } = await world.guard.undo({ session: 's' });
    expect(items.filter(({ status }) => status !== 'exact')).toMatchObject([{ label: 'entity cache', status: 'kept' }]);
    expect(ok).toBe(true);
    const cache = { type: 'entity', name: 'cache', entityType: 'store', observations: [] };
    expect(stored()).toEqual([...before, JSON.stringify(later), JSON.stringify(cache)].sort());

    fs.rmSync(`${world.env.UNREGRET_HOME}/mcp`, { recursive: true });
    const [, { id }] = await backups(world);
    const refused = await world.guard.undo({ id, dryRun: true });
    expect(refused.items[0].note).toContain('starts only an MCP server that');
  });

  test('a running proxy lends its reading tools, and no other', async () => {
    const { world, env, stored, before } = seeded();
    await connect(world, ['wrap', '--name', 'graph', '--', memory], env);
    const door = { env: world.env, signal: new AbortController().signal };
    const { hop } = await findWrapped(world.env, 'graph', world.cwd, door.signal);
    expect(await readThroughProxy(door, hop, 'read_graph', {})).toContain('PostgreSQL');
    await expect(readThroughProxy(door, hop, 'delete_relations', { relations })).rejects.toThrow('not a reading tool');
    expect(stored()).toEqual(before);
  });

  test.each([
    ['memory', ['claude-code']],
    // The hook does not know this one for the memory server, so the proxy adds the backup that counts.
    ['notes', ['mcp', 'claude-code']],
  ])('a call that a hook sees as one to %s is in its session, with its graph saved once', async (name, harnesses) => {
    const { world, env, stored, before } = seeded();
    const { call } = await connect(world, ['wrap', '--name', 'memory', '--', memory], env);
    const input = { entityNames: ['db'] };
    const { answer } = await hooked(world, `mcp__${name}__delete_entities`, input, (meta) =>
      call('delete_entities', input, meta),
    );
    expect(answer).toBe('');
    expect(stored()).not.toEqual(before);
    const listed = await backups(world);
    expect(listed).toMatchObject(harnesses.map((harness) => ({ harness, session: 'session' })));
    expect(listed[0]).toMatchObject({ kinds: ['memory-graph'], coverage: 'full', changed: 3 });
    await world.guard.undo({ session: 'session' });
    expect(stored()).toEqual(before);
  });

  test('behind a URL, the credential is a reference, which undo looks up again', async () => {
    const { world, env, stored, before } = seeded();
    const url = await overHttp({ ...world.env, ...env }, 'Bearer open-sesame');
    const args = ['wrap', '--url', url, '--header', 'Authorization: Bearer ${GRAPH_KEY}'];
    const { client, call } = await connect(world, args, { GRAPH_KEY: 'open-sesame' });
    await call('delete_relations', { relations });
    await client.close();
    expect(stored()).not.toEqual(before);

    expect((await world.guard.undo({ dryRun: true })).items[0].note).toContain('needs the variable GRAPH_KEY');
    expect(await world.newGuard({ env: { ...world.env, GRAPH_KEY: 'open-sesame' } }).undo()).toMatchObject({
      ok: true,
    });
    expect(stored()).toEqual(before);
  });
});

/** The real memory server behind the official HTTP transport, one for each session. */
async function overHttp(env: Record<string, string>, authorization: string) {
  const sessions = new Map();
  async function open() {
    const back = new StdioClientTransport({ command: memory, env, stderr: 'ignore' });
    const front = new StreamableHTTPServerTransport({
      sessionIdGenerator: randomUUID,
      onsessioninitialized: (id) => void sessions.set(id, front),
    });
    front.onmessage = (message) => back.send(message);
    back.onmessage = (message) => front.send(message);
    onTestFinished(() => back.close());
    await back.start();
    return front;
  }
  const server = http.createServer(async (request, response) => {
    if (request.headers.authorization !== authorization) return response.writeHead(401).end();
    await (sessions.get(request.headers['mcp-session-id']) ?? (await open())).handleRequest(request, response);
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  onTestFinished(() => void server.close().closeAllConnections());
  return `http://127.0.0.1:${server.address().port}/mcp`;
}

test('every other message passes byte for byte, and only protocol reaches standard output', () => {
  const lines = [
    '{"jsonrpc":"2.0",  "method":"vendor/hello","params":{"big":12345678901234567890,"text":"a\u2028b"}}',
    '{"jsonrpc":"2.0","id":7,"result":{"tools":[{"name":"x","annotations":{"readOnlyHint":true}}]}}',
    '[{"jsonrpc":"2.0","method":"notifications/a"}]',
  ].join('\n');
  const echo = ['mcp', 'wrap', '--', 'sh', '-c', 'echo Listening; cat; exit 3'];
  expect(newWorld().unregret(echo, { input: lines })).toMatchObject({
    status: 3,
    stdout: `${lines}\n`,
    stderr: 'Listening\n',
  });
});

test.each([
  [['wrap'], 2, "Give the server's command"],
  [['wrap', '--url', 'ftp://a'], 2, 'http or https'],
  [['wrap', '--setting', 'API_TOKEN', '--', 'a'], 2, 'looks like a credential'],
  [['wrap', '--', '/nonexistent/server'], 1, 'there is no such program'],
])('mcp %j fails, and says why', async (args, status, why) => {
  const result = await runHere(newWorld(), ['mcp', ...args]);
  expect(result).toMatchObject({ status, stdout: '', stderr: expect.stringContaining(why) });
});
