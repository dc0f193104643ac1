import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { createInterface } from 'node:readline';
import { describe, expect, it, onTestFinished } from 'vitest';
import type { Change, Driver } from '../../../../../sdk/kinds/driver.ts';
import { Holders } from '../../../../../sdk/kinds/files/disk/holders.ts';
import { files } from '../../../../../sdk/kinds/files/index.ts';
import { byName, descriptorsByLsof } from '../../../../../sdk/system/os/posix/open-files.ts';
import { needs } from '../../../../support/programs.ts';
import { SSHD, sshHost } from '../../../../support/sshd.ts';
import { type World, world } from '../../../../support/world.ts';

const SQLITE = needs('sqlite3', 'apt-get install sqlite3');
const [TAR, BSDTAR] = [needs('tar', 'apt-get install tar'), needs('bsdtar', 'apt-get install libarchive-tools')];
const LSOF = needs('lsof', 'apt-get install lsof');

/** A program that runs until the test ends, and answers each line that it is sent. */
function program(argv: string[], echo: string) {
  const child = spawn('sh', ['-c', 'exec "$@" 2>&1', 'sh', ...argv], { stdio: ['pipe', 'pipe', 'inherit'] });
  onTestFinished(() => void child.kill('SIGKILL'));
  const lines = createInterface(child.stdout)[Symbol.asyncIterator]();
  const ended = once(child, 'exit');
  return {
    async ask(line: string): Promise<string> {
      child.stdin.write(`${line}\n${echo} END\n`);
      const said: string[] = [];
      for (let next = await lines.next(); !next.done && next.value !== 'END'; next = await lines.next())
        said.push(next.value);
      return said.join('\n');
    },
    async stop(signal?: NodeJS.Signals): Promise<void> {
      if (signal) child.kill(signal);
      else child.stdin.end();
      await ended;
    },
  };
}

const shell = () => program(['bash'], 'echo');
const NOTES = "CREATE TABLE notes (text); INSERT INTO notes VALUES ('first');";
const READ = 'PRAGMA integrity_check; SELECT group_concat(text) FROM notes;';

async function server(file: string, sql: string) {
  const made = program([SQLITE as string, '-init', '/dev/null', file], '.print');
  await made.ask(sql);
  return made;
}

/** A call whose effect its text does not show. */
function hidden(here: World, text: string) {
  return here.install({ job: text }).call('job');
}

const statusOf = ({ items }: { items: { key: string; kind: string; status: string }[] }, name: string) =>
  items.find(({ key, kind }) => kind === 'files' && key.endsWith(`/${name}`));

/** A guard whose undo lets somebody else in between its judgement and its write. */
function interrupted(here: World, meanwhile: () => unknown) {
  const apply: typeof files.apply = async function* (changes, ...rest) {
    const all: Change<never>[] = [];
    for await (const change of changes) all.push(change as Change<never>);
    await meanwhile();
    yield* files.apply(
      (async function* () {
        yield* all;
      })(),
      ...rest,
    );
  };
  return here.newGuard({ drivers: [{ ...files, apply } as unknown as Driver] });
}

