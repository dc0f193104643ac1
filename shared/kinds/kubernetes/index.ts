import type { Kind } from '../kind.ts';
import { kubernetes as commands } from './commands.ts';
import { readers } from './readers.ts';
import { kubernetesRules } from './rules/index.ts';
import { merge } from './rules/step.ts';

export const kubernetes: Kind = { rules: kubernetesRules, readers, commands: [commands], merges: [merge] };
