import type { Kind } from '../kind.ts';
import { files as commands } from './commands.ts';
import { fileRules } from './rules/index.ts';

export const files: Kind = { rules: fileRules, commands: [commands] };
