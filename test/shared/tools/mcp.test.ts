import { expect, test } from 'vitest';
import { plan } from '../../../shared/planner/plan.ts';
import { DEFAULT_POLICY } from '../../../shared/protocol/backups/policy.ts';
import { guessPairings } from '../../../shared/tools/mcp/pairs/guess.ts';
import { CWD, HOME, saved } from '../../support/planner.ts';

function planned(server: string, name: string, input: object, wrapped = null) {
  const call = { tool: 'mcp', input: { server, name, arguments: input }, cwd: CWD };
  const answers = { mcp: wrapped, env: HOME, workspace: { root: CWD, protect: [] } };
  const answer = ({ kind, path }) => (kind === 'path' ? (path === HOME ? 'folder' : null) : answers[kind]);
  for (const facts = []; ; ) {
    const made = plan({ call, facts }, DEFAULT_POLICY);
    if (made.status === 'ready') return made;
    facts.push(...made.questions.map((question) => ({ ...question, value: answer(question) })));
  }
}

test.each([
  ['filesystem', 'read_text_file', { path: '/a' }, 'read-only', []],
  ['memory', 'search_nodes', { query: 'a' }, 'read-only', []],
  ['filesystem', 'write_file', { path: `${HOME}/x/../a` }, 'known', ['~/a']],
  ['my-fs', 'move_file', { source: '~/a', destination: '~/b' }, 'known', ['~/a/...', '~/b/...']],
  ['filesystem', 'edit_file', { path: 'a' }, 'opaque', ['a']],
  ['filesystem', 'write_file', { path: '/projects/app/a' }, 'opaque', ['/projects/app/a']],
  ['filesystem', 'write_file', { file: '/a' }, 'opaque', []],
  ['filesystem', 'constructor', {}, 'opaque', []],
  ['github', 'read_file', { path: '/a' }, 'opaque', []],
])('to a hook alone, %s %s %j is %s', (server, name, input, verdict, paths) => {
  const made = planned(server, name, input);
  expect([made.verdict, saved(made)]).toEqual([verdict, paths]);
});

test('a deletion from a graph that cannot be reached is a gap that names the remedy', () => {
  expect(planned('memory', 'delete_entities', { entityNames: ['a'] }).gaps).toEqual([
    { code: 'unreachable', blocking: true, message: expect.stringContaining('unregret mcp wrap --name memory') },
  ]);
});

test("a filesystem server in a container does not get this machine's files saved for its own", () => {
  const hop = { via: 'mcp', host: 'localhost', server: { argv: ['docker', 'run', 'fs'], cwd: CWD, settings: {} } };
  const made = planned('files', 'write_file', { path: `${HOME}/a` }, { hop, product: 'secure-filesystem-server' });
  expect([made.verdict, saved(made)]).toEqual(['opaque', []]);
});

const HOP = { via: 'mcp', host: 'localhost', server: { argv: ['server'], cwd: CWD, settings: {} } };
const tool = (name: string, required: string[], readOnlyHint?: boolean) => ({
  name,
  inputSchema: { properties: Object.fromEntries(required.map((one) => [one, { type: 'string' }])), required },
  annotations: { readOnlyHint },
});

test.each([
  [tool('get_page', ['id'], true), tool('update_page', ['id', 'text']), { id: '1' }],
  [tool('wikiGetPage', ['pageId'], true), tool('wiki-page-delete', ['id']), { pageId: '1' }],
  [tool('get_page_by_id', ['id'], true), tool('delete_page', ['page_id']), { id: '1' }],
  [tool('get_page', ['id']), tool('delete_page', ['id']), undefined],
  [tool('get_page', ['id'], false), tool('delete_page', ['id']), undefined],
  [tool('pop_page', ['id'], true), tool('delete_page', ['id']), undefined],
  [tool('get_or_create_page', ['id'], true), tool('delete_page', ['id']), undefined],
  [tool('get_next_job', [], true), tool('update_next_job', ['id']), undefined],
  [tool('get_email', ['id'], true), tool('delete_email', ['id']), undefined],
  [tool('get_page', ['id', 'space'], true), tool('delete_page', ['id']), undefined],
  [tool('get_user', ['id'], true), tool('delete_page', ['id']), undefined],
])('of an unknown server, $0.name $0.annotations before $1.name is asked $2', (reader, writer, identity) => {
  const wrapped = { hop: HOP, product: 'wiki', pairings: guessPairings([null, { name: 1 }, reader, writer]) };
  const input = Object.fromEntries(writer.inputSchema.required.map((name) => [name, '1']));
  const { verdict, steps } = planned('wiki', writer.name, input, wrapped);
  expect([verdict, steps.find(({ kind }) => kind === 'paired')?.target.identity]).toEqual(['opaque', identity]);
});

test('a known pair is stopped if it cannot be reached, and is opaque without its arguments', () => {
  const issue = { owner: 'a', repo: 'b', issue_number: 1, body: '' };
  expect(planned('gitea-mcp', 'update_issue', issue).gaps).toMatchObject([{ code: 'unreachable', blocking: true }]);
  expect(planned('git', 'update_issue', { body: '' }, { hop: HOP, product: 'gitea-mcp' }).verdict).toBe('opaque');
});

const database = (more = {}) => ({ connection: { engine: 'postgres', database: 'shop', settings: {} }, ...more });
const origin = { server: 'db', folder: CWD };
const hosted = {
  hop: { via: 'mcp', host: 'db.example', server: { url: 'https://db.example/supabase', headers: [] } },
  launch: { argv: [], url: 'https://db.example/supabase', cwd: CWD, env: {}, origin },
};
const DELETE = 'delete from t where id = 1';

test.each([
  ['execute_sql', { sql: 'select 1' }, null, 'read-only', []],
  ['execute_sql', { sql: DELETE }, null, 'known', ['blocking']],
  ['query', { query: 'select a good hotel' }, null, 'opaque', []],
  ['query', { sql: DELETE }, { databases: [database()] }, 'known', ['direct (id = 1)']],
  ['query', { sql: DELETE }, { databases: [database({ guessed: true })] }, 'opaque', ['direct (id = 1)']],
  ['query', { sql: DELETE, params: [] }, { databases: [database()] }, 'opaque', ['direct undefined']],
  ['execute_sql', { sql: DELETE }, { databases: [database({ distant: true })] }, 'known', ['blocking']],
  ['execute_sql_c', { sql: DELETE }, { databases: [database({ id: 'a' }), database()] }, 'known', ['blocking']],
  ['execute_sql', { query: DELETE, project_id: 'p' }, hosted, 'known', ['mcp (id = 1)']],
])('the SQL tool %s %j', (name, input, known, verdict, ways) => {
  const { steps, gaps, ...made } = planned('db', name, input, known);
  const found = [
    ...steps
      .filter(({ kind }) => kind === 'sql')
      .map(({ door, target }) => `${door?.[0].via ?? 'direct'} ${target.effects[0].filter?.where}`),
    ...gaps.filter(({ blocking }) => blocking).map(() => 'blocking'),
  ];
  expect([made.verdict, found]).toEqual([verdict, ways]);
});
