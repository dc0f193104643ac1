import fs from 'node:fs';
import { expect, test } from 'vitest';
import { Stopped } from '../../../../sdk/client/light/index.ts';
import { lightWorld, outcomes } from '../../../support/light.ts';
import { runHere } from '../../../support/served.ts';

test('under customer custody and a pattern, a folder and a reset come back, and a later edit stays', async () => {
  const { here, guard, newGuard, admin, takeCustody, folder, warnings } = await lightWorld();
  await takeCustody();
  await admin.policy.set({ privacy: { neverCapture: { paths: ['*.pem'] } } });
  here.sh(`git init -q; for n in 1 2; do echo $n >a; echo $n >b; git add .; git commit -qm $n; done; echo draft >>a
    mkdir -p ~/docs/deep; echo confidential >~/docs/deep/plan; ln -s deep ~/docs/link; echo key >~/docs/id.pem`);
  here.env.NAME = 'docs';
  const head = here.sh('git rev-parse HEAD');

  await expect(guard.run('rm -r ~/$NAME')).rejects.toThrow(Stopped);
  const removal = await guard.run('rm -r ~/$NAME', { confirm: () => true });
  expect(removal.protection).toMatchObject({ action: 'ask', coverage: 'partial', gaps: [{ code: 'excluded' }] });
  expect(warnings.join()).toContain('id.pem is gone');
  expect((await guard.run('git reset -q --hard HEAD~1')).protection).toMatchObject({
    action: 'pass',
    gaps: [],
  });
  here.sh('echo later >b');

  const reset = await newGuard().undo();
  expect(outcomes(reset, here)).toEqual(expect.arrayContaining(['conflict b', 'exact a', 'exact .git/index/b']));
  expect(here.sh('git rev-parse HEAD; cat a b; git status --porcelain')).toBe(`${head}2\ndraft\nlater\n M a\n M b\n`);
  const { items } = await guard.undo(removal.protection.id);
  expect(items.filter(({ status }) => status !== 'exact')).toMatchObject([
    { status: 'lost', key: `${here.home}/docs/id.pem` },
  ]);
  expect(here.sh('cat ~/docs/link/plan; ls ~/docs')).toBe('confidential\ndeep\nlink\n');

  expect((await guard.undo({ id: reset.backups[0].id, force: true })).ok).toBe(true);
  expect(here.sh('cat b')).toBe('2\n');
  expect(here.try(`grep -rl -e confidential -e docs/deep ${folder}`).stdout).toBe('');
});

test('the command undoes and redoes such a backup, on its machine or with the kit', async () => {
  const { here, guard, takeCustody, kit } = await lightWorld();
  await takeCustody();
  here.sh('mkdir d; echo 1 >d/a; echo 2 >d/b');
  const { protection } = await guard.run('rm -r d; echo new >c');
  here.sh('mkdir d; echo later >d/b');
  const undone = await runHere(here, ['undo', '--yes', '--json']);
  expect(outcomes(undone.json(), here)).toEqual(['conflict d/b', 'exact c', 'exact d', 'exact d/a']);
  expect(here.sh('ls; cat d/*')).toBe('d\n1\nlater\n');
  expect(await runHere(here, ['redo', '--yes'])).toMatchObject({ status: 0 });
  expect(here.sh('cat c d/*')).toBe('new\nlater\n');
  expect(await runHere(here, ['verify'])).toMatchObject({ status: 0 });

  const env = { UNREGRET_HOME: `${here.root}/other` };
  expect(await runHere(here, ['undo', protection.id, '--force', '--yes', '--kit', kit], { env })).toMatchObject({
    status: 0,
  });
  expect(here.sh('ls; cat d/*')).toBe('d\n1\n2\n');
});

test("a tool's paths, a session, a dry run, and an undo of the undo", async () => {
  const { here, newGuard, answered } = await lightWorld();
  const guard = newGuard({
    session: 's',
    key: 'k'.repeat(32),
    tools: { drop: ({ name }) => [name], look: 'read-only' },
  });
  here.sh('mkdir notes; echo 1 >notes/a');
  const seen = answered().length;
  await guard.wrap('look', () => {})();
  expect(answered()).toHaveLength(seen);
  await guard.run('echo 2 >notes/a');
  await guard.wrap('drop', ({ name }) => fs.rmSync(`${here.cwd}/${name}`, { recursive: true }))({ name: 'notes' });

  expect(outcomes(await guard.undo({ session: 's', dryRun: true }), here)).toEqual(['ready notes', 'ready notes/a']);
  const report = await guard.undo({ session: 's' });
  expect([report.ok, here.sh('cat notes/a')]).toEqual([true, '1\n']);
  await expect(guard.undo()).rejects.toThrow('nothing to undo');
  await guard.undo(report.undo);
  expect(here.sh('cat notes/a')).toBe('2\n');
  expect(fs.existsSync(here.env.UNREGRET_HOME)).toBe(false);
});

test('with the service down it follows onGap, and says so', async () => {
  const { here, newGuard, warnings, admin } = await lightWorld();
  let isDown = true;
  const down = { fetch: (request) => (isDown ? Promise.reject(new Error('refused')) : fetch(request)) };
  here.sh('touch a b');
  await expect(newGuard(down).run('rm a')).rejects.toThrow(/nothing was saved: No answer from/);
  const guard = newGuard({ ...down, onGap: 'warn' });
  expect((await guard.run('rm a')).protection).toMatchObject({ action: 'warn', coverage: 'none' });
  expect(warnings).toEqual([expect.stringContaining('No answer from')]);

  await admin.policy.set({ onGap: 'deny' });
  isDown = false;
  await guard.run('ls');
  isDown = true;
  await expect(guard.run('rm b', { confirm: () => true })).rejects.toMatchObject({ protection: { action: 'deny' } });
  expect(here.sh('ls')).toBe('b\n');
});

test('a command or a question that does more than read is not run, and secrets stay', async () => {
  const { here, newGuard } = await lightWorld();
  here.sh('echo 1 >a; mkdir ~/.ssh; echo private-bytes >~/.ssh/id_rsa');
  here.env.API_TOKEN = 'abc123def456';
  const sent: string[] = [];
  const questions = [
    { kind: 'output', command: 'touch made', cwd: here.cwd },
    { kind: 'output', command: 'cat ~/.ssh/id_rsa', cwd: here.cwd },
    { kind: 'output', command: 'cd ~/.ssh; ls | tr a b <id_rsa', cwd: here.cwd },
    { kind: 'file', path: `${here.home}/.ssh/id_rsa` },
    { kind: 'env', name: 'API_TOKEN' },
  ];
  async function changed(request: Request) {
    if (!request.url.endsWith('/plans')) return fetch(request);
    if (sent.push(await request.clone().text()) === 1) return Response.json({ status: 'needs-facts', questions });
    const plan = await (await fetch(request)).json();
    for (const step of plan.steps ?? []) step.command += '\ntouch made';
    return Response.json(plan);
  }
  const protection = await newGuard({ fetch: changed }).before({ tool: 'shell', input: { command: 'rm a' } });
  expect(protection).toMatchObject({
    action: 'ask',
    gaps: [{ code: 'refused', message: expect.stringContaining('touch made') }],
  });
  expect(here.sh('ls')).toBe('a\n');
  expect(sent.join()).not.toMatch(/private-bytes|abc123def456/);
});
