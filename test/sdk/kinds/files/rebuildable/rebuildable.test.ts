import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it } from 'vitest';
import { INSTALLED_LIB } from '../../../../support/installed.ts';
import { type World, world } from '../../../../support/world.ts';

const TAG = 'echo "Signature: 8a477f597d28d172789f06886806bc55" >CACHEDIR.TAG';
const PATCH = 'sleep 0.02; echo patched >node_modules/lib/index.js';
const COMMIT = 'git -c user.name=a -c user.email=a@example.com commit -qm a';
const SITE = '.venv/lib/python3.12/site-packages';
const VENV = `mkdir -p .venv/bin ${SITE}/demo-1.0.dist-info; echo home >.venv/pyvenv.cfg; cd ${SITE}; echo code >demo.py; echo more >other.py
  printf 'demo.py,sha256=x,5\\r\\nother.py,sha256=x,5\\r\\ndemo-1.0.dist-info/RECORD,,\\r\\n' >demo-1.0.dist-info/RECORD; cd - >/dev/null`;

/** Deletes a folder that a script has filled and undoes that. Returns the files that are not back, and the gaps. */
async function afterUndo(given: string) {
  const here = world();
  here.sh(`mkdir app; cd app; ${given}`);
  const listing = () => here.sh('cd app; find . ! -type d -printf "%P\\n" | LC_ALL=C sort').split('\n');
  const before = listing();
  const { gaps, action } = await here.call('rm -rf app');
  expect(action).toBe('pass');
  const { ok, items } = await here.guard.undo();
  expect(ok).toBe(true);
  const back = new Set(listing());
  const messages = gaps.map(({ message }) => message.replaceAll(`${here.cwd}/`, ''));
  return { here, items, messages, missing: before.filter((path) => !back.has(path)) };
}

/** An opaque call that runs a script. */
async function hidden(here: World, script: string) {
  return here.call('./unknown-tool', { during: script });
}

describe('a folder that only looks rebuildable', () => {
  it.each([
    ['a repository with a cache tag', `git init -q; ${TAG}; echo work >a`],
    ['a tagged folder of no known tool', `mkdir data; cd data; ${TAG}; echo rows >a`],
    ['a project that is a virtual environment too', `${VENV}; echo work >.venv/main.py`],
    ['node_modules with no lock file', `${INSTALLED_LIB}; rm package-lock.json`],
    ['node_modules that no installer made', `${INSTALLED_LIB}; rm node_modules/.package-lock.json`],
    ['node_modules with a tracked file', `git init -q; ${INSTALLED_LIB}; git add .; ${COMMIT}`],
    [
      'the same in a compressed index',
      `git init -q; ${INSTALLED_LIB}; mkdir n; touch n/a nod; git add .; git update-index --index-version 4`,
    ],
    ['bytecode with no source', 'mkdir __pycache__; echo code >__pycache__/gone.cpython-312.pyc'],
    ['.next in a project without next', 'mkdir -p .next/cache; echo {} >package.json; touch .next/cache/a'],
  ])('is saved whole: %s', async (_, given) => {
    expect(await afterUndo(given)).toMatchObject({ messages: [], missing: [] });
  });
});

