import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, onTestFinished } from 'vitest';
import { Engine } from '../../../../sdk/core/protect/engine.ts';
import { CLI, world } from '../../../support/world.ts';

const OPAQUE = { tool: 'shell', input: { command: 'unknown-tool' } };
const codes = ({ gaps }: { gaps: { code: string }[] }) => gaps.map(({ code }) => code);

describe('a capture with no room', () => {
  it('saves what fits under the limit on the spool, and stops the call', async () => {
    const here = world({ local: true, spoolMegabytes: 1 });
    here.sh('head -c 3000000 /dev/urandom >big; echo small >small');
    const protection = await here.call('rm big small');
    expect([protection.action, protection.coverage, codes(protection)]).toEqual(['ask', 'partial', ['disk-full']]);
    here.sh('rm big small');
    await here.guard.undo({ id: protection.id });
    expect(here.sh('ls')).toBe('small\n');
  });

  it('names the gap when the system refuses to write', () => {
    const here = world({ local: true, onGap: 'deny' });
    here.sh('head -c 3000000 /dev/urandom >big');
    const { status, stdout } = here.try(`ulimit -f 1024; ${process.execPath} ${CLI} run --json -- 'echo lost >big'`);
    expect([status, JSON.parse(stdout)]).toMatchObject([
      1,
      { action: 'deny', coverage: 'none', gaps: [{ code: 'disk-full' }] },
    ]);
    expect(fs.statSync(`${here.cwd}/big`).size).toBe(3_000_000);
  });
});

describe('a call that would destroy the local store', () => {
  it.each(['rm -rf "$UNREGRET_HOME"', 'rm -r "$UNREGRET_HOME"/service/blobs', 'mv "$UNREGRET_HOME" ~/moved'])(
    'is stopped: %s',
    async (command) => {
      const protection = await world().call(command);
      expect([protection.action, codes(protection)]).toEqual(['ask', ['store-at-risk']]);
    },
  );
});

describe('an unknown program beside a local store in the home folder', () => {
  it.each([
    ['work/app', 'unknown-tool ~', 'ask'],
    ['work/app', 'unknown-tool --into="$HOME/.local"', 'ask'],
    ['.', 'unknown-tool .', 'ask'],
    ['.', 'unknown-tool ~/.local/state', 'ask'],
    ['.', 'unknown-tool notes', 'pass'],
    ['work/app', 'unknown-tool ~/.l*', 'ask'],
    ['work/app', 'cd ~ && unknown-tool ~/notes', 'pass'],
  ])('in %s, `%s` gets %s', async (folder, command, action) => {
    const here = world(null);
    delete here.env.UNREGRET_HOME;
    const guard = here.configure({ local: true }).newGuard({ cwd: `${here.home}/${folder}` });
    expect((await guard.before({ tool: 'shell', input: { command } })).action).toBe(action);
  });
});

it("names a file in unregret's own folder as a gap, and lets the cache go", async () => {
  const here = world();
  const protection = await here.call('rm "$UNREGRET_HOME"/config.json');
  expect([protection.action, protection.coverage, codes(protection)]).toEqual(['ask', 'none', ['excluded']]);
  expect((await here.call('rm -r "$UNREGRET_HOME"/cache')).action).toBe('pass');
});

describe('the standing set', () => {
  it('is the workspace with ignored files and nested repositories, and the protected paths', async () => {
    const here = world({ local: true, protect: ['~/data'] });
    here.sh(`git init -q; echo .env >.gitignore; echo key >.env; git init -q nested; echo x >nested/x; mkdir ~/data ~/more ~/other
      echo rows >~/data/rows; echo m >~/more/m; echo o >~/other/o; printf '\\xef\\xbb\\xbf{ // ours\\r\\n"Protect": ["~/more"], }' >.unregret.json`);
    const guard = here.newGuard({ cwd: `${here.cwd}/.git/..` });
    await guard.before(OPAQUE);
    here.sh('rm -rf .env nested ~/data ~/more ~/other');
    await guard.after(OPAQUE);
    expect((await guard.undo()).ok).toBe(true);
    expect(here.sh('cat .env nested/x ~/data/rows ~/more/m; git -C nested rev-parse --git-dir; ls ~')).toBe(
      'key\nx\nrows\nm\n.git\ndata\nmore\nwork\n',
    );
  });

  it("may be a home folder, without unregret's own folder or the caches", async () => {
    const here = world(null);
    here.env.UNREGRET_HOME = `${here.home}/.local/state/unregret`;
    here.configure({ local: true }).sh('mkdir -p ~/.cache/pip/http; echo c >~/.cache/pip/http/c; echo n >~/notes');
    const guard = here.newGuard({ cwd: here.home });
    for (const _ of [1, 2]) {
      expect(codes(await guard.before(OPAQUE))).toEqual(['opaque', 'rebuildable']);
      await guard.flush();
      expect(await guard.after(OPAQUE)).toEqual({ changed: 0 });
    }
  });

  it('sees an edit that keeps the size and the time, however soon it follows', async () => {
    const here = world();
    for (const [round, pause] of [0, 0, 150].entries()) {
      here.sh(`echo ${round}a >file; touch -d 2020-01-01 file`);
      await sleep(pause);
      await here.guard.before(OPAQUE);
      here.sh(`echo ${round}b >file; touch -d 2020-01-01 file`);
      expect(await here.guard.after(OPAQUE)).toEqual({ changed: 1 });
    }
  });

  it('leaves out what is over a budget, names it, and stops nothing', async () => {
    const here = world({ local: true, snapshot: { megabytes: 4, fileMegabytes: 2.5 } });
    here.sh(
      'for name in a b; do head -c 2000000 /dev/urandom >$name; done; head -c 3000000 /dev/urandom >c; echo kept >z',
    );
    const protection = await here.guard.before(OPAQUE);
    expect([protection.action, codes(protection)]).toEqual(['pass', ['opaque', 'too-large', 'too-large']]);
    here.sh('rm a z');
    await here.guard.after(OPAQUE);
    await here.guard.undo();
    expect(here.sh('ls')).toBe('a\nb\nc\nz\n');
  });

  it('is finished in the background when it runs out of time, and what was not reached is never taken for new', async () => {
    const here = world({ local: true, 'snapshot.seconds': 0.001 });
    here.sh('for n in $(seq 80); do head -c 1000000 /dev/urandom >$n; done');
    const engine = new Engine({ resident: true });
    onTestFinished(() => engine.close());
    const call = { ...OPAQUE, cwd: here.cwd };
    expect(codes(await engine.before(here, call))).toEqual(['opaque', 'deadline']);
    expect(await engine.after(here, call)).toEqual({ changed: 0 });

    await expect.poll(() => engine.idle, { timeout: 60_000 }).toBe(true);
    here.configure({ 'snapshot.seconds': 100, spoolMegabytes: 0.5 });
    // There is no room to copy a single file now, so all must be stored already.
    expect(codes(await engine.before(here, call))).toEqual(['opaque']);
  });
});
