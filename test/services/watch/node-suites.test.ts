import { describe, expect, it } from 'vitest';
import { NODE_LIBRARIES, nodeWorld } from '../../support/node-probe.ts';

/** Packages that ship their tests, and the files of those that run with what is installed. Each prints TAP. */
const SUITES = {
  fastify: 'test/{body-limit,close,content-parser,delete,listen.*,put,stream.*,upgrade}.test.js test/http2/*.test.js',
  pino: 'test/{basic,broken-pipe,exit,multistream,stdout-protection,syncfalse}.test.js test/transport/{core,pipeline,syncTrue}.test.js',
  resolve: 'test/*.js',
};

/** Other projects' tests get a network with only loopback. */
const isolated = (script: string) => `unshare -rn bash -c 'ip link set lo up; ${script}'`;

describe.each(['probes', 'kernel'])("other projects' tests, with watch: %s", (watch) => {
  it.each(Object.entries(SUITES))('%s has the same results watched and bare', async (name, files) => {
    const here = nodeWorld(undefined, { watch });
    const prepare = () =>
      here.sh(`rm -rf project; cp -a ${NODE_LIBRARIES}/${name} project; ln -sfn ${NODE_LIBRARIES} node_modules`);
    const command = isolated(
      `cd project; for file in ${files}; do timeout 120 node $file 2>&1; echo "ok: $file exits with $?"; done`,
    );
    const results = (output: string) =>
      output
        .split('\n')
        .filter((line) => /^\s*(not )?ok\b/.test(line))
        .map((line) => line.replace(/ # time=.*/, '').replace(/\d{4,}/g, 'N'))
        .sort();
    prepare();
    const bare = results(here.try(command).stdout);
    prepare();
    const watched = results((await here.guard.run(command)).stdout);
    const passed = bare.filter((line) => /^\s*ok \d/.test(line)).length;
    console.log(`${name}: ${passed} of ${bare.filter((line) => /ok \d/.test(line)).length} results pass bare`);
    expect(passed).toBeGreaterThan(100);
    expect(watched).toEqual(bare);
  });
});
