import type { Kind } from '../kind.ts';
import { http as commands } from './commands.ts';
import { readers } from './readers.ts';
import { reported } from './reported.ts';
import { httpRules } from './rules/index.ts';

export const http: Kind = { rules: httpRules, readers, commands: [commands], reported };
