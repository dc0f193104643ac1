import { spawn } from 'node:child_process';
import { once } from 'node:events';
import fs from 'node:fs';
import { describe, expect, it, onTestFinished } from 'vitest';
import { applyFiles } from '../../../../sdk/kinds/files/restore/apply.ts';
import { readXattrs, writeXattr } from '../../../../sdk/system/disk/syscalls.ts';
import { driverSuite } from '../../../support/driver-suite.ts';
import { becomeOrdinaryUser } from '../../../support/ordinary-user.ts';
import { scratch } from '../../../support/scratch.ts';
import { type World, world } from '../../../support/world.ts';

const NOTES =
  'mkdir -p ~/notes/old; echo plan >~/notes/plan.md; echo tax >~/notes/old/tax.txt; ln -s plan.md ~/notes/now';

driverSuite({
  kind: 'files',
  given: (here) => here.sh(`${NOTES}; chmod 600 ~/notes/plan.md`),
  call: 'rm -r ~/notes/old ~/notes/now && echo none >~/notes/plan.md',
  state: String.raw`cd ~/notes; find . ! -name later.md -printf '%y %m %p %l\n' | sort; cat plan.md old/tax.txt`,
  traces: String.raw`find ~/notes -printf '%p %T@ %C@\n' | sort`,
  later: { work: 'echo mine >~/notes/later.md', stays: 'grep -q mine ~/notes/later.md' },
  cutOff(here) {
    here.sh('chmod 000 ~/notes');
    becomeOrdinaryUser(here);
  },
});

async function roundTrip(here: World, command: string) {
  const before = here.tree();
  expect((await here.call(command)).coverage).toBe('full');
  expect(here.tree()).not.toBe(before);
  await here.forgetLocalCopies();
  const report = await here.guard.undo();
  expect(report.items.filter(({ status }) => status !== 'exact')).toEqual([]);
  expect(here.tree()).toBe(before);
}

describe('what comes back', () => {
  it('is every kind of entry, under every kind of name', async () => {
    const here = world();
    here.sh(String.raw`mkdir ~/all; cd ~/all; mkdir empty a a.b sealed $'dir\xff'; mkfifo pipe; : >blank
      echo one >a/x; echo two >a.b/x; echo three >a.txt; echo four >$'dir\xff/caf\xe9'; echo five >$'line\nbreak'; echo six >'-rf *'
      echo bom >$'\xef\xbb\xbfname'; echo mark >$'\xef\xbf\xbd'; ln a/x twin; ln -s $'gone\xfe' dangling; ln -s a to-folder
      echo in >sealed/in; chmod 500 sealed; chmod 4755 a.txt; chmod 1777 empty; head -c 5000000 /dev/urandom >large
      truncate -s 20M holes; touch -d '1969-07-20 20:17:40.123456789' blank
      [ $(id -u) != 0 ] || chown -h 1234:5678 a.b/x dangling a.b`);
    await roundTrip(here, 'chmod -R u+w ~/all/sealed; rm -rf ~/all');
    expect(fs.statSync(`${here.home}/all/holes`).blocks).toBeLessThan(100);
  });

  it('includes extended attributes, and the time of a folder', async () => {
    const here = world();
    here.sh(`${NOTES}; touch -d 2020-01-01 ~/notes/old`);
    const file = `${here.home}/notes/old/tax.txt`;
    writeXattr(file, 'user.origin', Buffer.of(0, 255).toString('base64'));
    await roundTrip(here, 'rm -r ~/notes/old');
    expect(readXattrs(file)).toEqual({ 'user.origin': 'AP8=' });
    expect(fs.statSync(`${here.home}/notes/old`).mtime.getUTCFullYear()).toBe(2020);
  });

  it.each([
    ['one name of a file that has two', 'rm ~/notes/plan.md'],
    ['both names, after a write through one', 'echo lost >~/notes/plan.md'],
    ['the link that sed -i broke', 'sed -i s/plan/none/ ~/notes/plan.md'],
  ])('is %s', async (_, command) => {
    const here = world();
    here.sh(`${NOTES}; mkdir ~/elsewhere; ln ~/notes/plan.md ~/elsewhere/twin`);
    await roundTrip(here, command);
  });

  it.each([
    'echo new >~/p/b; rm ~/p/a',
    'echo new >~/p/a; rm ~/p/b ~/q/c',
    'echo new >~/p/b; sed -i s/new/other/ ~/p/a',
    'ln ~/p/a ~/p/d; echo new >~/p/a',
    'chmod 600 ~/p/b; rm ~/p/a',
    'mv ~/p/a ~/p/z; rm ~/p/b',
    'rm -r ~/p',
  ])('is one file with three names after `%s`', async (command) => {
    const here = world();
    here.sh('mkdir ~/p ~/q; echo old >~/p/a; ln ~/p/a ~/p/b; ln ~/p/a ~/q/c');
    await roundTrip(here, command);
  });

  it('is not called exact when its other name has gone its own way', async () => {
    const here = world();
    here.sh('echo old >~/a; ln ~/a ~/b');
    await here.call('rm ~/a');
    here.sh('echo mine >~/b');
    expect((await here.guard.undo()).items).toMatchObject([{ status: 'recreated' }]);
    expect(here.sh('cat ~/a ~/b')).toBe('old\nmine\n');
  });

  it.each([
    'rm -r ~/notes/old && echo file >~/notes/old',
    'rm ~/notes/plan.md && mkdir -p ~/notes/plan.md/deep && touch ~/notes/plan.md/deep/x',
    'rm -r ~/notes/old && ln -s ~/work ~/notes/old',
    'mv ~/notes ~/renamed',
    'mkdir -p ~/new/a/b && cp -r ~/notes ~/new/a/b',
    'echo through >~/notes/now',
  ])('is the state before `%s`', async (command) => {
    const here = world();
    here.sh(NOTES);
    await roundTrip(here, command);
  });

  it('is what a chmod locked its own user out of', async () => {
    const here = world();
    here.sh(NOTES);
    becomeOrdinaryUser(here);
    await here.call('chmod -R 400 ~/notes/old/tax.txt ~/notes/old ~/notes');
    expect((await here.guard.undo({ yes: true })).ok).toBe(true);
    expect(here.sh('stat -c %a ~/notes ~/notes/old ~/notes/old/tax.txt')).toBe('755\n755\n644\n');
  });
});

