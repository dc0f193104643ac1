import fs from 'node:fs';
import { expect, it, onTestFinished } from 'vitest';
import { Capturing } from '../../sdk/core/capture/backup.ts';
import { limitsFor } from '../../sdk/core/context.ts';
import { Engine } from '../../sdk/core/protect/engine.ts';
import { files } from '../../sdk/kinds/files/index.ts';
import { resolveFiles } from '../../sdk/kinds/files/scope/scope.ts';
import { seeded } from '../support/random.ts';
import { runHere } from '../support/served.ts';
import { newBackup } from '../support/service.ts';
import { type World, world } from '../support/world.ts';
import { Ledger } from './rig/ledger.ts';

// Every path here is a few levels below the scratch folder, so a check that fails still writes inside it.

const OWNER = { mode: 0o777, uid: process.getuid(), gid: process.getgid(), mtime: '0' };

function machine() {
  const here = world();
  here.sh('mkdir inside ~/outside; echo kept >~/outside/kept; ln -s ~/outside inside/old-link');
  return here;
}

async function contextOf(here: World, drivers = []) {
  const engine = new Engine();
  onTestFinished(() => engine.close());
  return engine.context({ env: here.env, cwd: here.cwd, drivers });
}

/** A record, sealed with the vault's real key, that claims to be of `inside` and holds these items. */
async function forge(here: World, items: object[], kind = 'files') {
  const context = await contextOf(here, [
    {
      ...files,
      ordered: false,
      read: async function* () {
        yield* items;
      },
    },
  ]);
  const target = { paths: [{ path: `${here.cwd}/inside`, recursive: true }] };
  const step = { kind: 'files', target, tier: 2 as const, reason: 'forged' };
  const backup = new Capturing(context, { tool: 'shell', input: { command: 'forged' }, cwd: here.cwd }, {});
  const scope = resolveFiles(target, limitsFor(context, {}));
  await backup.capture([{ step: Object.assign({ toJSON: () => ({ ...step, kind }) }, step), scope }], Infinity);
  await backup.record({ title: 'forged' });
  return backup.id;
}

function fileAt(key: string) {
  return { key, meta: { ...OWNER, type: 'file' }, content: { size: 4, open: () => [Buffer.from('evil')] } };
}

it.each([1, 2, 3, 4, 5, 6])('a forged record writes only inside its targets (seed %i)', async (seed) => {
  const here = machine();
  const random = seeded(seed);
  const outside = `${here.home}/outside`;
  const items = new Map<string, object>();
  for (let count = 0; count < 60; count++) {
    const names = Array.from({ length: 1 + random.below(3) }, () =>
      random.pick(['a', 'b', 'old-link', 'kept', '.', '']),
    );
    const from = random.pick([...Array(4).fill(`${here.cwd}/inside`), `${here.cwd}/inside/../../../outside`, outside]);
    const key = [from, ...names].join('/');
    const link = { key, meta: { ...OWNER, type: 'link', target: random.pick([outside, `${outside}/kept`]) } };
    items.set(key, random.pick([fileAt(key), link, { key, meta: { ...OWNER, type: 'folder' } }]));
  }
  const id = await forge(here, [...items.values()]);
  const before = here.tree(outside);
  const commands = [
    ['export', id, 'exported'],
    ['restore', 'inside', '--to', 'copied'],
    ['undo', id, '--yes', '--force'],
    ['undo', id, '--yes', '--force'],
  ];
  for (const command of commands) {
    const { status, stderr } = await runHere(here, command);
    expect([status, here.tree(outside)], `${command}: ${stderr}`).toEqual([3, before]);
    expect(here.sh('ls -A ~ ~/work | tr "\\n" " "')).toBe(`${here.home}: outside work  ${here.home}/work: app `);
  }
  expect(here.sh('ls -A')).toBe('copied\nexported\ninside\n');
  expect(fs.readdirSync(`${here.cwd}/inside`).length).toBeGreaterThan(1);
});

it("a forged step's kind does not lead an export out of its folder", async () => {
  const here = machine();
  const id = await forge(here, [fileAt('item')], '../inside/old-link/kind');
  const before = here.tree(`${here.home}/outside`);
  await runHere(here, ['export', id, 'exported']);
  expect(here.tree(`${here.home}/outside`)).toBe(before);
  expect(here.sh('find exported -name 0.bin -exec cat {} +')).toBe('evil');
});

it('a record that does not open hides no other from list, log and undo, and verify names it', async () => {
  const here = world();
  const ledger = new Ledger(here);
  const { id, folder, tree } = await ledger.call();
  await here.guard.flush();
  const { vault, service } = (await contextOf(here)).account;
  const forged = await service.client.backups.commit(newBackup(vault.id, { id: 'zzzzzzzzzzzzzzzz' }));
  for (const command of [['list'], ['log', folder], ['undo', '--yes']]) {
    const { status, stdout, stderr } = await runHere(here, command);
    expect([status, stdout, stderr]).toEqual([0, expect.stringContaining(id), expect.stringContaining(forged.id)]);
  }
  expect(here.tree(folder)).toBe(tree);
  expect((await runHere(here, ['verify', '--json'])).json().damaged).toMatchObject([{ id: forged.id }]);
});
