import { spawn } from 'node:child_process';
import fs from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Engine } from '../../../../sdk/core/protect/engine.ts';
import type { UndoReport } from '../../../../sdk/index.ts';
import { machineOf } from '../../../../sdk/integrations/console/machine.ts';
import { world } from '../../../support/world.ts';

const endings = ({ items }: UndoReport) => items.map(({ key, status }) => `${key.split('/').at(-1)} ${status}`).sort();
const shell = (command: string, more = {}) => ({ tool: 'shell', input: { command }, session: 'session', ...more });

function project() {
  const here = world();
  here.sh('git init -q; echo a >a; echo b >b; echo c >c');
  const opaque = async (script: string, more = {}) => {
    const call = shell('unknown-tool', { id: script, ...more });
    const { id } = await here.guard.before(call);
    here.sh(script);
    await here.guard.after(call);
    return id;
  };
  const engine = () => {
    const made = new Engine();
    onTestFinished(() => made.close());
    return made;
  };
  return { here, opaque, engine };
}

describe('a background call', () => {
  it("costs neither the person's work nor another session's when its session is undone", async () => {
    const { here, opaque } = project();
    await opaque('true', { background: true });
    await here.call('echo agent >a');
    await here.call('echo theirs >b', { session: 'other' });
    here.sh('echo mine >>a; rm c');
    const report = await here.guard.undo({ session: 'session', yes: true });
    expect([report.ok, endings(report)]).toEqual([false, ['a conflict', 'c conflict']]);
    expect(here.sh('cat a b; ls')).toBe('agent\nmine\ntheirs\na\nb\n');
  });

  it('has what it did before it went to the background taken back', async () => {
    const { here, opaque } = project();
    await opaque('echo job >a; touch made', { background: true });
    expect(endings(await here.guard.undo())).toEqual(['a exact', 'made exact']);
  });

  it('casts no doubt on later calls, and is passed over while only later work differs', async () => {
    const { here, opaque } = project();
    await here.call('rm c');
    const server = await opaque('true', { background: true });
    await opaque('touch migration; echo changed >a');
    here.sh('echo mine >b');
    expect(endings(await here.guard.undo())).toEqual(['a exact', 'migration exact']);
    const report = await here.guard.undo();
    expect([endings(report), report.passedOver?.map(({ id }) => id)]).toEqual([['c exact'], [server]]);
  });

  it.runIf(process.platform === 'linux')("leaves a running server's log out of a call's undo", async () => {
    const { here, opaque } = project();
    const log = fs.openSync(`${here.cwd}/dev.log`, 'a');
    const server = spawn('cat', { stdio: ['pipe', log, 'ignore'] });
    fs.closeSync(log);
    onTestFinished(() => void server.kill());
    await opaque('echo request >>dev.log; rm a');
    const report = await here.guard.undo();
    expect([report.ok, endings(report)]).toEqual([true, ['a exact', 'dev.log kept']]);
  });
});

describe('a call that never reports back', () => {
  it('ends at the next prompt, so what the person does afterwards is not in question', async () => {
    const { here } = project();
    await here.call('echo bad >a');
    await here.guard.before(shell('unknown-tool; rm -f b'));
    await here.guard.prompted('No.', 'session');
    here.sh('rm b; echo mine >c');
    expect(endings(await here.guard.undo({ force: true }))).toEqual(['a exact']);
    expect(here.sh('cat a c; ls')).toBe('a\nmine\na\nc\n');
  });

  it('is passed over, with a word, if files were only edited since', async () => {
    const { here } = project();
    await here.call('echo bad >a');
    const { id } = await here.guard.before(shell('unknown-tool'));
    here.sh('echo mine >b');
    const report = await here.guard.undo({ yes: true });
    expect([endings(report), report.passedOver?.[0]?.id]).toEqual([['a exact'], id]);
  });

  it('brings back what went missing before the next prompt', async () => {
    const { here } = project();
    await here.guard.before(shell('unknown-tool'));
    here.sh('rm a');
    await here.guard.prompted('Stop!', 'session');
    here.sh('rm b');
    expect(endings(await here.guard.undo())).toEqual(['a exact']);
  });

  it('is recorded whole if it does report back after a prompt', async () => {
    const { here } = project();
    const call = shell('unknown-tool');
    await here.guard.before(call);
    await here.guard.prompted('While you are at it…', 'session');
    await here.guard.flush();
    here.sh('echo late >a');
    await here.guard.after(call);
    await here.forgetLocalCopies();
    expect(endings(await here.guard.undo())).toEqual(['a exact']);
  });

  it('has its end recorded on the service after an hour', async () => {
    const { here } = project();
    await here.guard.before(shell('rm a'));
    await here.guard.prompted('No.', 'session');
    const now = vi.spyOn(Date, 'now').mockReturnValue(Date.now() + 2 * 3_600_000);
    await here.guard.prompted('Hello.', 'another').finally(() => now.mockRestore());
    await here.forgetLocalCopies();
    here.sh('rm a');
    await expect(here.guard.undo()).rejects.toThrow('nothing to undo');
  });

  it('takes no change from a call that ran while it waited, once it is known to be refused', async () => {
    const { here, opaque } = project();
    await here.guard.before(shell('rm b', { session: 'other' }));
    await opaque('echo agent >a; touch made');
    expect(endings(await here.guard.undo())).toEqual(['a exact', 'made exact']);
  });
});

