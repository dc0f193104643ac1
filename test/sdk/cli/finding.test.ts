import { describe, expect, it } from 'vitest';
import { namesLine } from '../../../sdk/core/history/changed.ts';
import { shortSessions } from '../../../sdk/core/history/session-id.ts';
import { needs } from '../../support/programs.ts';
import { runHere } from '../../support/served.ts';
import { world } from '../../support/world.ts';

const [ONE, TWO] = ['3f2a9c1e-0000-4000-8000-000000000001', '3f2b7777-0000-4000-8000-000000000002'];

describe('list', () => {
  it('groups calls under their prompts, names their changes, and finds them by session, time and text', async () => {
    const here = world();
    const titles = async (...flags: string[]) =>
      (await runHere(here, ['list', '--json', ...flags])).json().map(({ title }) => title);
    here.sh('git init -q; mkdir notes; touch a b c notes/{1,2,3,4,5,.plan}');
    await here.guard.prompted('Tidy up (a.*).', ONE);
    await here.call('rm a', { session: ONE });
    await here.guard.prompted('Something else.', TWO);
    const { id = '' } = await here.call('rm b', { session: TWO });
    await here.call('rm -r notes c', { session: ONE });
    expect((await runHere(here, ['undo', '--session', '3F2B', '--yes'])).status).toBe(0);

    const lines = (await runHere(here, ['list'])).stdout.split('\n').slice(3);
    expect(lines.map((line) => line.replace(/^\w{16} .* full +| {2}\(turn \w+\)|\[not uploaded\] /g, ''))).toEqual([
      ...['', '> Tidy up (a.*).', '3f2a9c1e  rm -r notes c', '    c, notes/ (6 files)', '3f2a9c1e  rm a', '    a'],
      ...['', '> Something else.', '3f2b7777  [undone] rm b', '    b', ''],
    ]);
    expect(await titles('--session', '3f2a')).toEqual(['rm -r notes c', 'rm a']);
    expect(await titles('--session', '3f2a', '--since', id)).toEqual(['rm -r notes c']);
    expect([await titles('--since', 'now'), (await titles('--since', '5m')).length]).toEqual([[], 4]);
    expect(await titles('--grep', '(A.*)')).toEqual(['rm -r notes c', 'rm a']);
    expect([await titles('--grep', '.plan'), await titles('--grep', 'app')]).toEqual([['rm -r notes c'], []]);
    for (const command of ['list', 'undo', 'rewind', 'diff'])
      expect((await runHere(here, [command, '--session', '3f2'])).stderr).toMatch(/could be 3f2.* or 3f2/);
  });

  it('shortens ids only as far as they still differ', () => {
    const ids = ['0199aaaa-1111-7000', '0199aaaa-1222-7000', 'nightly-build'];
    expect([...shortSessions(ids).values()]).toEqual(['0199aaaa-11', '0199aaaa-12', 'nightly-build']);
  });

  it('counts what does not fit in a line', () => {
    const files = ['a', 'b', 'c', 'd', 'e', 'f/1', 'f/2'].map((name) => `/app/${name}`);
    const changed = files.map((key) => ({ key, label: key, noun: 'file' }));
    expect(namesLine(changed, '/app')).toBe('a, b, c, d, and 3 more');
  });
});

it.runIf(needs('sqlite3', 'apt-get install sqlite3'))('log and restore take a table by its plain name', async () => {
  const here = world();
  const sql = (text: string) => `sqlite3 dev.db "${text}"`;
  const orders = () => here.sh(`${sql('select * from orders')} | xargs`).trim();
  here.sh(
    `git init -q; ${sql("create table orders (id integer primary key, item); create table users (a); insert into orders values (1, 'pen'), (2, 'ink'); insert into users values (1)")}`,
  );
  const { id = '' } = await here.call(sql("update orders set item = 'x' where id = 2"));
  const hidden = btoa(`child_process.execSync(\`${sql('delete from orders where id = 1; delete from users')}\`)`);
  await here.call(`"$(command -v node)" -e "eval(atob('${hidden}'))"`);
  await here.call(sql("insert into orders values (3, 'new')"));

  expect((await runHere(here, ['log', 'orders', '--json'])).json()).toMatchObject(
    ['created', 'removed', 'modified'].map((event) => ({ event, summary: '1 row in orders' })),
  );
  expect([(await runHere(here, ['restore', 'orders'])).status, orders()]).toEqual([0, '1|pen 2|x 3|new']);
  await runHere(here, ['restore', 'dev.db/orders', '--at', id]);
  expect([orders(), here.sh(sql('select count(*) from users'))]).toEqual(['1|pen 2|ink 3|new', '0\n']);
  expect((await runHere(here, ['restore', 'order'])).stderr).toContain('No backup holds');
});
