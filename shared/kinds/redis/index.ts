import type { Kind } from '../kind.ts';
import { redis as commands } from './commands.ts';
import { redis as rule } from './rules.ts';
import { besideUnknownCode } from './steps.ts';

export const redis: Kind = { rules: [rule], commands: [commands], besideUnknownCode };
