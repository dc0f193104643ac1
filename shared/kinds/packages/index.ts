import type { Kind } from '../kind.ts';
import { packages as commands } from './commands.ts';
import { readers } from './readers.ts';
import { packageRules } from './rules/index.ts';

export const packages: Kind = { rules: packageRules, readers, commands: [commands] };
