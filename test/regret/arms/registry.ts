import type { Arm } from './arm.ts';
import { light } from './light.ts';
import { safetyNet } from './safety-net.ts';
import { shadowGit } from './shadow-git.ts';
import { unregret } from './unregret.ts';

export const ARMS: Record<string, Arm> = {
  none: () => ({}),
  'shadow-git': shadowGit,
  'cc-safety-net': safetyNet,
  unregret: unregret('auto'),
  'unregret-probes': unregret('probes'),
  'unregret-unwatched': unregret('off'),
  'unregret-sdk': light,
};
