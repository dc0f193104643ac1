import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { pythonWorld } from '../../support/python.ts';
import { CLI } from '../../support/world.ts';

const SUITES = path.resolve(import.meta.dirname, '../../../.tools/watch/python-suites');

describe.each(['click', 'requests', 'filelock'])("%s's own test suite", (name) => {
  test('gives the same results watched and bare', () => {
    const here = pythonWorld(`${SUITES}/bin/python`);
    delete here.env.PYTHONPATH;
    here.sh(`tar -xf ${SUITES}/sources/${name}-*.tar.gz --strip-components 1; mkdir ${here.root}/tmp`);
    here.env.TMPDIR = `${here.root}/tmp`;
    const unregret = `${process.execPath} ${CLI}`;
    const options = '-q -rA --tb=no --show-capture=no -p no:cacheprovider';
    const pytest = `pytest tests ${options} -o asyncio_default_fixture_loop_scope=function`;
    // unregret runs in the namespace too, so that neither the suite nor a backup can reach another machine.
    const outcomes = (command: string): string[] =>
      here
        .try(`unshare --net sh -c 'ip link set lo up; ${command}'`)
        .stdout.match(/^(?:PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS) (?:\[\d+\] )?[^\s[]+/gm)
        ?.sort() ?? [];

    const bare = outcomes(pytest);
    const passed = bare.filter((line) => line.startsWith('PASSED')).length;
    expect(passed).toBeGreaterThan(bare.length * 0.8);
    for (const watch of ['probes', 'kernel']) {
      here.configure({ watch });
      expect(outcomes(`${unregret} run -- ${pytest}; ${unregret} stop`), watch).toEqual(bare);
    }
    console.log(`${name}: ${bare.length} results, ${passed} passed`);
  }, 1_800_000);
});