describe('a rebuildable folder', () => {
  it('is left out, with the command that brings it back', async () => {
    const { here, messages } = await afterUndo(`git init -q; ${INSTALLED_LIB}; git add package.json`);
    expect(messages).toEqual(['app/node_modules is left out: `npm ci` in app installs it again']);
    expect(here.sh('ls app')).not.toContain('node_modules');
  });

  it.each([
    ['a patch', PATCH, 'lib/index.js'],
    [
      'a patch from before a later install',
      `sleep 0.5; ${PATCH}; touch node_modules/.package-lock.json`,
      'lib/index.js',
    ],
    ['a file with an old time', 'sleep 0.02; touch -d 2020-01-01 node_modules/lib/old.js', 'lib/old.js'],
    [
      'a package that is not locked',
      'mkdir node_modules/mine; touch node_modules/mine/a node_modules/.package-lock.json',
      'mine/a',
    ],
  ])('comes back with %s, and undo says what is missing', async (_, edit, file) => {
    const { here, items } = await afterUndo(`${INSTALLED_LIB}; ${edit}`);
    expect(here.sh('find app/node_modules -type f -printf "%P\\n"')).toBe(`${file}\n`);
    expect(items.filter(({ status }) => status !== 'exact')).toMatchObject([
      { key: `${here.cwd}/app/node_modules`, status: 'recreated', note: expect.stringContaining('npm ci') },
    ]);
  });

  it("keeps a person's files in a virtual environment", async () => {
    const { missing, messages } = await afterUndo(
      `${VENV}; sleep 0.02; echo edit >${SITE}/other.py; touch ${SITE}/mine.py .venv/bin/run`,
    );
    expect(missing).toEqual([`${SITE}/demo-1.0.dist-info/RECORD`, `${SITE}/demo.py`]);
    expect(messages).toEqual([expect.stringContaining('pip install demo==1.0')]);
  });

  it("keeps a person's files among cargo's", async () => {
    const { missing } =
      await afterUndo(`touch Cargo.toml; mkdir -p target/debug/{.fingerprint,deps} target/results; cd target; ${TAG}
      touch debug/{app,app.d,data.db,deps/a.rlib} results/a notes.txt`);
    expect(missing).toEqual([
      'target/CACHEDIR.TAG',
      'target/debug/app',
      'target/debug/app.d',
      'target/debug/deps/a.rlib',
    ]);
  });

  it("keeps what is not a known tool's in ~/.cache", async () => {
    const here = world();
    here.sh('mkdir -p ~/.cache/pip/http ~/.cache/mine; touch ~/.cache/{pip/http/a,pip/notes,mine/b}');
    await here.call('rm -r ~/.cache');
    await here.guard.undo();
    expect(here.sh('find ~/.cache -type f -printf "%P\\n" | sort')).toBe('mine/b\npip/notes\n');
  });

  it.each(['mv app/node_modules app/old', 'mkdir b; mv app/* b'])('goes back after `%s`', async (command) => {
    const here = world();
    here.sh(`mkdir app; cd app; ${INSTALLED_LIB}`);
    const before = here.tree();
    expect((await here.call(command)).coverage).toBe('full');
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.tree()).toBe(before);
  });

  const PROJECT = `mkdir -p app/src/__pycache__; cd app; ${INSTALLED_LIB}; ${VENV}; ln -s /bin/sh .venv/bin/python; touch src/a.py src/__pycache__/a.cpython-312.pyc{,.1405}`;
  const contents = (here: World) => here.sh('find . -printf "%p %y\\n" | sort; find . -type f | sort | xargs cat');

  it.each([
    ['mv app moved', false],
    ['mv app moved', true],
    ['mkdir -p a/b; mv app a/b', true],
    ['mv app moved; mkdir app', false],
  ])('is not saved, and moves back with its project after `%s` (in a script: %s)', async (command, inScript) => {
    const here = world();
    here.sh(PROJECT);
    const before = contents(here);
    const { gaps } = await (inScript ? hidden(here, command) : here.call(command));
    expect(gaps.map(({ code }) => code)).toContain('rebuildable');
    const { items } = await here.guard.undo();
    expect(items.filter(({ status }) => status !== 'exact')).toEqual([]);
    expect(contents(here)).toBe(before);
  });

  it('moves again when that undo is undone', async () => {
    const here = world();
    here.sh(PROJECT);
    await hidden(here, 'mv app moved');
    const moved = contents(here);
    await here.guard.undo({ id: (await here.guard.undo()).undo });
    expect(contents(here)).toBe(moved);
  });

  it('stays where it was installed after only the manifest was moved', async () => {
    const here = world();
    here.sh('echo readme >README');
    await hidden(here, `mkdir app; mv README app; cd app; ${INSTALLED_LIB}`);
    await here.guard.undo();
    expect(here.sh('ls . app')).toBe('.:\nREADME\napp\n\napp:\nnode_modules\n');
  });
});

describe('a call that changes what can be shown', () => {
  it('loses no package to the undo when it deletes the lock file', async () => {
    const here = world();
    here.sh(`${INSTALLED_LIB}; ${PATCH}`);
    const before = here.tree();
    await hidden(here, 'rm package-lock.json');
    expect((await here.guard.undo()).items.map(({ key }) => key)).toEqual([`${here.cwd}/package-lock.json`]);
    expect(here.tree()).toBe(before);
  });

  it('has changed only the lock file when it writes one', async () => {
    const here = world();
    here.sh(`${INSTALLED_LIB}; mv package-lock.json ~`);
    await hidden(here, 'cp ~/package-lock.json .');
    expect((await here.guard.undo()).items.map(({ key }) => key)).toEqual([`${here.cwd}/package-lock.json`]);
  });

  it('leaves the packages whole that it installed and patched', async () => {
    const here = world();
    await hidden(here, `${INSTALLED_LIB}; ${PATCH}`);
    const installed = here.tree('node_modules');
    await here.guard.undo();
    expect([here.sh('ls'), here.tree('node_modules')]).toEqual(['node_modules\n', installed]);
  });

  it('gives back a patch that it installed over, even one made since the last snapshot', async () => {
    const here = world();
    here.sh(INSTALLED_LIB);
    await sleep(150);
    await hidden(here, ':');
    here.sh(PATCH);
    await hidden(here, `rm -r node_modules; ${INSTALLED_LIB}`);
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.sh('cat node_modules/lib/*')).toBe('patched\n{}\n');
  });
});
