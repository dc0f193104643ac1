import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { needs } from '../../../support/programs.ts';
import { runHere } from '../../../support/served.ts';
import { type World, world } from '../../../support/world.ts';

const statuses = ({ items }) => Object.fromEntries(items.map(({ label, status }) => [label, status]));
const query = (here: World, sql: string) => here.sh(`sqlite3 -cmd '.timeout 5000' dev.db "${sql}" | xargs`).trim();

function shop(setup = '') {
  const here = world();
  query(here, `${setup} create table orders (id integer primary key, item, note); create table users (name)`);
  query(here, `insert into orders values (1, 'pen', ''), (2, 'ink', ''); insert into users values ('ann')`);
  return here;
}

/** A call whose statements no rule can see. */
function script(here: World, sql: string) {
  fs.writeFileSync(`${here.root}/job`, sql);
  const code = `child_process.execSync('sqlite3 dev.db', { input: '.timeout 5000\\n' + fs.readFileSync('${here.root}/job') })`;
  return here.call(`"$(command -v node)" -e "eval(atob('${btoa(code)}'))"`);
}

describe.runIf(needs('sqlite3', 'apt-get install sqlite3'))('a SQLite file that a script changed', () => {
  it('is merged with later rows, columns and tables, and the merge can be undone', async () => {
    const here = shop();
    await script(here, `delete from orders where id = 1; update orders set item = 'x'; drop table users;`);
    query(here, `insert into orders values (3, 'mine', ''); update orders set note = 'kept'; create table later (a)`);
    await here.forgetLocalCopies();
    const report = await here.guard.undo();
    expect([report.ok, statuses(report)['dev.db/orders/1']]).toEqual([true, 'merged']);
    expect(query(here, 'select * from orders; select * from users; select count(*) from later')).toBe(
      '1|pen| 2|ink|kept 3|mine|kept ann 0',
    );
    await here.guard.undo({ id: report.undo });
    expect(query(here, 'select * from orders')).toBe('2|x|kept 3|mine|kept');
  });

  it('has a conflict only in the row that both changed', async () => {
    const here = shop();
    await script(here, `update orders set item = 'x';`);
    query(here, `update orders set item = 'mine' where id = 2`);
    expect(statuses(await here.guard.undo())).toEqual({ 'dev.db/orders/1': 'merged', 'dev.db/orders/2': 'conflict' });
    expect(query(here, 'select item from orders')).toBe('pen mine');
  });

  it('is merged in WAL mode while a server goes on writing', async () => {
    const here = shop('pragma journal_mode = wal;');
    const server = spawn('sqlite3', ['-bail', '-cmd', '.timeout 9000', 'dev.db'], { cwd: here.cwd, env: here.env });
    onTestFinished(() => void server.kill());
    const say = (sql: string) => {
      server.stdin.write(`${sql}; select 1;\n`);
      return once(server.stdout, 'data');
    };
    await say('create table visits (n)');
    await script(here, 'delete from orders;');
    let [visits, busy] = [0, true];
    const visit = () => say(`insert into visits values (${++visits})`);
    await visit();
    const serving = (async () => {
      while (busy) await visit().then(() => new Promise((done) => setTimeout(done, 20)));
    })();
    const report = await here.guard.undo().finally(() => (busy = false));
    await serving;
    expect(report.ok).toBe(true);
    expect(query(here, 'select count(*) from orders; select count(*) from visits')).toBe(`2 ${visits}`);
  });

  it('comes back byte for byte after several calls with no other work, and by rows with some in between', async () => {
    const here = shop();
    const bytes = here.sh('sha256sum dev.db');
    await script(here, 'delete from orders;');
    await script(here, 'delete from users;');
    await here.guard.undo({ session: 'session' });
    expect(here.sh('sha256sum dev.db')).toBe(bytes);

    await script(here, 'delete from orders;');
    query(here, `insert into users values ('mine')`);
    await script(here, `delete from users where name = 'ann';`);
    expect((await here.guard.undo({ session: 'session' })).ok).toBe(true);
    expect(query(here, 'select count(*) from orders; select name from users order by 1')).toBe('2 ann mine');
  });

  it('is shown by rows in a diff', async () => {
    const here = shop();
    const { id = '' } = await script(here, `update orders set item = 'x' where id = 1;`);
    expect((await runHere(here, ['diff', id])).stdout).toMatch(/dev.db\/orders\/1.*-item = 'x'\n\+item = 'pen'/s);
  });

  it('gives back only the table that `only` names', async () => {
    const here = shop();
    await script(here, 'drop table orders; delete from users;');
    expect((await here.guard.undo({ only: ['Orders'] })).ok).toBe(true);
    expect(query(here, 'select count(*) from orders; select count(*) from users')).toBe('2 0');
  });

  it('is left whole if both wrote to a full-text index', async () => {
    const here = shop(`create virtual table words using fts5 (text); insert into words values ('one');`);
    await script(here, `insert into words values ('two');`);
    query(here, `insert into words values ('three')`);
    expect((await here.guard.undo()).items).toMatchObject([
      { status: 'conflict', note: expect.stringContaining('words') },
    ]);
    expect(query(here, `insert into words (words) values ('integrity-check'); select count(*) from words`)).toBe('3');
  });
});