it('takes back overlapping calls of one session with no question', async () => {
  const { here, opaque } = project();
  const long = shell('unknown-tool', { id: 'long' });
  await here.guard.before(long);
  await opaque('echo one >a; touch made');
  here.sh('echo two >a');
  await here.guard.after(long);
  expect((await here.guard.undo({ session: 'session' })).ok).toBe(true);
  expect(here.sh('cat a; ls')).toBe('a\na\nb\nc\n');
});

it('does not overwrite what the person saved while the call waited for permission', async () => {
  const { here, engine } = project();
  const [guard, call] = [engine(), { ...shell('unknown-tool'), cwd: here.cwd }];
  const now = vi.spyOn(Date, 'now').mockReturnValue(Date.now() - 60_000);
  await guard.before(here, call).finally(() => now.mockRestore());
  here.sh(`echo mine | tee a new; touch -d '30 seconds ago' a new; echo agent | tee b made`);
  await guard.after(here, call, { lasted: 50 });
  expect(endings(await here.guard.undo({ yes: true }))).toEqual(['a conflict', 'b exact', 'made exact', 'new kept']);
});

it('remembers days later that a call was refused, also where no prompt is heard', async () => {
  const { here, engine } = project();
  const [guard, call] = [engine(), { ...shell('unknown-tool'), cwd: here.cwd }];
  await guard.before(here, call);
  await guard.refused(here, call);
  here.sh('rm a');
  vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 2 * 86_400_000 });
  onTestFinished(() => void vi.useRealTimers());
  await here.call('rm b');
  expect(endings(await here.guard.undo({ session: 'session', yes: true }))).toEqual(['b exact']);
});

it('keeps the only copy of a file that the call moved in from a place that was not saved', async () => {
  const { here, opaque } = project();
  here.sh('echo only >~/download; sleep 0.05');
  await opaque('mv ~/download .; mv a moved; cp -p b copy');
  expect(endings(await here.guard.undo())).toEqual(['a exact', 'copy exact', 'download kept', 'moved exact']);
});

describe('consent', () => {
  it('holds only for what the preview showed', async () => {
    const { here } = project();
    await here.call('echo agent | tee a b c');
    here.sh('echo mine | tee a b');
    const confirm = async () => (here.sh('echo newer | tee b c') ? ('sure' as const) : 'no');
    expect(endings(await here.guard.undo({ force: true, confirm }))).toEqual(['a exact', 'b conflict', 'c conflict']);
    expect(here.sh('cat a b c')).toBe('a\nnewer\nnewer\n');
  });

  it.each(['a', 'b'])('in the console is refused once %s has changed since a forced preview', async (edited) => {
    const { here, engine } = project();
    const { id = '' } = await here.call('echo agent | tee a b');
    here.sh('echo mine >a');
    const guard = engine();
    const machine = machineOf(() => guard.context(here));
    const { digest } = await machine.preview(id, { force: true });
    here.sh(`echo newer >${edited}`);
    expect(await machine.undo(id, { digest, force: true, unsure: false })).toBeUndefined();
    expect(here.sh(`cat ${edited}`)).toBe('newer\n');
  });

  it('is given item by item, and an item that the person keeps leaves the call undone', async () => {
    const { here } = project();
    await here.call('echo agent | tee a b', { reported: false });
    const report = await here.guard.undo({ confirm: async ({ items }) => items.slice(0, 1) });
    expect([report.ok, endings(report)]).toEqual([true, ['a exact', 'b kept']]);
    await expect(here.guard.undo()).rejects.toThrow('nothing to undo');
  });
});
