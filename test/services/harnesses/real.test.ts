import { describe } from 'vitest';
import { AGENTS } from '../../sdk/integrations/harnesses/rig/agents.ts';
import { canDrive, itIsProtected } from '../../sdk/integrations/harnesses/rig/drive.ts';

for (const name of Object.keys(AGENTS)) {
  describe.skipIf(!canDrive(name))(`the real ${name}`, () => itIsProtected(name));
}
