import { describe } from 'vitest';
import { canDrive } from '../../sdk/integrations/harnesses/rig/drive.ts';
import { itAnswersItsCommand, itIsToldOfAnUndo } from '../../sdk/integrations/harnesses/rig/inside.ts';

for (const name of ['gemini-cli', 'opencode'])
  describe.skipIf(!canDrive(name))(`the real ${name}`, () => itAnswersItsCommand(name));

for (const name of ['copilot', 'hermes', 'openhands', 'openclaw'])
  describe.skipIf(!canDrive(name))(`the real ${name}`, () => itIsToldOfAnUndo(name));
