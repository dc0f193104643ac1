import { given, only } from '../../shell/rules/reader.ts';
import type { Kind } from '../kind.ts';
import { crontab as commands } from './commands.ts';
import { crontab as rule } from './rules.ts';

const lists = only('-l -u=', (scan) => given('-l')(scan) && scan.operands.length === 0);

export const crontab: Kind = { rules: [rule], commands: [commands], readers: { other: { crontab: lists } } };
