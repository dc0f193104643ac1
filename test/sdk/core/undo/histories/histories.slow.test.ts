import { expect, it, onTestFinished } from 'vitest';
import { Engine } from '../../../../../sdk/core/protect/engine.ts';
import { world } from '../../../../support/world.ts';
import { History } from './history.ts';
import { LARGE } from './ledger.ts';

const FIRST_SEED = Number(process.env.UNREGRET_TEST_SEED ?? 0);
const HISTORIES = 500;
/** They share a machine, so each also has the calls of other repositories around it. */
const A_MACHINE = 10;

const machines = Array.from({ length: HISTORIES / A_MACHINE }, (_, at) => FIRST_SEED + at * A_MACHINE);

it.each(machines)('undo, rewind and redo do no harm and hide no loss in the histories from seed %i', async (first) => {
  const here = world({ local: true, 'snapshot.fileMegabytes': (LARGE - 1) / 2 ** 20 });
  const engine = new Engine();
  onTestFinished(() => engine.close());
  let written = 0;
  for (let seed = first; seed < first + A_MACHINE; seed++) {
    const history = new History(engine, here.env, seed);
    await history.play().catch((cause) => {
      throw new Error(`seed ${seed}: ${cause.message}\n${history.log.join('\n')}`, { cause });
    });
    written += history.counts.written;
  }
  expect(written, 'undo must also do its work').toBeGreaterThan(0);
});