describe.skipIf(!SQLITE).each(['WAL', 'DELETE', 'PERSIST'])('a database that a server has open in %s mode', (mode) => {
  async function start() {
    const here = world();
    const file = `${here.cwd}/state`;
    return { here, file, app: await server(file, `PRAGMA journal_mode = ${mode}; ${NOTES}`) };
  }

  it('goes back under the server, which keeps its later writes; and forward again', async () => {
    const { here, file, app } = await start();
    const { ino } = fs.statSync(file);
    await hidden(here, `sqlite3 state "DELETE FROM notes; CREATE TABLE big AS SELECT zeroblob(3000000)"`);
    expect(await app.ask('SELECT count(*) FROM big;')).toBe('1');

    const report = await here.guard.undo();
    expect([report.ok, statusOf(report, 'state')?.status]).toEqual([true, 'exact']);
    expect(await app.ask(`${READ} SELECT count(*) FROM sqlite_schema;`)).toBe('ok\nfirst\n1');
    expect(statusOf(await here.guard.undo({ id: report.undo }), 'state')?.status).toBe('exact');
    expect(await app.ask("SELECT count(*) FROM big; INSERT INTO notes VALUES ('later');")).toBe('1');
    await app.stop();
    expect(here.sh(`sqlite3 state '${READ}'`)).toBe('ok\nlater\n');
    expect(fs.statSync(file).ino).toBe(ino);
  });

  it('goes back call by call', async () => {
    const { here, app } = await start();
    for (const text of ['second', 'third']) await hidden(here, `sqlite3 state "INSERT INTO notes VALUES ('${text}')"`);
    for (const left of ['first,second', 'first']) {
      expect(statusOf(await here.guard.undo(), 'state')?.status).toBe('exact');
      expect(await app.ask(READ)).toBe(`ok\n${left}`);
    }
  });

  it('keeps a commit that lands after undo has judged it', async () => {
    const { here, app } = await start();
    await hidden(here, 'sqlite3 state "DELETE FROM notes"');
    const report = await interrupted(here, () => app.ask("INSERT INTO notes VALUES ('just then');")).undo({
      force: true,
    });
    expect(statusOf(report, 'state')?.status).toBe('conflict');
    expect(await app.ask(READ)).toBe('ok\njust then');
  });

  it('comes back by `restore`', async () => {
    const { here, app } = await start();
    await hidden(here, 'sqlite3 state "DELETE FROM notes"');
    await here.guard.close();
    expect(here.unregret(['restore', 'state']).status).toBe(0);
    expect(await app.ask(`INSERT INTO notes VALUES ('later'); ${READ}`)).toBe('ok\nfirst,later');
  });

  it('comes back after `rm`, and names the server that has the removed file', async () => {
    const { here } = await start();
    await here.call('rm state');
    expect(statusOf(await here.guard.undo(), 'state')).toMatchObject({
      status: 'recreated',
      note: expect.stringMatching(/^sqlite3 \(process \d+\) still has the removed file open/),
    });
    expect(here.sh(`sqlite3 state '${READ}'`)).toBe('ok\nfirst\n');
  });

  it.each(['mv data/state data/old', 'mv data old'])('can go back under the server after `%s`', async (command) => {
    const here = world();
    here.sh('mkdir data');
    const app = await server(`${here.cwd}/data/state`, `PRAGMA journal_mode = ${mode}; ${NOTES}`);
    await here.call(command);
    const withoutLog = mode === 'WAL' && command.includes('state');
    expect(statusOf(await here.guard.undo(), 'data/state')?.status).toBe(withoutLog ? 'conflict' : 'exact');
    if (withoutLog) here.sh('mv data/old data/state');
    expect(await app.ask("INSERT INTO notes VALUES ('later');")).toBe('');
    await app.stop();
    expect(here.sh(`find . -name old; sqlite3 data/state '${READ}'`)).toBe('ok\nfirst,later\n');
  });

  it('stays if the call made it', async () => {
    const here = world();
    await hidden(here, `sqlite3 state "${NOTES}"`);
    const app = await server(`${here.cwd}/state`, 'SELECT * FROM notes;');
    expect(statusOf(await here.guard.undo(), 'state')?.status).toBe('kept');
    await app.ask(`PRAGMA journal_mode = ${mode}; INSERT INTO notes VALUES ('later');`);
    await app.stop();
    expect(here.sh(`sqlite3 state '${READ}'`)).toBe('ok\nfirst,later\n');
  });
});

