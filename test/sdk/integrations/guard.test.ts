import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { normaliseRemote } from '../../../sdk/core/workspace.ts';
import { createGuard, defineDriver, type Protection, Stopped } from '../../../sdk/index.ts';
import { restartableService } from '../../support/restartable.ts';
import { world } from '../../support/world.ts';

function flagsIn(store: Map<string, string>) {
  return defineDriver({
    kind: 'flags',
    resolve: async ({ names }: { names: string[] }) => names,
    async *read(names) {
      for (const key of names) if (store.has(key)) yield { key, meta: store.get(key) as string };
    },
    async *apply(changes) {
      for await (const { key, to } of changes) {
        if (to) store.set(key, to.meta);
        else store.delete(key);
        yield { key, status: 'applied' };
      }
    },
  });
}

describe('a guard', () => {
  it('protects a wrapped tool, also one that throws, and passes a read-only one', async () => {
    const here = world();
    here.sh('echo plan >plan.md');
    const seen: Protection[] = [];
    const tools = { remove: ({ file }: { file: string }) => [file], look: 'read-only' } as const;
    const guard = here.newGuard({ tools, onProtected: (protection) => seen.push(protection) });
    const remove = guard.wrap('remove', ({ file }: { file: string }) => {
      fs.rmSync(`${here.cwd}/${file}`);
      throw new Error('half done');
    });
    await expect(remove({ file: 'plan.md' })).rejects.toThrow('half done');
    expect(await guard.wrap('look', () => 7)()).toBe(7);
    expect(seen).toMatchObject([{ verdict: 'known', coverage: 'full' }, { verdict: 'read-only' }]);
    await guard.undo();
    expect(here.sh('cat plan.md')).toBe('plan\n');
  });

  it("undoes a developer's own kind of state, and checks it by reading again", async () => {
    const store = new Map([
      ['z', 'on'],
      ['a', 'on'],
    ]);
    const driver = flagsIn(store);
    const tools = { reset: () => [{ kind: 'flags', target: { names: ['z', 'new', 'a'] } }] };
    const here = world();
    const guard = here.newGuard({ tools, drivers: [driver] });
    await guard.wrap('reset', () => store.set('z', 'off').set('new', 'on').delete('a'))();

    const liar = { ...driver, apply: async function* () {} };
    const pretended = await here.newGuard({ drivers: [liar] }).undo();
    expect(pretended.items.map(({ status }) => status)).toEqual(['failed', 'failed', 'failed']);
    await guard.undo();
    expect(Object.fromEntries(store)).toEqual({ a: 'on', z: 'on' });
  });

  it('gives up on a driver that never answers, and does not make the call', async () => {
    const stuck = { ...flagsIn(new Map()), resolve: () => new Promise<string[]>(() => {}) };
    const tools = { reset: () => [{ kind: 'flags', target: {} }] };
    const guard = world({ local: true, deadlineSeconds: 0.2 }).newGuard({ tools, drivers: [stuck] });
    const error = await guard
      .wrap('reset', () => expect.unreachable())()
      .catch((thrown) => thrown);
    expect(error).toBeInstanceOf(Stopped);
    expect(error.protection).toMatchObject({ coverage: 'none', gaps: [{ code: 'deadline' }] });
  });

  it("undoes the call that broke the project's settings", async () => {
    const here = world();
    here.sh('echo {} >.unregret.json');
    await here.call('echo broken >.unregret.json');
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.sh('cat .unregret.json')).toBe('{}\n');
  });

  it.each([() => 'a', async () => ['a'], 'readonly'])('names a tool that is described by %s', async (remove) => {
    const guard = createGuard({ env: world(null).env, tools: { remove } });
    await expect(guard.before({ tool: 'remove', input: {} })).rejects.toThrow('tools.remove must give');
  });

  it('names the field of a malformed call', async () => {
    const here = world();
    await expect(here.guard.before({ tool: 'shell', input: { cmd: 'ls' } })).rejects.toThrow('input.command');
  });
});

describe('policy', () => {
  it("can be tightened by a project's file, and never loosened", async () => {
    const service = await restartableService();
    const here = world(service.settings);
    await service.admin.policy.set({ onGap: 'deny', privacy: { neverCapture: { paths: ['*.pem'] } } });
    here.sh(`touch a.pem b.key; echo '{"onGap": "warn", "neverCapture": {"paths": ["*.key"]}}' >.unregret.json`);
    expect(await here.call('rm a.pem b.key')).toMatchObject({
      action: 'deny',
      gaps: [{ code: 'excluded' }, { code: 'excluded' }],
    });
  });

  it('applies from the very next call', async () => {
    const service = await restartableService();
    const here = world(service.settings);
    here.sh('touch a b.pem');
    await here.call('rm a');
    await service.admin.policy.set({ onGap: 'warn', privacy: { neverCapture: { paths: ['*.pem'] } } });
    expect((await here.call('rm b.pem')).action).toBe('warn');
  });
});

it.each([
  ['https://user:secret@Example.com:8443/team/app.git/', 'example.com/team/app'],
  ['git@example.com:team/app.git', 'example.com/team/app'],
  ['ssh://git@example.com/team/app', 'example.com/team/app'],
  ['/srv/git/app.git', undefined],
  ['file:///srv/git/app.git', undefined],
])('the project of the remote %s is %s', (remote, project) => {
  expect(normaliseRemote(remote)).toBe(project);
});
