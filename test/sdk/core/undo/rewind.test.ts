import { describe, expect, it } from 'vitest';
import type { UndoReport } from '../../../../sdk/index.ts';
import { needs } from '../../../support/programs.ts';
import { type World, world } from '../../../support/world.ts';

const SQLITE = needs('sqlite3', 'apt-get install sqlite3');

/** A prompt and its calls. Resolves to the id of the first call's backup. */
async function turn(here: World, prompt: string, ...commands: string[]): Promise<string> {
  await here.guard.prompted(prompt, 'session');
  const ids: (string | undefined)[] = [];
  for (const command of commands) ids.push((await here.call(command)).id);
  return ids[0] as string;
}

const endings = ({ items }: UndoReport) => items.map(({ label, status }) => `${label.split('/').at(-1)} ${status}`);
const lines = (here: World, file = 'a') => here.sh(`paste -s -d ' ' ${file}`).trim();

describe('rewind', () => {
  it("is never redone from another project's folder", async () => {
    const here = world();
    here.sh('echo 0 >a; mkdir ~/other');
    await turn(here, 'One.', 'rm a');
    await here.guard.rewind();
    await expect(here.newGuard({ cwd: `${here.home}/other` }).redo()).rejects.toThrow('nothing to redo');
    expect(lines(here)).toBe('0');
  });

  it.skipIf(!SQLITE)('reports a row whose older change merges and whose newer one conflicts', async () => {
    const here = world();
    const sql = (text: string) => `sqlite3 ~/shop.db '${text}'`;
    here.sh(sql('create table t (id integer primary key, a, b, c); insert into t values (1, 0, 0, 0)'));
    const to = await turn(
      here,
      'One.',
      ...['update t set a = 1', 'create table u (id)', 'update t set b = 1, c = 1'].map(sql),
    );
    here.sh(sql('update t set b = 9'));
    expect(await here.guard.rewind(to)).toMatchObject({ ok: false });
    expect(here.sh(sql('select b from t'))).toBe('9\n');
  });

  it('goes back one turn at a time, past those that changed nothing, and redo comes forward again', async () => {
    const here = world();
    here.sh('echo 0 >a');
    const trees = [here.tree()];
    await turn(here, 'One.', 'echo 1 >a', 'mkdir d; echo 1 >d/b');
    trees.push(here.tree());
    await turn(here, 'Two.', 'echo 2 >a', 'rm -r d', 'echo 3 >a', 'chmod 600 a');
    trees.push(here.tree());
    await turn(here, 'Try something.', 'echo x >tmp', 'rm tmp');
    await turn(here, 'Only look.', 'ls');
    await here.forgetLocalCopies();

    const report = await here.guard.rewind();
    expect([report.turns?.map(({ title }) => title), endings(report).sort()]).toEqual([
      ['Two.'],
      ['a exact', 'b exact', 'd exact'],
    ]);
    expect(here.tree()).toBe(trees[1]);
    await here.guard.rewind();
    expect(here.tree()).toBe(trees[0]);
    await expect(here.guard.rewind()).rejects.toThrow('no turn to rewind');
    for (const tree of trees.slice(1)) {
      await here.guard.redo();
      expect(here.tree()).toBe(tree);
    }
    await expect(here.guard.redo()).rejects.toThrow('nothing to redo');
  });

  it("keeps the person's edits between two calls and after them, in the same file", async () => {
    const here = world();
    here.sh('seq 12 >a');
    const to = await turn(here, 'One.', 'sed -i s/^1$/one/ a');
    here.sh('sed -i s/^4$/mine/ a');
    await turn(here, 'Two.', 'sed -i s/^7$/seven/ a', 'sed -i s/^one$/uno/ a');
    here.sh('sed -i s/^12$/too/ a');
    const report = await here.guard.rewind(to);
    expect([endings(report), lines(here)]).toEqual([['a merged'], '1 2 3 mine 5 6 7 8 9 10 11 too']);
    await here.guard.redo();
    expect(lines(here)).toBe('uno 2 3 mine 5 6 seven 8 9 10 11 too');
  });

  it("stops at the person's version where that overlaps an earlier call's, until it is forced", async () => {
    const here = world();
    here.sh('echo 0 >a; echo 0 >b');
    await turn(here, 'Go.', 'echo 1 >b', 'echo 1 >a; echo 2 >b');
    here.sh('echo mine >a');
    await here.call('rm a');
    const report = await here.guard.rewind();
    expect([report.ok, endings(report), here.sh('cat a b')]).toEqual([false, ['a conflict', 'b exact'], 'mine\n0\n']);
    expect((await here.guard.rewind({ force: true })).ok).toBe(true);
    expect(here.sh('cat a b')).toBe('0\n0\n');
  });

  it('goes on past an edit that only a background call casts doubt on, but never by force', async () => {
    const here = world();
    here.sh('echo 0 >mine');
    await turn(here, 'One.', 'echo 1 >a');
    await turn(here, 'Two.', './server &', 'echo 1 >b');
    here.sh('echo edited >mine');
    expect(endings(await here.guard.rewind()).sort()).toEqual(['b exact', 'mine conflict']);
    expect(endings(await here.guard.rewind({ force: true, dryRun: true }))).toEqual(['mine ready']);
    const report = await here.guard.rewind();
    expect([report.passedOver?.[0]?.title, here.sh('cat *')]).toEqual(['Two.', 'edited\n']);
  });

  it('leaves a file alone that the calls changed and changed back, whatever the person did to it since', async () => {
    const here = world();
    here.sh('echo 0 >a');
    await turn(here, 'Go.', 'echo 1 >a', 'echo 0 >a', 'echo 1 >b', 'echo 1 >c', 'rm c');
    here.sh('echo mine >a; echo mine >c');
    expect([endings(await here.guard.rewind()), here.sh('cat *')]).toEqual([['b exact'], 'mine\nmine\n']);
  });

  it("takes only the newest turn's session by default, and every session here with a moment", async () => {
    const here = world();
    here.sh('git init -q; git init -q ~/other');
    const to = await turn(here, 'Mine.', 'echo 1 >a');
    await here.call('echo 1 >b', { session: 'second' });
    await here.newGuard({ cwd: `${here.home}/other` }).run('echo 1 >elsewhere');
    await here.call('echo 1 >c');
    expect(endings(await here.guard.rewind({ dryRun: true }))).toEqual(['a ready', 'c ready']);
    expect(endings(await here.guard.rewind({ to, session: 'second', dryRun: true }))).toEqual(['b ready']);
    expect(endings(await here.guard.rewind('1h'))).toEqual(['a exact', 'b exact', 'c exact']);
  });

  it('returns to a checkpoint, also from before it, but keeps an undo of an older call for a turn', async () => {
    const here = world();
    const first = await turn(here, 'One.', 'echo 1 >a');
    await here.guard.checkpoint('Safe');
    const second = await turn(here, 'Two.', 'echo 1 >b');
    await here.guard.undo(first);
    await here.guard.rewind(second.slice(-6));
    expect(here.sh('ls')).toBe('');
    await here.forgetLocalCopies();
    await here.guard.rewind('safe');
    expect(here.sh('ls')).toBe('a\n');
    await expect(here.guard.rewind('unsafe')).rejects.toThrow('no turn, backup or checkpoint');
    await expect(here.guard.checkpoint('20m')).rejects.toThrow('reads as a time');
  });

  it('takes back commits in order, whether git or a script made them', async () => {
    const here = world();
    here.sh(
      'git init -q -b main; git config user.name A; git config user.email a@example.com; echo 0 >a; git add a; git commit -qm 0',
    );
    here.sh(`printf '#!/usr/bin/env perl\\nsystem "git commit -qam script"' >~/commit; chmod +x ~/commit`);
    const state = () =>
      here.sh('git for-each-ref; git symbolic-ref HEAD; git status --short; cat a; git fsck --no-dangling');
    const before = state();
    await turn(
      here,
      'Go.',
      'echo 1 >a',
      'git commit -qam 1',
      'echo 2 >a',
      '~/commit',
      'git switch -qc side',
      'echo 3 >a',
      'git commit -qam 3',
      'git tag v1',
    );
    const after = state();
    expect((await here.guard.rewind({ dryRun: true })).ok).toBe(true);
    const { ok, earlier } = await here.guard.rewind();
    expect([ok, earlier, state()]).toEqual([true, undefined, before]);
    here.sh('git reflog expire --expire=now --all; git gc -q --prune=now');
    expect([(await here.guard.redo()).ok, state()]).toEqual([true, after]);
  });

  it.skipIf(!SQLITE)(
    'writes rows in the shape that their table had, and keeps rows that the person added between',
    async () => {
      const here = world();
      const sql = (text: string) => `sqlite3 ~/app.db "${text}"`;
      here.sh(sql("create table t (id integer primary key, a); insert into t values (1, 'a'), (2, 'b')"));
      await turn(here, 'Go.', sql("update t set a = 'x'"), sql('delete from t where id = 2'));
      here.sh(sql("insert into t values (9, 'mine')"));
      for (const text of [
        'alter table t add b',
        'update t set b = 1',
        'create table u (a)',
        'insert into u values (1)',
      ])
        await here.call(sql(text));
      const after = here.sh(sql('.dump'));
      expect((await here.guard.rewind()).ok).toBe(true);
      expect(here.sh(`${sql('select * from t')}; ${sql('.tables')}`)).toBe('1|a\n2|b\n9|mine\nt\n');
      expect((await here.guard.redo()).ok).toBe(true);
      expect(here.sh(sql('.dump'))).toBe(after);
    },
  );

  it.skipIf(!SQLITE)('leaves a migration whole if a table that it made holds later rows', async () => {
    const here = world();
    const sql = (text: string) => `sqlite3 ~/app.db "${text}"`;
    here.sh(sql('create table other (a)'));
    await turn(
      here,
      'Migrate.',
      sql("create table django_migrations (name); create table t (a); insert into django_migrations values ('0001')"),
    );
    here.sh(sql('insert into t values (1)'));
    const dump = here.sh(sql('.dump'));
    const { ok, items } = await here.guard.rewind();
    expect([ok, items[0]?.note, here.sh(sql('.dump'))]).toEqual([false, expect.stringContaining('stays whole'), dump]);
    here.sh(sql('delete from t'));
    await here.guard.rewind();
    expect(here.sh(sql('.tables'))).toBe('other\n');
  });
});

