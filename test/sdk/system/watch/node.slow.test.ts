import { describe, expect, it } from 'vitest';
import { nodeProbeSuite, nodeWorld, program, succeed } from '../../../support/node-probe.ts';
import { scratch } from '../../../support/scratch.ts';
import { hasKernelWatch } from '../../../support/watched.ts';

describe('the probe for Node', () => nodeProbeSuite(process.execPath));

it.each(['probes', ...(hasKernelWatch ? ['kernel'] : [])])(
  'a temporary folder that becomes a link to real files is watched at once, with watch: %s',
  async (watch) => {
    const here = nodeWorld(undefined, { watch });
    here.sh('mkdir ~/notes; echo one >~/notes/a; echo two >~/notes/b');
    const source = `import fs from 'node:fs'; const d = '${scratch().root}/d', notes = process.env.HOME + '/notes';
      fs.mkdirSync(d); fs.symlinkSync(notes + '/b', d + '/b'); fs.writeFileSync(d + '/a', '');
      fs.writeFileSync(d + '/b', 'through a link');
      fs.rmSync(d, { recursive: true }); fs.symlinkSync(notes, d); fs.unlinkSync(d + '/a');`;
    await succeed(here, program(here, 'swap.mjs', source));
    expect(here.sh('cat ~/notes/*')).toBe('through a link');
    await here.guard.undo();
    expect(here.sh('cat ~/notes/*')).toBe('one\ntwo\n');
  },
);
