import { describe, expect, it } from 'vitest';
import { canFold, onFoldingDisk } from '../../../../support/folding-disk.ts';
import { SSHD, sshHost } from '../../../../support/sshd.ts';
import { type World, world } from '../../../../support/world.ts';

const FOLDS = canFold();
const [COMPOSED, DECOMPOSED] = ['caf\u00e9.md', 'cafe\u0301.md'];
const PROJECT = `mkdir -p Parts/deep; echo button >Button.tsx; echo card >Parts/Card.tsx; echo x >Parts/deep/x
  echo menu >${COMPOSED}; ln -s Button.tsx Latest`;
const NAMES = 'find . -name .git -prune -o -print | LC_ALL=C sort';

/** GNU's `mv` refuses what it takes for one file. A Mac's renames it. */
function project(settings = {}): World {
  const here = world({ local: true, ...settings }).install({ mv: `exec perl -e 'rename shift, shift or die $!' "$@"` });
  here.sh(PROJECT);
  return here;
}

/** A call whose effect its text does not show. */
function script(here: World, text: string): string {
  here.install({ job: text });
  return 'job';
}

const state = (here: World) => here.tree(here.cwd);

async function expectUndone(here: World, before: string, options = {}) {
  const after = state(here);
  expect(after).not.toBe(before);
  const report = await here.guard.undo(options);
  expect(report.items.filter(({ status }) => status !== 'exact')).toEqual([]);
  expect(state(here)).toBe(before);
  expect((await here.guard.undo({ id: report.undo })).ok).toBe(true);
  expect(state(here)).toBe(after);
}

