import type { Kind } from '../kind.ts';
import { containers as commands } from './commands.ts';
import { merge } from './merge.ts';
import { containerRules } from './rules/index.ts';

export const containers: Kind = { rules: containerRules, commands: [commands], merges: [merge] };
