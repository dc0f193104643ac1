import { describe, it } from 'vitest';
import { kernelWatch } from '../../../../sdk/system/watch/abilities.ts';
import { canDrive, protectedUser } from './rig/drive.ts';
import { expectRestored, hiddenFiles } from './rig/hidden.ts';

// test/services/harnesses/watched.test.ts has the other harnesses, shells and kinds of state.
for (const [name, watch, env] of [
  ['claude-code', 'auto', {}],
  ['claude-code', 'probes', { SHELL: '/usr/bin/zsh' }],
  ['codex', 'auto', {}],
] as const) {
  describe.skipIf(!canDrive(name))(`the real ${name}`, () => {
    it(`has what its programs do to files undone, with watch "${watch}"`, async () => {
      const world = protectedUser(name).configure({ watch });
      await expectRestored(name, world, hiddenFiles(world, { kernel: Boolean(kernelWatch({ watch }).place) }), { env });
    });
  });
}
