import { describe, expect, test } from 'vitest';
import { faultOf } from '../../../shared/planner/organisation-rules/faults.ts';
import { plan } from '../../../shared/planner/plan.ts';
import { DEFAULT_POLICY } from '../../../shared/protocol/backups/policy.ts';
import { parse } from '../../../shared/protocol/parse.ts';
import { RuleData } from '../../../shared/protocol/planning/rule.ts';

const facts = [
  { kind: 'workspace', value: { root: '/srv/app', protect: [] } },
  { kind: 'env', name: 'HOME', value: '/home/dev' },
  { kind: 'env', name: 'UNSET' },
];
const RULE = {
  description: 'd',
  when: [
    { program: 'jot', args: ['purge', '{book}'] },
    { program: 'jot', args: ['purge', '--book={book}'] },
  ],
  steps: [{ kind: 'files', paths: ['~/.jot/{book}', 'exports/{book}.md'], reason: 'r' }],
};
const planOf = (command, rules = [{ id: 'r', origin: 'admin', rule: RULE }]) =>
  plan({ call: { tool: 'shell', input: { command }, cwd: '/srv/app' }, facts }, DEFAULT_POLICY, rules);

test.each([
  ['jot purge work', ['work'], true],
  ['jot purge --book=work', ['work'], true],
  ["jot purge 'a b; $(c) $&'", ['a b; $(c) $&'], true],
  ['for b in x y; do jot purge $b; done', ['x', 'y'], true],
  ['jot purge work --all', ['work'], false],
  ['jot purge work; jot sync', ['work'], false],
  ['jot purge work; $UNSET', ['work'], false],
  ['jot purge --all', [], false],
  ['jot purge "$UNSET"', [], false],
  ['ssh host jot purge work', [], false],
])('%s', (command, books, explained) => {
  const made = planOf(command);
  const ruled = made.steps.filter(({ rule }) => rule);
  expect(ruled.map(({ target }) => target.paths.map(({ path }) => path))).toEqual(
    books.map((book) => [`/home/dev/.jot/${book}`, `/srv/app/exports/${book}.md`]),
  );
  expect(made.explained ?? false).toBe(explained);
  // A rule only adds: all else is as it would be without it.
  const { steps, gaps, verdict } = planOf(command, []);
  expect([made.steps.filter(({ rule }) => !rule), made.gaps, made.verdict]).toEqual([steps, gaps, verdict]);
});

const reading = (command, restore?) => ({ steps: [{ kind: 'command', command, restore, reason: 'r' }] });

test.each([
  [{}, undefined],
  [reading(['curl', '-H', 'Authorization: Bearer {book}', '{book}/a'], ['curl', '-T', '-', '{book}/a']), undefined],
  [{ when: [{ program: 'jot', args: ['--token', '{book}'] }] }, undefined],
  [{ when: [{ program: 'jot', args: ['purge'] }] }, 'the steps use {book}, which when.0 does not take'],
  [{ when: [{ program: 'jot', args: ['{shelf}/{book}'] }] }, 'when.0 has two {names} in one word'],
  [reading(['jot', 'export', '{book}']), 'steps.0 cannot be run: it is not provably read-only'],
  [
    reading(['cat', '/a'], ['sh', '-c', 'jot import {book}']),
    'steps.0 cannot be run: its restore command would run a {name} as code',
  ],
])('the fault of %j', (changes, fault) => expect(faultOf({ ...RULE, ...changes })).toBe(fault));

const saving = (...paths) => ({ steps: [{ kind: 'files', paths, reason: 'r' }] });

test.each([
  [{ when: [{ program: 'jot purge', args: ['{book}'] }] }, 'when.0.program must be a name alone'],
  [{ when: [{ program: '/usr/bin/jot', args: ['purge', '{book}'] }] }, 'when.0.program must be a name alone'],
  [{ when: [{ program: 'jot', args: ['purge', '{book-name}'] }] }, '"{book-name}" would be taken literally'],
  [saving('~/.jot/{book}/*.md'), 'would take "~/.jot/{book}/*.md" literally'],
  [saving('${HOME}/a', '$JOT_DIR/{book}'), 'would take "$JOT_DIR/{book}" literally'],
  [saving('~/.jot/{Book}'), 'the steps use {Book}'],
])('%j is refused, since it would silently save nothing', (changes, fault) =>
  expect(faultOf({ ...RULE, ...changes })).toContain(fault),
);

