import { spawn, spawnSync } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import Database from 'libsql';
import { describe, expect, it, onTestFinished } from 'vitest';
import { world } from '../../../../support/world.ts';

/** Moves money between two rows and logs each move, so that any torn copy breaks a sum. */
const BANK = `
  const db = new (require('libsql'))(process.argv[1]);
  db.exec(\`PRAGMA busy_timeout = 20000; PRAGMA journal_mode = \${process.argv[2]}; PRAGMA synchronous = OFF; PRAGMA wal_autocheckpoint = 20;
    CREATE TABLE padding AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 2000) SELECT i, randomblob(4000) b FROM n;
    CREATE TABLE total AS SELECT 0 AS moves; CREATE TABLE moves (note)\`);
  console.log('open');
  setInterval(() => db.exec('BEGIN IMMEDIATE; UPDATE total SET moves = moves + 1; UPDATE padding SET b = randomblob(4000) WHERE rowid = 1 + abs(random()) % 2000 AND rowid < 20; INSERT INTO moves VALUES (randomblob(2000)); COMMIT'), 1);`;

const one = (file: string, sql: string) => Object.values(new Database(file).prepare(sql).all()[0] as object)[0];

describe('a SQLite database', () => {
  it.each(['WAL', 'DELETE'])('is captured whole while a program writes to it in %s mode', async (mode) => {
    const here = world();
    const file = `${here.home}/bank.db`;
    const program = spawn(process.execPath, ['-e', BANK, file, mode], { stdio: ['ignore', 'pipe', 'inherit'] });
    onTestFinished(() => void program.kill());
    await once(program.stdout, 'data');

    const call = { tool: 'shell', input: { command: 'rm ~/bank.db' } };
    expect((await here.guard.before(call)).gaps).toEqual([]);
    program.kill('SIGKILL');
    await once(program, 'exit');
    here.sh('rm -f ~/bank.db ~/bank.db-journal');
    await here.guard.after(call);

    expect((await here.guard.undo()).ok).toBe(true);
    expect(one(file, 'PRAGMA integrity_check')).toBe('ok');
    expect(one(file, 'SELECT count(*) FROM moves')).toBe(one(file, 'SELECT moves FROM total'));
  });

  it('keeps what was committed only to its log, and the locks of the program that the guard runs in', async () => {
    const here = world();
    const file = `${here.cwd}/app.db`;
    const own = new Database(file);
    own.exec("PRAGMA journal_mode = WAL; CREATE TABLE notes (text); INSERT INTO notes VALUES ('only in the log')");
    const { id } = await here.guard.before({ tool: 'shell', input: { command: 'rm -r ~/work' } });

    // A program that believes itself the last one to close a database deletes its log.
    spawnSync(process.execPath, [
      '-e',
      "const db = new (require('libsql'))(process.argv[1]); db.exec('SELECT * FROM notes'); db.close()",
      file,
    ]);
    expect(fs.existsSync(`${file}-wal`)).toBe(true);
    own.close();

    here.sh('rm -r ~/work');
    await here.guard.undo({ id });
    expect(fs.readdirSync(here.cwd)).toEqual(['app.db']);
    expect(one(file, 'SELECT text FROM notes')).toBe('only in the log');
  });
});
