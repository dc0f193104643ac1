import fs from 'node:fs';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, it, vi } from 'vitest';
import { runHere } from '../../../support/served.ts';
import { world as newWorld, type World } from '../../../support/world.ts';

const SETTINGS = `mkdir -p ~/.ssh ~/.kube ~/.config/tool/profiles ~/dotfiles; cd
  echo key >.ssh/id_ed25519; chmod 600 .ssh/id_ed25519; chmod 700 .ssh; echo clusters >.kube/config; echo name >.gitconfig
  echo a=1 >.config/tool/tool.ini; echo work >.config/tool/profiles/work; echo aliases >dotfiles/zshrc; ln -s dotfiles/zshrc .zshrc`;

/** `tool` stands for a compiled program: no rule or probe sees what it does. */
function user(settings = {}): World {
  const world = newWorld({ local: true, watch: 'probes', ...settings });
  world.sh(SETTINGS);
  world.install({ tool: `cd && . ${world.root}/job` });
  return world;
}

function job(world: World, script: string): string {
  fs.writeFileSync(`${world.root}/job`, script);
  return 'tool';
}

async function undone(world: World, options = {}) {
  const { items } = await world.guard.undo({ yes: true, ...options });
  return Object.fromEntries(items.map(({ label, status }) => [label.replace(world.home, '~'), status]));
}

const listed = async (world: World, ...flags: string[]) => (await runHere(world, ['list', '--json', ...flags])).json();
const newest = async (world: World) => (await listed(world, '--all'))[0];

describe.each([
  ['a watch with only the probes', (world: World, command: string) => world.guard.run(command)],
  ['no watch', (world: World, command: string) => world.call(command)],
])('under %s', (_, make) => {
  it('brings back the settings that a program overwrote, removed or moved, from the service', async () => {
    const world = user();
    const before = world.tree();
    await make(
      world,
      job(
        world,
        `echo new >.kube/config; rm -r .ssh .config/tool/profiles; mv .gitconfig .gitconfig.old; : >.zshrc
        chmod 666 .config/tool/tool.ini; mkdir -p .config/other/a; echo b >.config/other/a/b`,
      ),
    );
    await world.forgetLocalCopies();
    await undone(world);
    expect(world.tree()).toBe(before);
  });

  it("takes back a call's changes to the project along with a setting", async () => {
    const world = user();
    world.sh('echo old >report.txt');
    await make(world, job(world, `echo new >.kube/config; echo new >${world.cwd}/report.txt`));
    expect(Object.values(await undone(world))).toEqual(['exact', 'exact']);
  });

  it('puts only what changed into the backup, and once', async () => {
    const world = user();
    await make(world, job(world, 'true'));
    const { items } = await newest(world);
    await make(world, job(world, 'echo new >.kube/config'));
    expect(await listed(world)).toMatchObject([{ items: items + 1, changed: 1 }]);
    await make(world, `${job(world, 'echo b=2 >.config/tool/tool.ini')} ~/.config/tool/tool.ini`);
    expect(await newest(world)).toMatchObject({ changed: 1 });
  });
});

it('keeps no setting in the clear, and none that is gone or never to be captured', async () => {
  const world = user();
  const copies = () => world.sh('find $UNREGRET_HOME -path "*/baseline/chunks/*" | wc -l');
  world.sh('echo only-copy-of-a-secret >~/.kube/config');
  await world.call(job(world, 'true'));
  expect(world.try('grep -r only-copy $UNREGRET_HOME').status).toBe(1);
  expect(copies()).toBe('6\n');

  world.sh('rm ~/.gitconfig');
  world.configure({ 'neverCapture.paths': ['~/.ssh', '*.ini'] });
  await world.call(job(world, 'rm .ssh/id_ed25519 .config/tool/tool.ini .kube/config'));
  expect(copies()).toBe('2\n');
  expect(await undone(world)).toEqual({ '~/.kube/config': 'exact' });
});

it("leaves out caches, browsers, harnesses' state and crowded folders, and names a large file that is lost", async () => {
  const world = user();
  const state = '.cache/a .config/tool/Cache/a .config/chat/Preferences .claude/projects/a .bash_history .crowded/1';
  world.sh(`cd; for file in ${state}; do mkdir -p $(dirname $file); echo 1 >$file; done
    touch .config/chat/Cookies .crowded/{2..300}; head -c 2000000 /dev/zero >.config/tool/large`);
  await world.call(job(world, `for file in ${state} .config/tool/large; do echo 2 >>$file; done`));
  expect(await listed(world)).toEqual([]);

  await world.call(job(world, ': >.config/tool/large'));
  expect(await newest(world)).toMatchObject({ lost: 1 });
  await undone(world);
  expect(fs.existsSync(`${world.home}/.config/tool/large`)).toBe(true);
});

it('opens no setting while none has changed', async () => {
  const world = user();
  await sleep(150);
  await world.call(job(world, 'true'));
  const spies = [vi.spyOn(fs, 'openSync'), vi.spyOn(fs, 'readFileSync')];
  await world.call('tool');
  const opened = spies.flatMap((spy) => spy.mock.calls.map(([file]) => String(file)));
  vi.restoreAllMocks();
  expect(opened.some((file) => file.includes('/baseline/'))).toBe(true);
  expect(opened.filter((file) => /\/\.(ssh|kube|config\/tool)\//.test(file))).toEqual([]);
});

describe("a setting that may be someone else's", () => {
  const edit = 'echo mine >~/.gitconfig';

  async function expectKept(world: World) {
    expect(await undone(world)).toEqual({ '~/.kube/config': 'exact', '~/.gitconfig': 'conflict' });
    expect(world.sh('cat ~/.gitconfig ~/.kube/config')).toBe('mine\nclusters\n');
  }

  it('stays while it is open in an editor, unless the undo is forced', async () => {
    const world = user();
    world.sh('touch ~/.gitconfig.swp');
    await world.call(job(world, ': >.kube/config'), { during: `${edit}; rm ~/.gitconfig.swp` });
    const { id } = await newest(world);
    await expectKept(world);
    await undone(world, { id, force: true });
    expect(world.sh('cat ~/.gitconfig')).toBe('name\n');
  });

  it('stays if another program has it open for writing', async () => {
    const world = user();
    const descriptor = fs.openSync(`${world.home}/.gitconfig`, 'r+');
    await world.call(job(world, ': >.kube/config'), { during: edit });
    fs.closeSync(descriptor);
    await expectKept(world);
  });

  it('stays if it also keeps changing between calls', async () => {
    const world = user();
    for (const version of [1, 2]) {
      await world.call(job(world, 'true'));
      world.sh(`echo ${version} >~/.gitconfig`);
    }
    await world.call(job(world, ': >.kube/config'), { during: edit });
    await expectKept(world);
  });

  it("stays if another call's tool edited it", async () => {
    const world = user();
    const call = { tool: 'shell', input: { command: job(world, ': >.kube/config') }, id: 'slow' };
    await world.guard.before(call);
    world.sh('tool');
    await world.call(edit, { session: 'other' });
    await world.guard.after(call);
    await undone(world, { id: (await listed(world))[1].id });
    expect(world.sh('cat ~/.gitconfig ~/.kube/config')).toBe('mine\nclusters\n');
  });
});

it('is not taken if the watch is off', async () => {
  const world = user({ watch: 'off' });
  await world.call(job(world, 'true'));
  expect(world.sh('find $UNREGRET_HOME -name baseline')).toBe('');
});
