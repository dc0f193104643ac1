import { describe, expect, it } from 'vitest';
import type { UndoReport } from '../../../../sdk/index.ts';
import { seeded } from '../../../support/random.ts';
import { world } from '../../../support/world.ts';

/** How each item ended, by its last name. */
const endings = ({ items }: UndoReport) =>
  Object.fromEntries(items.map(({ key, status }) => [key.split('/').at(-1), status]));
const shell = (command: string, session: string) => ({ tool: 'shell', input: { command }, session });

function notes() {
  const here = world();
  here.sh('echo a >a; echo b >b; echo c >c');
  return here;
}

describe('undo', () => {
  it('leaves a conflict alone, stays on that call, and overwrites it only by force', async () => {
    const here = notes();
    await here.call('rm c');
    await here.call('echo agent | tee a b');
    here.sh('echo mine >b');
    const first = await here.guard.undo({ yes: true });
    expect([first.ok, endings(first)]).toEqual([false, { a: 'exact', b: 'conflict' }]);
    expect(here.sh('cat a b')).toBe('a\nmine\n');

    const forced = await here.guard.undo({ force: true });
    expect(here.sh('cat a b; ls')).toBe('a\nb\na\nb\n');
    await here.guard.undo({ id: forced.undo });
    expect(here.sh('cat b')).toBe('mine\n');
  });

  it('walks back call by call, passing over undos, refused calls and calls that changed nothing', async () => {
    const here = notes();
    await here.call('rm a');
    await here.call('rm b');
    await here.call('rm -f nothing');
    await here.guard.before(shell('rm c', 'refused'));
    expect(endings(await here.guard.undo())).toEqual({ b: 'exact' });
    const last = await here.guard.undo();
    expect(endings(last)).toEqual({ a: 'exact' });
    await expect(here.guard.undo()).rejects.toThrow('nothing to undo');

    await here.guard.undo({ id: last.undo });
    expect(endings(await here.guard.undo())).toEqual({ a: 'exact' });
  });

  it("takes this workspace's newest change, and any workspace's from outside them", async () => {
    const here = notes();
    here.sh('mkdir ~/other ~/neither; echo x >~/other/x');
    await here.call('rm a b');
    await here.newGuard({ cwd: `${here.home}/other` }).run('echo y >x');
    const names = async (cwd: string) => Object.keys(endings(await here.newGuard({ cwd }).undo({ dryRun: true })));
    expect(await names(here.cwd)).toEqual(['a', 'b']);
    expect(await names(`${here.home}/neither`)).toEqual(['x']);
  });

  it('changes nothing in a preview, and only what `only` names', async () => {
    const here = notes();
    await here.call('rm a b');
    expect(endings(await here.guard.undo({ dryRun: true }))).toEqual({ a: 'ready', b: 'ready' });
    await here.guard.undo({ only: ['b'] });
    expect(here.sh('ls')).toBe('b\nc\n');
    await here.guard.undo();
    expect(here.sh('ls')).toBe('a\nb\nc\n');
  });

  it('keeps a folder that the call made while later work is in it', async () => {
    const here = notes();
    await here.call('mkdir out && cp a out/');
    here.sh('echo mine >out/mine');
    const report = await here.guard.undo();
    expect([report.ok, endings(report)]).toEqual([true, { out: 'kept', a: 'exact' }]);
  });

  it('takes back a mode and keeps a later edit, and the other way round', async () => {
    const here = notes();
    await here.call('chmod 777 a; echo agent >b');
    here.sh('echo mine >a; chmod 600 b; touch b');
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.sh('cat a b; stat -c %a a b')).toBe('mine\nb\n644\n600\n');
  });

  it('with no after record, brings back what is missing, asks about what differs, and removes nothing', async () => {
    const here = notes();
    await here.call('rm a; echo agent >b; echo new >d', { reported: false });
    expect(endings(await here.guard.undo())).toEqual({ a: 'exact', b: 'conflict', d: 'kept' });
    expect(here.sh('cat a b d')).toBe('a\nagent\nnew\n');
    await here.guard.undo({ yes: true });
    expect(here.sh('cat a b d')).toBe('a\nagent\nnew\n');
    await here.guard.undo({ confirm: async ({ items }) => items.filter(({ status }) => status === 'unsure') });
    expect(here.sh('cat a b d')).toBe('a\nb\nnew\n');
  });

  it('takes back any sequence of calls as a session, and foresees that it will', async () => {
    const random = seeded(7);
    const name = () => random.pick(['a', 'b', 'c', 'd', 'd/a', 'd/e', 'd/e/b']);
    const commands = [
      () => `rm -rf ${name()}`,
      () => `mv ${name()} ${name()}`,
      () => `cp -r ${name()} ${name()}`,
      () => `mkdir -p ${name()}`,
      () => `echo ${random.below(99)} >>${name()}`,
      () => `chmod ${random.pick([700, 750, 755])} ${name()}`,
    ];
    const here = notes();
    for (const session of ['one', 'two', 'three']) {
      const before = here.tree();
      for (let call = 0; call < 12; call++) await here.call(random.pick(commands)(), { session });
      const after = here.tree();
      expect((await here.guard.undo({ session, dryRun: true })).ok).toBe(true);
      const report = await here.guard.undo({ session });
      expect([report.ok, here.tree()]).toEqual([true, before]);
      await here.guard.undo({ id: report.undo });
      expect(here.tree()).toBe(after);
    }
  });
});

describe('undo of an opaque call', () => {
  const opaque = `"$(command -v node)" -e "eval(atob('${btoa("fs.rmSync('a'); fs.writeFileSync('made', '')")}'))"`;

  it("marks a person's edit during the call, and keeps their edits after it", async () => {
    const here = notes();
    expect((await here.call(opaque, { during: 'echo during >b' })).coverage).toBe('partial');
    here.sh('echo later >c');
    const { items } = await here.guard.undo({ dryRun: true });
    expect(items.map(({ note }) => note)).toEqual(Array(3).fill('changed during the call'));
    await here.guard.undo({ only: ['a', 'made'] });
    expect(here.sh('ls; cat a b c')).toBe('a\nb\nc\na\nduring\nlater\n');
  });

  it("leaves a second agent's edits alone", async () => {
    const here = notes();
    const call = shell(opaque, 'first');
    const { id } = await here.guard.before(call);
    here.sh(opaque);
    await here.call('echo second | tee b new', { session: 'second' });
    await here.guard.after(call);

    const report = await here.guard.undo({ id, yes: true });
    expect([report.ok, endings(report)]).toEqual([true, { a: 'exact', made: 'exact', b: 'kept', new: 'kept' }]);
    await here.guard.undo({ session: 'second' });
    expect(here.sh('ls; cat b')).toBe('a\nb\nc\nb\n');
  });

  it('removes nothing and asks about the rest when two opaque calls overlap', async () => {
    const here = notes();
    const call = shell('./unknown-tool', 'first');
    const { id } = await here.guard.before(call);
    await here.call(opaque, { session: 'second', during: 'echo either >b' });
    await here.guard.after(call);
    expect(endings(await here.guard.undo({ id }))).toEqual({ a: 'exact', b: 'conflict', made: 'kept' });
  });
});