describe.skipIf(!SQLITE)('a database', () => {
  it('that was moved keeps the log with its later commits', async () => {
    const here = world();
    const app = await server(`${here.cwd}/state`, `PRAGMA journal_mode = WAL; ${NOTES}`);
    await here.call('mv state old');
    await app.ask("INSERT INTO notes VALUES ('later');");
    await app.stop('SIGKILL');
    expect(statusOf(await here.guard.undo(), 'state')).toMatchObject({
      status: 'recreated',
      note: expect.stringContaining('is kept as'),
    });
    expect(here.sh(`sqlite3 state '${READ}'; mv state-wal.* old-wal; sqlite3 old '${READ}'`)).toBe(
      'ok\nfirst\nok\nfirst,later\n',
    );
  });

  it('waits for a transaction, and leaves the database to one that does not end', async () => {
    const here = world();
    const app = await server(`${here.cwd}/state`, `PRAGMA journal_mode = WAL; ${NOTES}`);
    await hidden(here, 'sqlite3 state "DELETE FROM notes"');
    await app.ask("BEGIN IMMEDIATE; INSERT INTO notes VALUES ('slow');");
    expect(statusOf(await here.guard.undo(), 'state')).toMatchObject({
      status: 'conflict',
      note: expect.stringContaining('locked'),
    });
    expect(await app.ask(`COMMIT; ${READ}`)).toBe('ok\nslow');
  });

  it.each([
    ['another page size', 'sqlite3 state "PRAGMA page_size = 1024; DELETE FROM notes; VACUUM"', 'exact'],
    ['WAL mode', 'sqlite3 state "PRAGMA journal_mode = WAL; DELETE FROM notes"', 'recreated'],
    [
      'both',
      'sqlite3 state "PRAGMA page_size = 1024; DELETE FROM notes; VACUUM; PRAGMA journal_mode = WAL"',
      'conflict',
    ],
    ['a damaged header', 'printf rubbish | dd of=state conv=notrunc', 'conflict'],
    ['damaged pages', 'printf rubbish | dd of=state conv=notrunc bs=4096 seek=1', 'exact'],
  ])('that was given %s comes back, at the latest once its server has stopped', async (_, change, status) => {
    const here = world();
    here.sh(`sqlite3 state "${NOTES}"`);
    const before = here.tree(here.cwd);
    const { id } = await hidden(here, change);
    const app = await server(`${here.cwd}/state`, 'SELECT * FROM notes;');
    expect(statusOf(await here.guard.undo({ id }), 'state')?.status).toBe(status);
    if (status !== 'conflict') return expect(await app.ask(READ)).toBe('ok\nfirst');
    await app.stop();
    expect(statusOf(await here.guard.undo({ id }), 'state')?.status).toBe('exact');
    expect(here.tree(here.cwd)).toBe(before);
  });

  it.each([
    [
      'journal',
      'PRAGMA cache_size = 5; BEGIN; DELETE FROM notes; CREATE TABLE big AS SELECT zeroblob(900000); UPDATE big SET rowid = 2;',
      'first',
    ],
    ['wal', "PRAGMA journal_mode = WAL; INSERT INTO notes VALUES ('logged');", 'first,logged'],
  ])('whose server crashed comes back whole after its -%s is removed', async (suffix, sql, rows) => {
    const here = world();
    await (await server(`${here.cwd}/state`, `${NOTES} ${sql}`)).stop('SIGKILL');
    await here.call(`rm state-${suffix}`);
    expect(statusOf(await here.guard.undo(), 'state')?.status).toBe('exact');
    expect(here.sh(`ls; sqlite3 state '${READ} SELECT count(*) FROM sqlite_schema'`)).toBe(`state\nok\n${rows}\n1\n`);
  });
});

