import type { Kind } from '../kind.ts';
import { kubernetes as commands } from './commands.ts';
import { footprint } from './footprint.ts';
import { readers } from './readers.ts';
import { kubernetesRules } from './rules/index.ts';
import { merge } from './rules/step.ts';

export const kubernetes: Kind = {
  rules: kubernetesRules,
  readers,
  pins: /^KUBECONFIG$/,
  footprints: { kubernetes: footprint },
  commands: [commands],
  merges: [merge],
};
