import { expect, test } from 'vitest';
import { planRequest } from '../../../../shared/kinds/page/rules/plan.ts';
import { seemsToAsk } from '../../../../shared/kinds/page/rules/queries.ts';

const BASE = 'https://example.com/git';
const ENV = { GITEA_URL: `${BASE}/`, GITEA_TOKEN: 'token-value' };

function planned(url: string, request = {}, env = ENV) {
  const whole = { method: 'POST', url, headers: {}, fields: {}, page: `${BASE}/ada/app/issues/7#top`, ...request };
  const { plan, address } = planRequest(whole, (name) => env[name]);
  return { ...plan, address, like: plan.steps.find(({ kind }) => kind === 'http')?.target };
}

test.each([
  ['/issues/3/title', {}, 'PATCH /issues/3'],
  ['/issues/labels?issue_ids=99', {}, 'PATCH /issues/7'],
  ['/issues/labels?issue_ids=98,99', {}, undefined],
  ['/issues/3/comments', { content: 'Hello' }, undefined],
  ['/labels/delete?id=4', {}, 'DELETE /labels/4'],
  ['/labels/delete?id=4', { id: '5' }, 'DELETE /labels/5'],
  ['/labels/delete', {}, undefined],
  ['/labels/delete', { id: '..' }, undefined],
  ['/branches/delete?name=a%2F$%26', {}, 'DELETE /branches/a%2F%24%26'],
  ['/wiki/On-call?action=_edit', {}, 'PATCH /wiki/page/On-call'],
  ['/wiki/On-call?action=_delete', {}, 'DELETE /wiki/page/On-call'],
  ['/releases/edit/v1', {}, 'PATCH /releases/tags/v1'],
  ['/settings', { action: 'visibility' }, 'PATCH '],
  ['/settings', { action: 'delete' }, 'DELETE '],
  ['/settings', { action: 'transfer' }, undefined],
])("Gitea's %s with %j is %s", (route, fields, expected) => {
  const { like, verdict } = planned(`${BASE}/ada/app${route}`, { fields });
  expect(like && `${like.method} ${like.url.replace(`${BASE}/api/v1/repos/ada/app`, '')}`).toBe(expected);
  expect(verdict).toBe(expected ? 'known' : 'opaque');
});

test('the token is a reference, and only for the server that GITEA_URL names', () => {
  expect(JSON.stringify(planned(`${BASE}/ada/app/issues/3/delete`))).not.toContain(ENV.GITEA_TOKEN);
  const other = planned('https://example.org/ada/app/issues/3/delete', { headers: { cookie: 'a=1; i_like_gitea=2' } });
  expect([other.like, other.gaps]).toMatchObject([undefined, [{ code: 'unreachable', blocking: true }]]);
  expect(planned(`${BASE}-other/ada/app/issues/3/delete`).like).toBeUndefined();
});

test('a secret in an address is a credential, and is not shown', () => {
  const headers = { 'x-http-method-override': 'put', 'x-wp-nonce': 'n', 'content-type': 'a/b', accept: 'c/d' };
  const { address, like } = planned('https://example.org/posts/1?access_token=abc&view=raw', { headers });
  expect(address).toBe('https://example.org/posts/1?view=raw');
  expect(like).toMatchObject({ method: 'PUT', url: address, access: { headers: ['accept: c/d'] } });
  expect(like.access.credentials.map(({ name }) => name)).toEqual(['x-wp-nonce', 'access_token']);
});

test.each([
  ['/api/search', undefined, true],
  ['/logs/_search?size=1', '{"query":{"match_all":{}}}', true],
  ['/graphql', '[{"query":"query A { a }"},{"query":"{ b }"}]', true],
  ['/graphql', '[{"query":"query A { a }"},{"id":"stored"}]', false],
  ['/search', '{"query":"query A { a } mutation B { b }"}', false],
  ['/search/delete', undefined, false],
  ['/query', '{"query":"drop table t"}', false],
])('whether a POST to %s with %s only asks is %s', (path, body, asks) => {
  expect(seemsToAsk({ method: 'POST', url: BASE + path, headers: {}, fields: {}, page: BASE, body })).toBe(asks);
});
