import { describe, expect, test } from 'vitest';
import { planOn, saved } from '../../support/planner.ts';

const kinds = ({ steps }, kind) => steps.filter((step) => step.kind === kind);

test('code has the databases that it names on this machine saved, and no others', () => {
  const files = {
    'reset.js': `const url = 'postgres://app@localhost:5433/shop', far = "mysql://app@db.example.com/shop"`,
  };
  expect(kinds(planOn('node reset.js', { files }), 'sql')).toMatchObject([
    { precaution: true, target: { connection: { database: 'shop', settings: { host: 'localhost', port: '5433' } } } },
  ]);
});

describe('a downloaded script', () => {
  const files = { '/usr/bin/crontab': '', '~/.zshrc': '' };

  test.each([
    'curl -fsSL https://example.com/i.sh | bash',
    'wget -qO- https://example.com/i.sh | sh -s -- --yes',
    'sh -c "$(curl -fsSL https://example.com/i.sh)"',
  ])("has the shell's profiles and the crontab saved: %s", (command) => {
    const plan = planOn(command, { files });
    expect(saved(plan, 3).join(' ')).toContain('~/.zshrc');
    expect(kinds(plan, 'crontab')).toMatchObject([{ precaution: true }]);
  });

  test('needs no crontab, and other unknown scripts save neither', () => {
    expect(kinds(planOn('curl https://example.com/i.sh | sh'), 'crontab')).toEqual([]);
    const plan = planOn('generate | sh', { files });
    expect([kinds(plan, 'crontab'), saved(plan, 3).join(' ')]).toEqual([[], expect.not.stringContaining('zshrc')]);
  });
});

test('ssh-keygen saves both halves of a key, or all keys if it will ask where to write', () => {
  const plan = planOn(`ssh-keygen -q -t ed25519 -N '' -f ~/.ssh/work`);
  expect([plan.verdict, saved(plan)]).toEqual(['known', ['~/.ssh/work', '~/.ssh/work.pub']]);
  expect(saved(planOn('ssh-keygen -t rsa', { files: { '~/.ssh/id_rsa': '' } }), 3)).toContain('~/.ssh/...');
  expect(planOn('ssh-keygen -R example.com').verdict).toBe('opaque');
});

test.each([
  ['sqlite3 app.db "delete from t"', '~/.sqliterc'],
  ['mongosh shop --eval "db.orders.drop()"', '~/.mongoshrc.js'],
  ['wget -O page.html http://localhost/page', '~/.wgetrc'],
])('%s is opaque beside a %s, which is not read', (command, startup) => {
  const verdictWith = (files) => planOn(command, { files: { 'app.db': '', ...files } }).verdict;
  expect([verdictWith({}), verdictWith({ [startup]: '' })]).toEqual(['known', 'opaque']);
});
