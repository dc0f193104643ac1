import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, test } from 'vitest';
import { INSTALLED_LIB } from '../../../support/installed.ts';
import { freePort } from '../../../support/server-program.ts';
import { flag, flagged, hasKernelWatch, hiddenProgram, watchedWorld } from '../../../support/watched.ts';
import type { World } from '../../../support/world.ts';

const listed = (here: World) => here.unregret(['list', '--all', '--json']).json();

describe.skipIf(!hasKernelWatch)('the kernel watches files', () => {
  test('whatever a program does to files anywhere is undone, from one full backup', async () => {
    const here = watchedWorld();
    here.sh(`mkdir ~/odd; echo raw >~/odd/$'\\xff "\\n'; ln -s ~/photos out; ln -s ~/notes/n3 ~/link; ln -s ~/made ~/dangling
      echo log >~/log; echo long >~/long; echo mode >~/mode; echo time >~/time; mkdir ~/empty`);
    hiddenProgram(
      here,
      'tidy',
      String.raw`unlink 'notes/n1', "odd/\xff \"\n", 'work/app/out/p1'; put 'notes/n2', 'new'; put 'link', 'through';
      put 'dangling', 'made'; rename 'photos/p2', 'photos/p3'; rename 'notes/old', 'archive'; put 'archive/a', 'changed';
      truncate 'long', 2; chmod 0600, 'mode'; put 'mode', 'later'; utime 1, 1, 'time'; rmdir 'empty';
      open my $log, '>>', 'log'; print $log "more\n"; mkdir 'new'; put 'new/file', 1; symlink 'x', 'new-link';
      link 'time', 'hard'; put 'work/app/tmp', 'saved'; rename 'work/app/tmp', 'work/app/report.txt';`,
    );
    const before = here.tree();
    expect(await here.guard.run('tidy')).toMatchObject({ status: 0, stderr: '' });
    await here.forgetLocalCopies();
    expect(listed(here)).toMatchObject([{ coverage: 'full' }]);
    expect(await here.guard.undo()).toMatchObject({ ok: true });
    expect(here.tree()).toBe(before);
  });

  test('a program that has a rule is saved by it, with its real arguments', async () => {
    const here = watchedWorld();
    here.sh(`git init -q ~/lib; cd ~/lib; echo 1 >a; git add a; git commit -qm one; git branch topic; echo 2 >a; git commit -qam two
      git pack-refs --all; echo unsaved >a`);
    const state = () => here.tree(`${here.home}/notes`) + here.sh('cd ~/lib; git for-each-ref; git status -s; cat a');
    hiddenProgram(
      here,
      'tidy',
      `system qw(rm -rf notes); chdir 'lib'; system 'git reset -q --hard HEAD~; git branch -qD topic; git gc -q'`,
    );
    const before = state();
    expect(await here.guard.run('tidy')).toMatchObject({ status: 0, stderr: '' });
    expect(await here.guard.undo()).toMatchObject({ ok: true });
    expect(state()).toBe(before);
  });

  test("what a person saves during the call stays, also in a file or a folder of the call's", async () => {
    const here = watchedWorld();
    hiddenProgram(
      here,
      'job',
      `chdir 'work/app'; mkdir 'out'; put 'out/result', 1; put 'report.txt', 'first'; flag 'half'; await 'edited';
      put 'shared.txt', 'by the call'`,
    );
    here.sh('echo original >shared.txt; echo doomed >gone.txt');
    const running = here.guard.run('job');
    await flagged(here, 'half');
    await sleep(1500);
    here.sh('echo edit >>draft.txt; echo edit >shared.txt; echo edit >out/mine; echo edit >report.txt; rm gone.txt');
    flag(here, 'edited');
    await running;

    const { items } = await here.guard.undo({ yes: true });
    expect(here.sh('cat draft.txt shared.txt out/mine report.txt; ls . out')).toBe(
      'mine\nedit\nedit\nedit\nedit\n.:\ndraft.txt\nout\nreport.txt\nshared.txt\n\nout:\nmine\n',
    );
    expect(items.filter(({ status }) => status === 'conflict').map(({ key }) => key)).toEqual([
      `${here.cwd}/report.txt`,
    ]);
  });

  test("a person's file stays in a folder that the call made anew, also if the call then removes it", async () => {
    const here = watchedWorld();
    hiddenProgram(
      here,
      'job',
      `system qw(rm -rf notes); mkdir 'notes'; mkdir 'out'; flag 'half'; await 'edited'; unlink 'out/mine'`,
    );
    const running = here.guard.run('job');
    await flagged(here, 'half');
    here.sh('echo edit >~/notes/mine; echo edit >~/out/mine');
    flag(here, 'edited');
    await running;
    await here.guard.undo({ yes: true });
    expect(here.sh('cat ~/notes/mine ~/out/mine ~/notes/old/a')).toBe('edit\nedit\nold\n');
  });

  test('what a call names in a cache or a temporary folder is undone all the same', async () => {
    const here = watchedWorld();
    here.sh('mkdir -p ~/.cache/results ~/.tool/logs; echo 1 >~/.cache/results/a; echo 2 >~/.tool/logs/b');
    hiddenProgram(here, 'report', '');
    const before = here.tree();
    await here.guard.run('rm -r ~/.cache/results ~/.tool/logs/b && report');
    expect(await here.guard.undo()).toMatchObject({ ok: true });
    expect(here.tree()).toBe(before);
  });

  test('two calls that overlap each get their own changes', async () => {
    const here = watchedWorld();
    hiddenProgram(here, 'first', `flag 'first'; await 'second'; put 'work/app/draft.txt', 'first'; flag 'wrote'`);
    hiddenProgram(here, 'second', `await 'first'; put 'work/app/report.txt', 'second'; flag 'second'; await 'wrote'`);
    const [first, second] = await Promise.all([here.guard.run('first'), here.guard.run('second')]);
    expect(await here.guard.undo(first.protection.id)).toMatchObject({ ok: true, items: [{ status: 'exact' }] });
    expect(here.sh('cat draft.txt report.txt')).toBe('mine\nsecond\n');
    expect(await here.guard.undo(second.protection.id)).toMatchObject({ ok: true, items: [{ status: 'exact' }] });
    expect(here.sh('cat draft.txt report.txt')).toBe('mine\nreport\n');
  });

  test('a job is watched until its last process ends, and is one backup with its call', async () => {
    const here = watchedWorld();
    hiddenProgram(
      here,
      'daemon',
      `unlink 'notes/n1'; open my $open, '>', 'notes/n2'; exit if fork; close STDOUT; close STDERR;
      await 'later'; print $open 'late'; put 'photos/p1', 'late'`,
    );
    const before = here.tree();
    await here.guard.run('daemon');
    here.sh('echo edit >>draft.txt');
    flag(here, 'later');
    while (fs.readdirSync(`${here.root}/unregret/watch`).some((name) => /^\d.*\w{16}$/.test(name))) await sleep(20);
    expect(await here.guard.undo()).toMatchObject({ ok: true, backups: [{ coverage: 'full' }] });
    expect(here.sh('cat draft.txt')).toBe('mine\nedit\n');
    const withoutDraft = (tree: string) => tree.replace(/.*draft.*\n/g, '');
    expect(withoutDraft(here.tree())).toBe(withoutDraft(before));
  });

  test('what a running job has done so far can be undone, and it is watched on', async () => {
    const here = watchedWorld();
    hiddenProgram(
      here,
      'daemon',
      `unlink 'notes/n1'; exit if fork; close STDOUT; close STDERR; await 'later'; unlink 'photos/p1'; flag 'done'`,
    );
    const before = here.tree();
    await here.guard.run('daemon');
    expect(await here.guard.undo()).toMatchObject({ ok: true });
    expect(here.tree()).toBe(before);
    flag(here, 'later');
    await flagged(here, 'done');
    expect(await here.guard.undo()).toMatchObject({ ok: true });
    expect(here.tree()).toBe(before);
  });

  test("a job's several backups are undone together", async () => {
    const here = watchedWorld();
    hiddenProgram(
      here,
      'daemon',
      `put 'notes/n1', 1; exit if fork; close STDOUT; close STDERR; await 'later'; put 'notes/n1', 2; put 'new', 1; flag 'done'`,
    );
    const before = here.tree();
    const { protection } = await here.guard.run('daemon');
    await here.guard.flush();
    flag(here, 'later');
    await flagged(here, 'done');
    expect(await here.guard.undo(protection.id)).toMatchObject({ ok: true });
    expect(here.tree()).toBe(before);
  });

  test('what a server changes for others is not taken for the work of the call that started it', async () => {
    const here = watchedWorld();
    hiddenProgram(
      here,
      'serve',
      `exit if fork; close STDOUT; close STDERR; socket my $s, 2, 1, 0; listen $s, 1; await 'request';
      put 'work/app/report.txt', 'entered in the browser'; put 'work/app/upload', 1; flag 'served'`,
    );
    await here.call('rm ~/notes/n1');
    await here.guard.run('serve');
    flag(here, 'request');
    await flagged(here, 'served');
    expect(await here.guard.undo({ yes: true })).toMatchObject({ items: [{ status: 'exact' }] });
    expect(here.sh('cat report.txt upload ~/notes/n1')).toBe('entered in the browser\n1\nnote 1\n');
  });

  test('temporary folders, caches, rebuildable folders and files of its own cost no backup', async () => {
    const here = watchedWorld();
    here.env.TMPDIR = `${here.root}/tmp`;
    here.sh(`${INSTALLED_LIB}; mkdir -p $TMPDIR ~/.cache/tool ~/.tool/logs
      for file in $TMPDIR/big ~/.cache/tool/big ~/.tool/logs/big; do head -c 3M /dev/urandom >$file; done`);
    hiddenProgram(
      here,
      'build',
      `unlink "$ENV{TMPDIR}/big", '.cache/tool/big', '.tool/logs/big'; put 'work/app/node_modules/lib/index.js', 'new';
      put 'own', join '', map { rand } 1 .. 1e5; put 'own', 'again'; unlink 'own'`,
    );
    await here.guard.run('build');
    await here.guard.flush();
    expect(listed(here)[0].bytes).toBeLessThan(10_000);
  });

  test('what cannot be saved is not destroyed, and the program and the person are told why', async () => {
    const here = watchedWorld({ spoolMegabytes: 1 });
    here.sh('mkdir ~/videos; echo small >~/videos/a; head -c 2M /dev/urandom >~/videos/big');
    hiddenProgram(here, 'tidy', `system qw(rm -rf videos); unlink 'notes/n1'; unlink 'videos/big' or print "$!"`);
    const before = here.tree();
    const told: string[] = [];
    const { stdout, stderr } = await here.guard.run('tidy', { onLost: (message) => told.push(message) });
    expect(stdout).toBe('Operation not permitted');
    expect(stderr).toMatch(/unregret stopped this.*videos\/big.*spoolMegabytes/s);
    expect(told.join()).toMatch(/videos\/big/);
    expect(await here.guard.undo()).toMatchObject({ ok: true, items: [{ key: `${here.home}/notes/n1` }] });
    expect(here.tree()).toBe(before);
  });

  test('a program that tries a server which is down fails as it would have, and is not stopped', async () => {
    const here = watchedWorld();
    const port = await freePort();
    hiddenProgram(here, 'check', `print system(qw(curl -s -X DELETE http://127.0.0.1:${port}/items/1)) >> 8`);
    expect(await here.guard.run('check')).toMatchObject({ stdout: '7', stderr: '' });
  });

  test('under onGap: warn the program goes on, and the loss is named', async () => {
    const here = watchedWorld({ neverCapture: { paths: ['~/notes/n1'] } });
    expect(here.unregret(['policy', 'set', '-', '--yes'], { input: '{"onGap":"warn"}' }).stderr).toBe('');
    hiddenProgram(here, 'tidy', `unlink 'notes/n1', 'notes/n2'`);
    const told: string[] = [];
    await here.guard.run('tidy', { onLost: (message) => told.push(message) });
    expect(told.join()).toMatch(/had not saved.*notes\/n1/s);
    await here.guard.undo();
    expect(here.sh('ls ~/notes')).toBe('n2\nn3\nold\n');
    expect(here.try('grep -r "note 1" "$UNREGRET_HOME"').stdout).toBe('');
  });

  test("a program cannot destroy the backups, but unregret's own commands work in a watched call", async () => {
    const here = watchedWorld();
    hiddenProgram(
      here,
      'tidy',
      `system "rm -rf $ENV{UNREGRET_HOME}; find $ENV{UNREGRET_HOME}/accounts -delete; mv $ENV{UNREGRET_HOME} gone";
      exit system('${process.execPath} ${process.cwd()}/dist/cli.js flush') >> 8`,
    );
    await here.call('rm ~/notes/n1');
    const { status, stderr } = await here.guard.run('tidy', { onLost: () => {} });
    expect(stderr).toMatch(/holds unregret's own backups/);
    expect(status, stderr).toBe(0);
    await here.forgetLocalCopies();
    await here.guard.undo({ session: 'session' });
    expect(here.sh('cat ~/notes/n1')).toBe('note 1\n');
  });

  test('where every backup must be on the service first, so is what the watch saves', async () => {
    const here = watchedWorld();
    here.env.CI = 'true';
    hiddenProgram(
      here,
      'tidy',
      `unlink 'notes/n1'; unlink 'notes/n2'; flag 'removed'; await 'checked'; unlink 'notes/n3'`,
    );
    const before = here.tree();
    const running = here.guard.run('tidy');
    await flagged(here, 'removed');
    expect(here.sh('find "$UNREGRET_HOME/spool" -name "*.segment" -o -name "*.backup.json"')).toBe('');
    flag(here, 'checked');
    const { protection } = await running;
    await here.forgetLocalCopies();
    expect(here.unregret(['list', '--json']).json()).toHaveLength(1);
    expect(await here.guard.undo(protection.id)).toMatchObject({ ok: true });
    expect(here.tree()).toBe(before);
  });
});
