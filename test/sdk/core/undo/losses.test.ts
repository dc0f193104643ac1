import { describe, expect, it } from 'vitest';
import { defineDriver, Stopped } from '../../../../sdk/index.ts';
import { world } from '../../../support/world.ts';

const OPAQUE = { tool: 'shell', input: { command: 'unknown-tool' }, session: 'session' };

function project(settings = {}) {
  const here = world({ local: true, 'snapshot.fileMegabytes': 0.01, ...settings });
  here.sh('head -c 20000 /dev/urandom >big; echo a >a');
  const opaque = async (script: string) => {
    const before = await here.guard.before(OPAQUE);
    here.sh(script);
    return { ...before, after: await here.guard.after(OPAQUE) };
  };
  return { here, opaque };
}

describe('state that a snapshot left out', () => {
  it.each([
    ['past the limit for a file', ': >big', 'was changed', {}],
    ['past the limit for a file', 'head -c 20000 /dev/urandom >big', 'was changed', {}],
    ['past the limit for a snapshot', 'echo >>big', 'was changed', { snapshot: { megabytes: 0.01 } }],
    ['never captured', 'rm big', 'is gone', { neverCapture: { paths: ['big'] } }],
  ])('%s is named after `%s`, and undo stops there', async (_, script, fate, settings) => {
    const { here, opaque } = project(settings);
    await here.call('echo good >a');
    expect(await opaque('true')).toMatchObject({ action: 'pass', after: { message: undefined } });
    const { id, after } = await opaque(script);
    expect(after.message).toContain(`${here.cwd}/big ${fate}`);

    const report = await here.guard.undo({ yes: true });
    expect(report).toMatchObject({ ok: false, backups: [{ id, lost: 1 }], items: [{ status: 'lost' }] });
    expect(here.sh('cat a')).toBe('good\n');
    expect((await here.guard.undo()).ok).toBe(true);
  });

  it('is no loss if a rule saved it for the same call', async () => {
    const { here } = project();
    await here.call('rm big; unknown-tool');
    expect(await here.guard.undo()).toMatchObject({ ok: true, backups: [{ lost: undefined }] });
    expect(here.sh('ls')).toBe('a\nbig\n');
  });

  it('does not keep a file that has grown past the limit from being taken back', async () => {
    const { here, opaque } = project();
    await opaque('cp big a; cp big dump');
    const { items } = await here.guard.undo();
    expect(items.map(({ status }) => status)).toEqual(['exact', 'kept']);
  });

  it('is named by the hook and the commands, which exit with 3', () => {
    const { here } = project();
    here.hook('PreToolUse', 'unknown-tool');
    here.sh('rm big');
    expect(here.hook('PostToolUse', 'unknown-tool').json().systemMessage).toContain('/big is gone');
    expect(here.unregret(['list']).stdout).toMatch(/\[1 lost\].*unknown-tool\n.*\/big is gone/);
    expect(here.unregret(['undo', '--yes'])).toMatchObject({
      status: 3,
      stdout: expect.stringMatching(/lost +\S+\/big/),
    });
  });

  it('is mentioned once a session if its loss could not show, and undo does not go past such a call', async () => {
    const { here } = project({ 'snapshot.seconds': 0.01 });
    await here.call('echo good >a');
    const stuck = defineDriver({
      kind: 'files',
      resolve: () => new Promise(() => {}),
      async *read() {},
      async *apply() {},
    });
    const guard = here.newGuard({ drivers: [stuck] });
    const said = [];
    for (const session of ['one', 'one', 'two']) {
      said.push((await guard.before({ ...OPAQUE, session })).message?.includes('not enough time'));
      await guard.after({ ...OPAQUE, session });
    }
    expect(said).toEqual([true, undefined, true]);
    expect(await here.guard.undo()).toMatchObject({ ok: false, backups: [{ session: 'two' }] });
  });
});

it('never says that a call with unseen effects changed nothing', async () => {
  const { here, opaque } = project();
  const { id } = await opaque('true');
  await expect(here.guard.undo()).rejects.toThrow(new RegExp(`${id}.*may have changed something`));
  await expect(here.guard.undo({ session: 'session' })).rejects.toThrow('may have changed something');
  expect(here.unregret(['list', '--all']).stdout).toContain('none seen');
});

describe('a stopped call', () => {
  const command = 'rm -f "$(unknown-tool)" a';

  it('is not shown as stopped once it has run, and its undo is not green', async () => {
    const { here } = project();
    await here.guard.run(command, { confirm: () => true });
    const report = await here.guard.undo();
    expect(report).toMatchObject({ ok: false, backups: [{ stopped: undefined, lost: 1 }] });
    expect(here.sh('cat a')).toBe('a\n');
  });

  it('is passed over if it did not run', async () => {
    const { here } = project();
    const { id } = await here.call('echo bad >b');
    await expect(here.guard.run(command)).rejects.toThrow(Stopped);
    here.sh('rm a');
    expect((await here.guard.undo()).backups[0]?.id).toBe(id);
  });
});

it('is not blocked by an item that it cannot back up and would not touch', async () => {
  const rows = new Map([['small', 1]]);
  const driver = defineDriver({
    kind: 'rows',
    resolve: async () => 'all',
    async *read() {
      yield { key: 'large/', prefix: true, gap: { code: 'too-large', message: 'large is large', blocking: false } };
      for (const [key, meta] of rows) yield { key, meta };
    },
    async *apply(changes) {
      for await (const { key, to } of changes)
        if (to && rows.set(key, to.meta as number)) yield { key, status: 'applied' };
    },
  });
  const guard = world().newGuard({ drivers: [driver], tools: { drop: () => [{ kind: 'rows', target: {} }] } });
  await guard.wrap('drop', () => rows.clear())();
  expect([(await guard.undo()).ok, rows.size]).toEqual([true, 1]);
});
