import { expect, onTestFinished, test, vi } from 'vitest';
import { size } from '../../../sdk/cli/output.ts';
import { Progress } from '../../../sdk/cli/progress.ts';
import { activity, report } from '../../../sdk/vault/packs/activity.ts';
import { world } from '../../support/world.ts';

function watch() {
  const written: string[] = [];
  const progress = new Progress((text) => written.push(text), size);
  onTestFinished(() => progress.end());
  return written;
}

test('quick work shows nothing, and long work one line that is erased when it is over', () => {
  vi.useFakeTimers();
  onTestFinished(() => void vi.useRealTimers());
  const written = watch();
  report('Reading', 1024);
  expect(written).toEqual([]);
  vi.advanceTimersByTime(1500);
  for (const _ of [1, 2]) report('Reading', 1024);
  vi.advanceTimersByTime(60_000);
  expect(written).toEqual(['Reading: 2.0 KiB\x1b[K\r', '\x1b[K']);
});

test('a capture, an upload and an undo each count', async () => {
  const here = world();
  here.sh('echo a >a');
  const verbs = new Set();
  const listener = ({ verb }) => verbs.add(verb);
  activity.subscribe(listener);
  onTestFinished(() => void activity.unsubscribe(listener));
  await here.call('rm a');
  await here.forgetLocalCopies();
  await here.guard.undo();
  expect([...verbs]).toEqual(['Reading', 'Uploading', 'Fetching', 'Reading calls', 'Putting back']);
});