test('a pattern of the wrong shape is refused by its field', () => {
  const rule = { ...RULE, when: [{ program: 'jot', args: 'purge {book}' }] };
  expect(() => parse(RuleData, rule, 'The rule')).toThrow('when.0.args: Invalid input: expected array');
});

describe('a step like a known command', () => {
  const ruleLike = (...command) => ({ ...RULE, steps: [{ kind: 'like', command, reason: 'r' }] });
  const rows = ruleLike('psql', 'notes', '-c', "DELETE FROM books WHERE name = '{book}'");
  const ruled = (command, rule = rows) => {
    const made = planOf(command, [{ id: 'r', origin: 'admin', rule }]);
    return { ...made, steps: made.steps.filter((step) => step.rule) };
  };

  test.each([
    ['jot purge work', [{ does: 'delete', table: ['books'], filter: { where: "(name = 'work')" } }]],
    ["jot purge 'a (b) c'", [{ does: 'delete', filter: { where: "(name = 'a (b) c')" } }]],
    [`jot purge "x' AND 'a' = 'b"`, [{ does: 'anything' }]],
  ])('takes a value as text, or else allows for any: %s', (command, effects) => {
    expect(ruled(command).steps).toMatchObject([{ kind: 'sql', target: { effects } }]);
  });

  test("goes through the call's door, and follows the variables that it sets", () => {
    const [beyond] = ruled('ssh -p 22 db jot purge work').steps;
    expect(beyond).toMatchObject({ kind: 'sql', door: [{ via: 'ssh', host: 'db' }] });
    expect(ruled('PGHOST=other jot purge work').steps[0].target.connection.settings).toEqual({ host: 'other' });
  });

  test.each([
    ['git', 'branch', '-D', '{book}'],
    ['git', 'push', '--force', 'origin', '{book}'],
    ['kubectl', 'delete', 'pod', '{book}'],
    ['docker', 'volume', 'rm', '{book}'],
    ['redis-cli', 'del', '{book}'],
    ['curl', 'imap://localhost/{book}', '-X', 'EXPUNGE'],
  ])('stays marked as from a rule, and so is checked, when its kind joins steps: %s %s', (...command) => {
    const rules = [{ id: 'r', origin: 'learned', rule: ruleLike(...command) }];
    const call = { tool: 'shell', input: { command: 'jot purge a; jot purge b' }, cwd: '/srv/app' };
    const unset = [
      'KUBECONFIG',
      'DOCKER_HOST',
      'DOCKER_CONTEXT',
      'DOCKER_TLS',
      'DOCKER_TLS_VERIFY',
      'DOCKER_CERT_PATH',
    ];
    const all = [...facts, ...unset.map((name) => ({ kind: 'env', name, value: null }))];
    const typed = plan({ call, facts: all }, DEFAULT_POLICY, rules).steps.filter(({ kind }) => kind !== 'files');
    expect(new Set(typed.map(({ rule, precaution }) => `${rule} ${precaution}`))).toEqual(new Set(['r true']));
  });

  test('that names nothing for a call stops it, and one that never could is refused', () => {
    const { gaps, explained } = ruled('jot purge work', ruleLike('curl', '-X', 'DELETE', '${API}/{book}'));
    expect({ gaps, explained }).toMatchObject({
      gaps: [{ code: 'unresolved', blocking: true }, {}],
      explained: undefined,
    });
    expect(faultOf(ruleLike('jot', 'purge', '{book}'))).toContain('no built-in rule');
    expect(faultOf(ruleLike('curl', 'https://example.com/{book}'))).toContain('no typed step');
    const typed = (of, target) => faultOf({ ...RULE, steps: [{ kind: 'typed', of, target, reason: 'r' }] });
    expect(typed('s3', { connection: {}, bucket: '{book}' })).toBeUndefined();
    expect(typed('s3', { connection: {} })).toContain('bucket');
    expect(typed('redis', { connection: { client: 'redis-cli', password: 'abc' } })).toContain('secret');
  });
});