it('removes a new Python package together with what Python compiled from it', async () => {
  const here = world();
  here.sh('mkdir old; touch old/__init__.py');
  await turn(here, 'Go.', 'mkdir -p new/sub; touch new/__init__.py new/sub/__init__.py old/more.py');
  here.sh('python3 -c "import new.sub, old.more"');
  const { items } = await here.guard.rewind();
  expect(items.filter(({ status }) => status !== 'exact')).toEqual([]);
  expect(here.sh('find * | cut -d . -f 1 | LC_ALL=C sort')).toBe(
    'old\nold/__init__\nold/__pycache__\nold/__pycache__/__init__\n',
  );
});

it('previews by folder, and shows a session as one diff that git can apply', async () => {
  const here = world();
  here.sh(
    'git init -q; mkdir old; for n in $(seq 40); do echo $n >old/$n; done; printf "a\\r\\nb\\r\\n" >crlf; cp -r . ~/copy',
  );
  await turn(
    here,
    'Clean up.',
    'rm -r old',
    'echo middle >new',
    'echo last >new',
    'sed -i s/b/c/ crlf',
    'echo x >tmp',
    'rm tmp',
  );
  await here.guard.flush();
  const { stdout, status } = here.unregret(['rewind']);
  expect([
    status,
    stdout
      .split('\n')
      .slice(1)
      .map((line) => line.trim().replace(/ +/g, ' ')),
  ]).toEqual([
    2,
    ['revert crlf', 'remove new', 'restore old/ 40 files', 'restore 1 folder', '--details lists every item.', ''],
  ]);
  expect(here.unregret(['rewind', '--dry-run', '--details']).stdout).toContain('old/40');

  const diff = here.unregret(['diff', '--session', 'session']).stdout;
  expect(diff).not.toMatch(/middle|tmp/);
  here.sh(`cd ~/copy; git apply <<'END'\n${diff}END\ndiff -r -x .git . ${here.cwd}`);
});
