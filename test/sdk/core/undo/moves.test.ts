import { describe, expect, it, onTestFinished } from 'vitest';
import { Engine } from '../../../../sdk/core/protect/engine.ts';
import { runCommand } from '../../../../sdk/core/protect/run.ts';
import { Move } from '../../../../sdk/core/undo/move.ts';
import { needs } from '../../../support/programs.ts';
import { seeded } from '../../../support/random.ts';
import { runHere } from '../../../support/served.ts';
import { world } from '../../../support/world.ts';

function project() {
  const here = world();
  here.sh('git init -q; mkdir src ../notes ../far; echo a >src/a; echo b >b; echo n >../notes/n');
  const outside = (command: string) => here.sh(`cd ~/work; ${command}`);
  const at = (folder: string) => here.newGuard({ cwd: `${here.home}/work/${folder}` });
  return { here, outside, at };
}

describe("a project's folder that was moved", () => {
  it.each(['a-shop', 'far/shop'])('is undone at its new place %s, with what lies outside it', async (place) => {
    const { here, outside, at } = project();
    await here.call('rm -r src ../notes/n; echo new >new');
    await here.call(`"$(command -v node)" -e "eval(atob('${btoa("fs.rmSync('b')")}'))"`);
    await here.forgetLocalCopies();
    outside(`mv app ${place}`);
    const report = await at(place).undo({ session: 'session' });
    expect(report.ok).toBe(true);
    expect(outside(`cat ${place}/src/a ${place}/b notes/n; ls ${place}; [ ! -e app ]`)).toBe('a\nb\nn\nb\nsrc\n');
  });

  it.runIf(needs('sqlite3', 'apt-get install sqlite3'))('gets its branches and rows back', async () => {
    const { here, outside, at } = project();
    here.sh('git commit -q --allow-empty -m one; git branch old');
    here.sh(`sqlite3 dev.db 'create table t (a); insert into t values (1)'`);
    await here.call('git branch -D old');
    await here.call(`sqlite3 dev.db 'delete from t'`);
    outside(`mv app shop; ln -s shop app`);
    expect((await at('shop').undo({ session: 'session' })).ok).toBe(true);
    expect(outside(`git -C shop branch --list old; sqlite3 shop/dev.db 'select a from t'`)).toBe('  old\n1\n');
  });

  it('is not taken for a copy, or for a new project at its old path', async () => {
    const { here, outside, at } = project();
    await here.call('rm b');
    outside(`cp -a app copy; mv app far/shop; git init -q app`);
    for (const other of ['copy', 'app']) await expect(at(other).undo()).rejects.toThrow('nothing to undo');
    await expect(at('app').undo({ session: 'session' })).rejects.toThrow('another folder that was at this path');
    await at('far/shop').undo({ dryRun: true });
    await at('app').undo({ session: 'session' });
    expect(outside(`ls copy/b far/shop/b app/b 2>/dev/null || true`)).toBe('far/shop/b\n');
  });

  it('stays protected in a session that began at the old path', async () => {
    const { here, outside, at } = project();
    const command = `"$(command -v node)" -e "eval(atob('${btoa("fs.rmSync('b')")}'))"`;
    const engine = new Engine();
    onTestFinished(() => engine.close());
    outside('mv app shop');
    const caller = { env: here.env, root: here.cwd, cwd: `${here.home}/work/shop` };
    await runCommand(engine, caller, command, {});
    await at('shop').undo();
    expect(outside('cat shop/b')).toBe('b\n');
  });

  it('has a path purged from the backups that were made before the move', async () => {
    const { here, outside } = project();
    const { id } = await here.call('rm b');
    outside('mv app shop');
    const purge = await runHere(here, ['purge', '--path', `${here.home}/work/shop/b`, '--yes', '--json']);
    expect(purge.json().purged).toEqual([id]);
  });

  it('follows several moves, from anywhere once a call was made there', async () => {
    const { here, outside, at } = project();
    const { id } = await here.call('rm b');
    outside(`mv app far/one`);
    await at('far/one').run('rm src/a');
    outside('mv far/one far/two');
    await at('notes').undo({ id });
    expect(outside('cat far/two/b')).toBe('b\n');
  });

  it.each(['mv ~/work/app ~/work/shop', 'rm -rf ~/work/app', 'cd ~/work && mv app old && git init -q app'])(
    'keeps its history at the old path when a call did it: %s',
    async (command) => {
      const { here, outside, at } = project();
      await here.call('rm b');
      const { id } = await here.call(command);
      expect((await at('notes').undo({ id })).ok).toBe(true);
      await at('app').undo();
      expect(outside(`cat app/src/a app/b`)).toBe('a\nb\n');
    },
  );
});

it('reads a moved tree in the order of its new keys, from any key', async () => {
  const { pick, below } = seeded(5);
  const path = () => Array.from({ length: 1 + below(3) }, () => `/${pick(['a', 'a.x', 'a0', 'b', 'c'])}`).join('');
  for (let round = 0; round < 200; round++) {
    const [keys, move, start] = [
      [...new Set(Array.from({ length: 30 }, path))].sort(),
      new Move('/a', pick(['/b', '/c/a', '/a.x'])),
      path(),
    ];
    async function* read(from: string) {
      for (const key of keys) if (key >= from) yield { key, meta: {} };
    }
    const found: string[] = [];
    for await (const { key } of move.tree(read, start)) found.push(key);
    const wanted = keys.filter((key) => move.back.of(key) === key).map((key) => move.of(key));
    expect(found).toEqual(wanted.filter((key) => key >= start).sort());
  }
});
