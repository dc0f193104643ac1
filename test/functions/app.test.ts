import { readFileSync } from 'node:fs';
import { expect, test, vi } from 'vitest';
import { ROUTES } from '../../functions/routes/index.ts';
import { plan } from '../../shared/planner/plan.ts';
import { DEFAULT_POLICY } from '../../shared/protocol/backups/policy.ts';
import { PROBLEMS, Problem } from '../../shared/protocol/problem.ts';
import { testService } from '../support/service.ts';

const call = { tool: 'shell', input: { command: 'rm -rf /srv/confidential' }, cwd: '/srv/app' };
const json = (value: unknown) => ({ body: JSON.stringify(value) });

test('plans a call, whatever type curl or fetch give its body', async () => {
  const { request, adminToken } = await testService();
  const body = Buffer.from(JSON.stringify({ call }));
  for (const type of [
    undefined,
    'application/x-www-form-urlencoded',
    'text/plain',
    'Application/JSON; charset=utf-8',
  ]) {
    const response = await request('POST /v1/plans', adminToken, { body, headers: type && { 'content-type': type } });
    expect(await response.json()).toEqual({ ...plan({ call }, DEFAULT_POLICY), policy: DEFAULT_POLICY });
  }
});

test.each([
  ['POST /v1/plans', { body: '{"call":' }, 'malformed-json', /not JSON/],
  ['POST /v1/plans', {}, 'malformed-json', /not JSON/],
  ['POST /v1/tokens', { body: Buffer.from([0x22, 0xff, 0x22]) }, 'malformed-json', /UTF-8/],
  ['POST /v1/plans', { body: '<a/>', headers: { 'content-type': 'text/xml' } }, 'unsupported-media-type', /JSON/],
  ['POST /v1/plans', json(null), 'invalid-request', /expected object/],
  ['POST /v1/plans', json({ call: { ...call, cwd: 'app' } }), 'invalid-request', /^call\.cwd: must be an absolute/],
  ['POST /v1/plans', json({ call: { ...call, input: {} } }), 'invalid-request', /^call\.input\.command: /],
  ['POST /v1/plans', { body: `${'['.repeat(9999)}${']'.repeat(9999)}` }, 'too-large', /64 deep/],
  ['POST /v1/plans', json({ call, facts: Array(200_000).fill(0) }), 'too-large', /200000 values/],
  ['POST /v1/tokens', { body: ' '.repeat(65_537) }, 'too-large', /65536 bytes/],
  ['POST /v1/tokens', json({ role: 'root', member: 'a#b' }), 'invalid-request', /^role: .*; member: /],
  ['PUT /v1/policy', json({ retention: { day: 3 } }), 'invalid-request', /^retention: .*"day"/],
  ['GET /v1/backups?limit=501', {}, 'invalid-request', /^limit: /],
  ['GET /v1/backups?cursor=%00', {}, 'invalid-request', /^cursor: /],
  ['GET /v1/backups/%ff', {}, 'invalid-request', /^id: /],
  ['GET /v1/packs', {}, 'invalid-request', /^vault: /],
  ['GET /v1/blobs/..%2fsecret', {}, 'url-invalid', /Ask for a new one/],
  ['GET /v2/backups', {}, 'unknown-route', /openapi\.json/],
  ['DELETE /v1/policy', {}, 'method-not-allowed', /GET or PUT/],
])('bad request %#, %s, gets a problem that names the cause', async (route, init, code, detail) => {
  const { request, adminToken } = await testService();
  const response = await request(route, adminToken, init);
  const problem = Problem.parse(await response.json());
  expect(problem).toMatchObject({ code, status: response.status, detail: expect.stringMatching(detail) });
  expect(response.headers.get('content-type')).toBe('application/problem+json');
  expect(response.headers.get('x-request-id')).toBe(problem.requestId);
});

test('refuses a body that is over the limit, whatever length it declares', async () => {
  const { request, adminToken } = await testService();
  const init = { body: ' '.repeat(65_537), headers: { 'content-length': '2' } };
  expect((await request('POST /v1/tokens', adminToken, init)).status).toBe(413);
});

test('refuses a body by its declared length, without waiting for it', async () => {
  const { request, adminToken } = await testService();
  const init = { body: new ReadableStream(), duplex: 'half', headers: { 'content-length': String(9 << 20) } };
  expect((await request('POST /v1/plans', adminToken, init)).status).toBe(413);
});

test('logs a line for each request, with nothing that the caller wrote, even when it fails', async () => {
  const { request, adminToken, service, logs, org } = await testService();
  logs.length = 0;
  await request('POST /v1/plans', adminToken, json({ call }));
  await request('POST /v1/plans', adminToken, { body: 'confidential' });
  await request('GET /v1/backups?project=confidential', adminToken);
  await request('GET /confidential', 'confidential');
  vi.spyOn(service.table, 'get').mockRejectedValue(new TypeError('cannot read\n    at confidential:1:2'));
  const failed = await (await request('POST /v1/plans', adminToken, json({ call }))).json();

  const lines = logs.map((line) => JSON.parse(line));
  expect(lines.map(({ status }) => status)).toEqual([200, 400, 200, 404, 500]);
  expect(lines[4]).toMatchObject({ level: 'error', route: 'plans.create', org, requestId: failed.requestId });
  expect(lines[4].error).toEqual({
    code: 'TypeError',
    at: expect.arrayContaining([expect.stringMatching(/^app\.test/)]),
  });
  for (const text of ['confidential', adminToken]) expect(logs + JSON.stringify(failed)).not.toContain(text);
});

test('the OpenAPI document has every route, and no reference in it dangles', async () => {
  const { request } = await testService();
  const document = await (await request('GET /v1/openapi.json')).json();
  for (const { path, method, name } of ROUTES) expect(document.paths[path][method].operationId).toBe(name);
  const named = [...JSON.stringify(document).matchAll(/"#\/components\/schemas\/([^"]+)"/g)].map((match) => match[1]);
  expect(named).toEqual(expect.arrayContaining(['NewBackup', 'Plan', 'PolicyDocument', 'Problem']));
  expect(Object.keys(document.components.schemas)).toEqual(expect.arrayContaining(named));
});

test('the manual lists every route and every problem', () => {
  const manual = readFileSync(new URL('../../docs/reference/api.md', import.meta.url), 'utf8');
  for (const { method, path, access } of ROUTES)
    expect(manual).toContain(`\`${method.toUpperCase()} ${path}\` | ${access} |`);
  for (const [code, { status }] of Object.entries(PROBLEMS)) expect(manual).toContain(`| ${status} | \`${code}\` |`);
});
