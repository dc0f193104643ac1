import type { Kind } from '../kind.ts';
import { git as commands, gitRemote } from './commands.ts';
import { mergeLocal, mergeRemote } from './merge.ts';
import { readers } from './readers.ts';
import { git as rule } from './rules/index.ts';

export const git: Kind = { rules: [rule], readers, commands: [commands, gitRemote], merges: [mergeLocal, mergeRemote] };
