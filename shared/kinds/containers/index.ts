import type { Kind } from '../kind.ts';
import { containers as commands } from './commands.ts';
import { merge } from './merge.ts';
import { readers } from './readers.ts';
import { containerRules } from './rules/index.ts';

export const containers: Kind = { rules: containerRules, readers, commands: [commands], merges: [merge] };
