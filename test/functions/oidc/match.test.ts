import { expect, test } from 'vitest';
import { memberUnder } from '../../../functions/oidc/match.ts';
import { TrustRule } from '../../../shared/protocol/access/trust.ts';

const issuer = 'https://id.example.com';
const rule = (claims, member = 'ci') => ({ signIn: 'job', issuer, audience: 'us', claims, member, role: 'writer' });
const token = (claims) => ({ iss: issuer, aud: ['them', 'us'], ...claims });

test.each([
  ['acme/app', 'acme/app', true],
  ['acme/app', 'acme/app2', false],
  ['acme/app', 'ACME/app', false],
  ['acme/*', 'acme/a/b', true],
  ['acme/*', 'not-acme/app', false],
  ['*.example.com', 'a.example.com.evil.test', false],
  ['a.c', 'abc', false],
  ['ab*ba', 'aba', false],
  ['repo:*:ref:*/main', 'repo:acme/app:ref:refs/heads/main', true],
  ['a*bc*cd', 'abcd', false],
  ['dependabot[bot]', 'dependabot[bot]', true],
  ['true', true, true],
  ['42', 42, true],
  ['admins', ['staff', 'admins'], true],
  ['[object*', {}, false],
  ['und*', undefined, false],
  [`${'a*'.repeat(200)}b`, 'a'.repeat(20_000), false],
])('pattern %# matches as written', (pattern, value, matches) => {
  expect(memberUnder(rule({ claim: pattern }), token({ claim: value }))).toBe(matches ? 'ci' : undefined);
});

test.each([
  [{ email: 'Kim@Example.COM' }, 'kim@example.com'],
  [{ email: '\u212Aim@example.com' }, '\u212Aim@example.com'],
  [{ email: 'kim@example.com', email_verified: false }, undefined],
  [{ email: 'kim@example.com', email_verified: 'false' }, undefined],
  [{ email: ['kim@example.com', 'lee@example.com'] }, undefined],
  [{ email: 'kim#vaults@example.com' }, undefined],
  [{ email: 'kim@example.com', aud: 'them' }, undefined],
  [{ email: 'kim@example.com', iss: `${issuer}/` }, undefined],
])('%j is the member %s', (claims, member) => {
  expect(memberUnder(rule({ email: '*@EXAMPLE.com' }, '{email}'), token(claims))).toBe(member);
});

test('a name with a missing claim is nobody', () => {
  expect(memberUnder(rule({ sub: 'job' }, 'ci/{repository}'), token({ sub: 'job', repository: '' }))).toBeUndefined();
});

test.each([
  [{ claims: {} }, /narrow/],
  [{ claims: { sub: '**' } }, /narrow/],
  [{ issuer: 'http://id.example.com' }, /https/],
  [{ issuer: 'http://127.0.0.1.example.com' }, /https/],
  [{ member: 'a b' }, /must be a name/],
  [{ signIn: 'person' }, /agent or admin/],
])('a rule with %j is refused', (fields, message) => {
  expect(() => TrustRule.parse({ ...rule({ sub: 'job' }), ...fields })).toThrow(message);
});
