import type { Kind } from '../kind.ts';
import { terraform as commands } from './commands.ts';
import { terraform as rule } from './rules/index.ts';

export const terraform: Kind = { rules: [rule], commands: [commands] };