describe('what is left out', () => {
  it('is a gap that stops the call when it cannot be read, and undo never takes it for new', async () => {
    const here = world({ local: true, onGap: 'warn' });
    here.sh(`${NOTES}; chmod 000 ~/notes/plan.md ~/notes/old`);
    becomeOrdinaryUser(here);
    const call = { tool: 'shell', input: { command: 'rm -rf ~/notes' } };
    const { action, coverage, message } = await here.guard.before(call);
    expect({ action, coverage }).toEqual({ action: 'ask', coverage: 'partial' });
    expect(message).toContain(`${here.home}/notes/plan.md`);
    expect(message).toContain(`${here.home}/notes/old: permission denied`);

    here.sh('chmod 700 ~/notes/plan.md ~/notes/old; rm ~/notes/now');
    await here.guard.after(call);
    await here.guard.undo({ force: true });
    expect(here.sh('cat ~/notes/now ~/notes/old/tax.txt')).toBe('plan\ntax\n');
  });

  it.each(['*.pem', '~/notes/keys', 'keys/', '**/keys/**', '~/notes/**/a.pem'])(
    'is what the pattern %s forbids',
    async (pattern) => {
      const here = world({ local: true, 'neverCapture.paths': [pattern] });
      here.sh(`${NOTES}; mkdir ~/notes/keys; echo secret >~/notes/keys/a.pem`);
      for (const command of ['rm -r ~/notes', 'rm ~/notes/keys/a.pem']) {
        const { action, gaps } = await here.call(command);
        expect({ action, codes: gaps.map(({ code }) => code) }).toEqual({ action: 'ask', codes: ['excluded'] });
      }
      expect(here.try('grep -r secret "$UNREGRET_HOME"/spool').status).toBe(1);
    },
  );

  it('is never called full when a file changes while it is read', async () => {
    const here = world();
    here.sh('head -c 20000000 /dev/urandom >~/busy.log');
    const writer = spawn('bash', [
      '-c',
      'echo >>"$0"; echo started; while :; do echo >>"$0"; done',
      `${here.home}/busy.log`,
    ]);
    onTestFinished(() => void writer.kill());
    await once(writer.stdout, 'data');
    const { action, coverage, gaps } = await here.guard.before({ tool: 'shell', input: { command: 'rm ~/busy.log' } });
    writer.kill();
    expect({ action, coverage, code: gaps[0]?.code }).toEqual({ action: 'ask', coverage: 'partial', code: 'unstable' });
  });
});

describe('a hostile record', () => {
  it('writes nothing outside its scope, by name or through a link', async () => {
    const here = scratch();
    here.sh('mkdir ~/inside ~/outside; ln -s ~/outside ~/inside/old-link');
    const meta = { mode: 0o644, uid: process.getuid?.() ?? 0, gid: process.getgid?.() ?? 0, mtime: '0' };
    const content = {
      size: 1,
      digest: 'x',
      open: async function* () {
        yield Buffer.from('x');
      },
    };
    const file = (name: string) => ({ key: `${here.home}/${name}`, meta: { ...meta, type: 'file' as const }, content });
    const link = { key: `${here.home}/inside/link`, meta: { ...meta, type: 'link' as const, target: '../outside' } };
    const items = [
      file('inside/../outside/a'),
      link,
      file('inside/link/b'),
      file('inside/old-link/c'),
      file('outside/d'),
    ];
    const scope = { roots: [{ path: `${here.home}/inside`, recursive: true }] };
    const outcomes = await applyFiles(
      items.map((to) => ({ key: to.key, to })),
      { scope, saved: async () => undefined },
    );
    expect(outcomes.map(({ status }) => status)).toEqual(['failed', 'applied', 'conflict', 'conflict', 'failed']);
    expect(fs.readdirSync(`${here.home}/outside`)).toEqual([]);
  });
});
