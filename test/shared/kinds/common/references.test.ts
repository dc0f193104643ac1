import fs from 'node:fs';
import { expect, it } from 'vitest';
import { findPassword, lookUp } from '../../../../sdk/kinds/common/references.ts';
import { passwordWord, referenceWord } from '../../../../shared/kinds/common/reference-commands.ts';
import { planOn } from '../../../support/planner.ts';
import { scratch } from '../../../support/scratch.ts';

const DOTENV = [
  '\ufeffFIRST=one # a comment',
  'export SINGLE = \'a "b" #c\' # d',
  String.raw`DOUBLE="a \"b\" \\ #c" # d`,
  'TWICE=old',
  '  TWICE=p#w  ',
  '# TWICE=never',
  'URL=redis://:p%40%C3%A9@cache/1',
  'touch ran',
].join('\r\n');

it.each([
  [DOTENV, { variable: 'FIRST' }, 'one'],
  [DOTENV, { variable: 'SINGLE' }, 'a "b" #c'],
  [DOTENV, { variable: 'DOUBLE' }, 'a "b" \\ #c'],
  [DOTENV, { variable: 'TWICE' }, 'p#w'],
  ['\ufeff s3cret"\r\n', {}, ' s3cret"'],
  ['\ufeffheader: "X-Key: a.b"\r\nheader: "X-Key: c"', { after: 'header: "X-Key: ' }, 'a.b'],
])('a driver and a plain command find the same secret in a file (%#)', (text, where, secret) => {
  const here = scratch();
  const reference = { file: `${here.cwd}/my secrets`, ...where };
  fs.writeFileSync(reference.file, text);
  expect([lookUp(reference, {}), here.sh(`printf %s ${referenceWord(reference)}`)]).toEqual([secret, secret]);
  expect(fs.readdirSync(here.cwd)).toEqual(['my secrets']);
});

it('both take a password out of a URL', async () => {
  const here = scratch();
  const given = { login: { variable: 'URL', file: `${here.cwd}/.env` } };
  fs.writeFileSync(given.login.file, DOTENV);
  expect(await findPassword(given, { env: {} } as never)).toBe('p@é');
  expect(here.sh(`printf %s ${passwordWord(given)}`)).toBe('p@é');
});

it.each([
  'PGPASSWORD=@ psql -d app -c "truncate t"',
  'mongosh -u me -p @ app --eval "db.c.drop()"',
  'redis-cli -a @ flushdb',
  'curl -u me:@ imaps://mail.example/INBOX -X EXPUNGE',
  'curl -u me:@ -X DELETE https://api.example/items/1',
  'VAULT_TOKEN=@ vault kv delete secret/a',
  'AWS_SECRET_ACCESS_KEY=@ aws s3 rm s3://b/k',
])('`%s` refers to a secret in the same way as any other tool', (command) => {
  const secret = 'hunter2-x9';
  const ways = [
    ['', '"$TOKEN"', { env: { TOKEN: secret } }, { variable: 'TOKEN' }],
    ['. /s/.env; ', '"$TOKEN"', { files: { '/s/.env': `TOKEN=${secret}\n` } }, { variable: 'TOKEN', file: '/s/.env' }],
    ['', '"$(cat /s/token)"', { files: { '/s/token': `${secret}\n` } }, { file: '/s/token' }],
  ] as const;
  for (const [first, word, machine, reference] of ways) {
    const steps = JSON.stringify(planOn(first + command.replace('@', () => word), machine).steps);
    expect(steps).toContain(JSON.stringify(reference));
    expect(steps).not.toContain(secret);
  }
});