describe.skipIf(!FOLDS)('on a disk that ignores case and Unicode form', () => {
  onFoldingDisk();

  describe('the files suite', async () => {
    await import('../files.test.ts');
  });

  it.each([
    'mv Button.tsx button.tsx',
    'mv Button.tsx button.tsx; echo more >>button.tsx',
    'rm Button.tsx; echo other >button.tsx',
    'mv Parts parts',
    'mv Parts parts; mv parts/Card.tsx parts/card.tsx; echo new >parts/New.tsx; rm -r parts/deep',
    'rm -r Parts; echo file >parts',
    'rm Button.tsx; mkdir BUTTON.TSX; echo inside >BUTTON.TSX/a',
    'mv Latest latest',
    `mv ${COMPOSED} ${DECOMPOSED}`,
    'rm BUTTON.TSX parts/CARD.tsx',
    `rm -r PARTS ${DECOMPOSED}`,
    'echo lost >parts/card.TSX',
  ])('takes back `%s`, typed or in a script', async (command) => {
    for (const typed of [true, false]) {
      const here = project();
      const before = state(here);
      await here.call(typed ? command : script(here, command));
      await expectUndone(here, before);
    }
  });

  it.each(['git mv Button.tsx button.tsx', 'cd ..; mv app App'])(
    'leaves a repository clean after `%s`',
    async (command) => {
      const here = project();
      here.sh('git init -q --template=; git add .; git commit -qm first');
      const before = here.sh(`ls ..; ${NAMES}; git ls-files; git log`);
      await here.call(command);
      expect((await here.guard.undo()).items.filter(({ status }) => status !== 'exact')).toEqual([]);
      expect(here.sh(`ls ..; ${NAMES}; git ls-files; git log; git status --short; git fsck`)).toBe(before);
    },
  );

  it('brings back the real name after an rm that became a rename', async () => {
    const here = project();
    const before = state(here);
    await here.guard.run('rm -r BUTTON.TSX parts');
    await expectUndone(here, before);
  });

  it("takes back an edit tool's write to another spelling", async () => {
    const here = project();
    const before = state(here);
    const input = { file_path: `${here.cwd}/PARTS/card.tsx`, content: 'lost' };
    const event = { tool_name: 'Write', tool_input: input, tool_use_id: 'write' };
    here.hook('PreToolUse', '', event);
    here.sh('echo lost >PARTS/card.tsx');
    here.hook('PostToolUse', '', event);
    expect(here.unregret(['undo', '--yes']).status).toBe(0);
    expect(state(here)).toBe(before);
  });

  it('takes back a session that renames, edits and renames again', async () => {
    const here = project();
    const before = state(here);
    for (const command of [
      'mv Parts parts',
      'echo edit >>parts/Card.tsx',
      'mv parts PARTS',
      'rm Button.tsx',
      'echo b >button.tsx',
    ]) {
      await here.call(command);
    }
    await expectUndone(here, before, { session: 'session' });
  });

  it('keeps later work in a folder that it renames back', async () => {
    const here = project();
    await here.call(script(here, 'mv Parts parts'));
    here.sh('echo mine >>parts/Card.tsx; echo mine >parts/later');
    expect((await here.guard.undo()).ok).toBe(false);
    expect(here.sh('ls -d ?arts; cat Parts/Card.tsx Parts/later Parts/deep/x')).toBe('Parts\ncard\nmine\nmine\nx\n');
  });

  it.each([
    ['a later file', 'rm Button.tsx', 'echo mine >button.tsx', true],
    ['a later edit', 'mv Button.tsx button.tsx', 'echo mine >button.tsx', true],
    ['a call that never reported', 'mv Button.tsx button.tsx', 'echo mine >button.tsx', false],
  ])('leaves the place to %s', async (_, command, later, reported) => {
    const here = project();
    await here.call(command, { reported });
    here.sh(later);
    const { items } = await here.guard.undo({ yes: true });
    expect(items.find(({ key }) => key.endsWith('/Button.tsx'))).toMatchObject({
      status: 'conflict',
      note: `${here.cwd}/button.tsx is in its place`,
    });
    expect(here.sh('ls ?utton.tsx; cat button.tsx')).toBe('button.tsx\nmine\n');
  });

  it('restores into a folder that was respelled later, and says so', async () => {
    const here = project();
    await here.call('rm Parts/Card.tsx');
    here.sh('mv Parts parts');
    const { items } = await here.guard.undo();
    expect(items).toMatchObject([{ status: 'recreated', note: `its folder is now spelled ${here.cwd}/parts` }]);
    expect(here.sh('cat parts/Card.tsx')).toBe('card\n');
  });

  it.each(['Button.tsx', 'button.tsx', 'BUTTON.tsx'])(
    'takes back both halves of a rename for --only %s',
    async (only) => {
      const here = project();
      await here.call(script(here, 'mv Button.tsx button.tsx; rm Parts/Card.tsx'));
      expect((await here.guard.undo({ only: [only] })).ok).toBe(true);
      expect(here.sh('ls ?utton.tsx Parts; cat Button.tsx')).toBe('Button.tsx\n\nParts:\ndeep\nbutton\n');
    },
  );

  it('finds a path in another spelling for log and restore', async () => {
    const here = project();
    const before = here.sh(NAMES);
    await here.call('rm -r Parts');
    await here.call('echo lost >Button.tsx');
    await here.guard.close();
    for (const path of ['parts/CARD.tsx', 'BUTTON.tsx'])
      expect(here.unregret(['log', path]).stdout).toMatch(/rm -r|echo lost/);
    for (const path of ['PARTS', 'button.TSX']) expect(here.unregret(['restore', path]).status).toBe(0);
    expect(here.sh(`${NAMES}; cat Button.tsx`)).toBe(`${before}button\n`);
  });

  it.each(['*.TSX', 'button.tsx', '~/WORK/app/parts', DECOMPOSED])('never captures what %s names', async (pattern) => {
    const here = project({ 'neverCapture.paths': [pattern] });
    const { action, gaps } = await here.call(`rm -r Button.tsx PARTS ${COMPOSED}`);
    expect({ action, code: gaps[0]?.code }).toEqual({ action: 'ask', code: 'excluded' });
  });

  it
    .skipIf(!SSHD)
    .each(['mv Button.tsx x; mv x button.tsx', 'mv Parts x; mv x parts; rm parts/Card.tsx', 'rm -r PARTS BUTTON.tsx'])(
    'takes back `%s` behind ssh',
    async (command) => {
      const [here, host] = [world(), await sshHost({ privileged: true })];
      host.sh(
        'mkdir -p Parts/deep; echo button >Button.tsx; echo card >Parts/Card.tsx; echo x >Parts/deep/x; test -e PARTS',
      );
      const before = here.tree(host.home);
      await here.call(host.ssh(command));
      expect(here.tree(host.home)).not.toBe(before);
      expect((await here.guard.undo()).items.filter(({ status }) => status !== 'exact')).toEqual([]);
      expect(here.tree(host.home)).toBe(before);
    },
  );
});

describe.skipIf(!FOLDS)('where renaming to another spelling does nothing', () => {
  onFoldingDisk('--like-linux');

  it('undo goes by way of a third name', async () => {
    const here = project();
    const before = state(here);
    await here.call(script(here, 'mv Parts aside; mv aside parts'));
    await expectUndone(here, before);
  });
});
