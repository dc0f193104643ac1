import fs from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Client } from '../../sdk/client/index.ts';
import { commandLine } from '../../shared/shell/quote.ts';
import { canMount } from '../support/mounts.ts';
import { restartableService } from '../support/restartable.ts';
import { scratch } from '../support/scratch.ts';
import { runHere } from '../support/served.ts';
import { CLI, world } from '../support/world.ts';
import { Ledger } from './rig/ledger.ts';
import { eventOf, launch, serveIn, start, stopResident } from './rig/processes.ts';

const HOUR = 3_600_000;

describe.skipIf(!canMount())('a disk that is full to the last block', () => {
  it.each(['local mode', 'a service'])('stops a call, and lets undo remove what filled it, with %s', async (mode) => {
    const here = world(mode === 'local mode' ? { local: true } : (await restartableService()).settings);
    const ledger = new Ledger(here);
    await ledger.call();
    await here.forgetLocalCopies();
    const spared = ledger.prepare();
    const filling = { command: 'head -c 100000000 /dev/zero >filler', session: 'filling', cwd: here.cwd };
    const events = [eventOf('PreToolUse', filling), eventOf('PostToolUse', filling), eventOf('PreToolUse', spared)];
    // The scratch folder is copied onto a small disk that only this script sees, and copied back at the end.
    const script = `
      unregret() { ${commandLine([process.execPath, CLI])} "$@"; }
      root=$1 outside=$2 cwd=$PWD
      mount --bind "$root" "$outside" && mount -t tmpfs -o size=8m small "$root" || exit
      cp -a "$outside"/. "$root" && cd "$cwd" || exit
      echo "$3" | unregret hook claude-code; unregret flush >/dev/null; unregret stop >/dev/null
      ${filling.command} 2>/dev/null
      echo "$4" | unregret hook claude-code
      cat /dev/zero >>more 2>/dev/null
      echo "$5" | unregret hook claude-code | grep -o '"ask".*disk is full' | cut -c1-5
      unregret stop >/dev/null; cat /dev/zero >>more 2>/dev/null
      unregret list | grep -c '>filler'
      unregret undo --yes 2>&1 | grep -o 'the disk is full. .--force'
      unregret undo --yes --force >&2; echo "undo $?"; ls
      unregret stop >/dev/null
      rm -r "$outside/unregret"; cp -a "$root/unregret" "$outside"`;
    const args = [here.root, scratch().root, ...events];
    const { stdout, stderr } = await launch(here, ['unshare', '--mount', 'bash', '-c', script, 'bash', ...args]).ended;
    expect(stdout.split('\n'), stderr).toEqual([
      '"ask"',
      '1',
      'the disk is full. `--force',
      'undo 0',
      'case-2',
      'more',
      '',
    ]);
    await ledger.call(spared);
    await ledger.expectAllRestore();
  });
});

it('a clock that jumps by an hour keeps calls in their order, against a service whose clock is right', async () => {
  const { url, adminToken } = await serveIn(scratch());
  const { token } = await new Client({ url, token: adminToken }).tokens.create({ role: 'agent', member: 'dev' });
  const here = world({ url, token });
  const ledger = new Ledger(here);
  const run = (clockAhead: number, ...args: string[]) => start(here, args, { clockAhead }).ended;
  onTestFinished(() => stopResident(here));
  here.sh('echo start >file');
  const offsets = [HOUR, 0, -HOUR];
  for (const offset of offsets) expect((await run(offset, 'run', '--', `echo ${offset} >file`)).status).toBe(0);
  for (const expected of ['0', String(HOUR), 'start']) {
    expect([(await run(-HOUR, 'undo', '--yes')).status, here.sh('cat file')]).toEqual([0, `${expected}\n`]);
  }

  onTestFinished(() => void vi.useRealTimers());
  for (const offset of offsets) {
    vi.useFakeTimers({ toFake: ['Date'], now: vi.getRealSystemTime() + offset, shouldAdvanceTime: true });
    await ledger.call();
    await here.guard.flush();
  }
  await ledger.expectAllRestore();
});

it('a snapshot that ran out of time is listed, although it saw no change', async () => {
  const here = world({ local: true, snapshot: { seconds: 0.001 } });
  for (let file = 0; file < 3000; file++) fs.writeFileSync(`${here.cwd}/${file}`, String(file));
  here.install({ unknown: 'rm 999' });
  const { id, gaps } = await here.call('unknown');
  expect(gaps.map(({ code }) => code)).toContain('deadline');
  const listed = async () => (await runHere(here, ['list', '--json'])).json();
  expect(await listed()).toMatchObject([{ id, changed: 0 }]);
  await here.forgetLocalCopies();
  expect(await listed()).toMatchObject([{ id, changed: 0, uploaded: true }]);
});
