import { expect, test } from 'vitest';
import { changesBetween, editPolicy, readPolicyText } from '../../../../sdk/core/retention/policy-edit.ts';
import { DEFAULT_POLICY, Policy } from '../../../../shared/protocol/backups/policy.ts';

test('dotted names set, add and reset settings', () => {
  const before = Policy.parse({ retention: { days: 9, kinds: { git: 3 } } });
  const after = editPolicy(before, [
    ['Retention.Days', 'default'],
    ['retention.kinds.git', 'default'],
    ['retention.projects.example.com/Team/app', '90'],
    ['on-gap', 'DENY'],
    ['privacy.neverCapture.paths', '["*.pem"]'],
  ]);
  expect(changesBetween(before, after)).toEqual([
    { name: 'onGap', from: 'ask', to: 'deny' },
    { name: 'retention.days', from: 9, to: 30 },
    { name: 'retention.kinds.git', from: 3 },
    { name: 'privacy.neverCapture.paths', from: [], to: ['*.pem'] },
    { name: 'retention.projects.example.com/Team/app', to: 90 },
  ]);
});

test.each([
  ['retention.dayz', '3', /no setting retention\.dayz.*retention\.days/],
  ['retention.days.more', '3', /no setting/],
  ['__proto__.x', '3', /no setting/],
  ['retention.days', '0', /retention\.days: /],
  ['retention.days', 'a week', /retention\.days: .*number/],
  ['retention.kinds.my db', '3', /must be a kind of state/],
])('%s %s is refused by name', (name, value, message) => {
  expect(() => editPolicy(DEFAULT_POLICY, [[name, value]])).toThrow(message);
});

test('a file is read as people save it, and a blank one resets nothing', () => {
  const text = '// ours\r\n{"Retention": {"minimum_days": 2, "kinds": {"SQL": 9},}, "pending": []}\r\n';
  expect(readPolicyText(text, 'f')).toEqual(Policy.parse({ retention: { minimumDays: 2, kinds: { sql: 9 } } }));
  for (const blank of ['', ' \n', '// {"onGap": "deny"}', 'null']) {
    expect(() => readPolicyText(blank, 'f')).toThrow('f holds no policy');
  }
});
