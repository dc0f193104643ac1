import type { Kind } from '../kind.ts';
import { crontab as commands } from './commands.ts';
import { crontab as rule } from './rules.ts';

export const crontab: Kind = { rules: [rule], commands: [commands] };