describe('a file that a program has open', () => {
  it.each([': >app.log', 'mv app.log app.log.1'])(
    'still gets what the program appends, after `%s`',
    async (command) => {
      const [here, app] = [world(), shell()];
      await app.ask(`exec 3>>${here.cwd}/app.log; echo first >&3`);
      await here.call(command);
      expect((await here.guard.undo()).items.filter(({ status }) => status !== 'exact')).toEqual([]);
      await app.ask('echo later >&3');
      expect(here.sh('cat app.log')).toBe('first\nlater\n');
    },
  );

  it('is replaced if the program only reads it', async () => {
    const [here, app] = [world(), shell()];
    here.sh('echo first >notes');
    await here.call('echo second >notes');
    await app.ask(`exec 3<${here.cwd}/notes`);
    expect((await here.guard.undo()).items).toMatchObject([{ status: 'exact' }]);
    expect([await app.ask('cat <&3'), here.sh('cat notes')]).toEqual(['second', 'first\n']);
  });

  it.each([
    ['echo second >store', '<>', 'conflict'],
    ['echo second >new', '>>', 'kept'],
  ])('is left after `%s`, until the program that opened it with %s stops', async (command, redirection, status) => {
    const [here, app] = [world(), shell()];
    here.sh('echo first >store');
    const before = here.tree();
    const { id } = await here.call(command);
    await app.ask(`exec 3${redirection}${here.cwd}/${command.split('>')[1]}`);
    expect((await here.guard.undo({ id })).items).toMatchObject([
      { status, note: expect.stringMatching(/^bash \(process/) },
    ]);
    await app.stop();
    await here.guard.undo({ id });
    expect(here.tree()).toBe(before);
  });

  it.skipIf(!LSOF)('is found by lsof as by /proc', async () => {
    const [here, app] = [world(), shell()];
    await app.ask(`cd ${here.cwd}; exec 3>>log 4<>'a store' 5<log 6>gone; rm gone`);
    const found = (holders: Holders) =>
      [
        ...['log', 'a store'].flatMap((name) => holders.of(`${here.cwd}/${name}`)),
        holders.writerOfFormer(`${here.cwd}/gone`),
      ].map((holder) => `${holder?.program} ${holder?.access}`);
    expect(found(new Holders()).map((line) => line.split(' ').at(-1))).toEqual(['append', 'read', 'update', 'append']);
    expect(found(new Holders(byName(descriptorsByLsof)))).toEqual(found(new Holders()));
  });
});

describe('work that lands after undo has judged an item', () => {
  it.each([
    ['echo second >a', 'echo mine >a', 'a'],
    ['rm a', 'echo mine >a', 'a'],
    ['echo new >b', 'echo mine >b', 'b'],
    ['echo new >b', 'rm b; mkdir b; echo mine >b/c', 'b/c'],
    ['rm -r folder; echo file >folder', 'echo mine >folder', 'folder'],
    ['rm -r folder', 'echo mine >folder', 'folder'],
    ['rm a; ln -s folder a', 'rm a; echo mine >a', 'a'],
  ])('stays: `%s`, then `%s`', async (command, work, path) => {
    const here = world();
    here.sh('echo first >a; mkdir folder; echo x >folder/x');
    await here.call(command);
    expect((await interrupted(here, () => here.sh(work)).undo()).ok).toBe(false);
    expect(here.sh(`cat ${path}`)).toBe('mine\n');
  });
});

describe.skipIf(!SSHD || !SQLITE)('behind ssh', () => {
  it.each(['WAL', 'DELETE'])('a database in %s mode is left while a server has it open', async (mode) => {
    const [here, host] = [world(), await sshHost({ privileged: true })];
    host.sh(
      `sqlite3 state "PRAGMA journal_mode = ${mode}; ${NOTES}"; cp state other; sqlite3 other 'DELETE FROM notes'`,
    );
    const { id } = await here.call(host.ssh('cp other state'));
    const app = await server(`${host.home}/state`, READ);
    expect(statusOf(await here.guard.undo({ id }), 'state')?.status).toBe('conflict');
    await app.stop();
    expect(statusOf(await here.guard.undo({ id }), 'state')?.status).toBe('exact');
    expect(host.sh(`sqlite3 state '${READ}'`)).toBe('ok\nfirst\n');
  });

  it("a database is left if another user's server has it locked, or has left later commits in its log", async () => {
    const [here, host] = [world(), await sshHost()];
    host.sh(`sqlite3 state "PRAGMA journal_mode = WAL; ${NOTES}"; cp state other; sqlite3 other 'DELETE FROM notes'`);
    const { id } = await here.call(host.ssh('cp other state'));
    const app = await server(`${host.home}/state`, READ);
    expect(statusOf(await here.guard.undo({ id }), 'state')?.status).toBe('conflict');
    await app.ask("INSERT INTO notes VALUES ('later');");
    await app.stop('SIGKILL');
    expect(statusOf(await here.guard.undo({ id }), 'state')).toMatchObject({
      status: 'conflict',
      note: 'state-wal is later work',
    });
    expect(here.sh(`sqlite3 ${host.home}/state '${READ}'`)).toBe('ok\nlater\n');
  });

  it('a log is written in place, and a file that changes during the undo stays', async () => {
    const [here, host, app] = [world(), await sshHost({ privileged: true }), shell()];
    await app.ask(`cd ${host.home}; exec 3>>app.log; echo first >&3; echo first >a`);
    await here.call(host.ssh(': >app.log; echo second >a'));
    const report = await interrupted(here, () => host.sh('echo theirs >a')).undo();
    expect(report.items.map(({ status }) => status)).toEqual(['conflict', 'exact']);
    expect(await app.ask('echo later >&3; cat a app.log')).toBe('theirs\nfirst\nlater');
  });

  it.skipIf(!BSDTAR).each([
    ['a file', BSDTAR, 'state'],
    ['a database with a log', TAR, 'state state-wal'],
  ])('%s that changes while it is sent is a gap', async (_, tar, names) => {
    const here = world();
    here.install({ busy: `${tar} "$@"; case $1 in -cf) echo more >>"$HOME/state" ;; esac` });
    const host = await sshHost({ privileged: true, programs: { tar: `${here.root}/programs/busy` } });
    host.sh(`echo first | tee ${names}`);
    const { gaps } = await here.call(host.ssh('rm state'));
    expect(gaps).toMatchObject([{ code: 'unstable', message: `${host.home}/state changed as we read it` }]);
  });

  it('a removed hard link is made again beside a name that stays, or is reported', async () => {
    const [here, host] = [world(), await sshHost()];
    host.sh('echo old >a; ln a b; ln a c');
    const before = here.tree(host.home);
    await here.call(host.ssh('echo new >b; rm a'));
    expect((await here.guard.undo()).items.map(({ status }) => status)).toEqual(['exact', 'exact']);
    expect(here.tree(host.home)).toBe(before);
    await here.call(host.ssh('rm a'));
    expect((await here.guard.undo()).items).toMatchObject([{ status: 'recreated' }]);
  });
});
