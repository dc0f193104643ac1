import { given, only } from '../../shell/rules/reader.ts';
import type { Kind } from '../kind.ts';
import { crontab as commands } from './commands.ts';
import { footprint } from './footprint.ts';
import { crontab as rule } from './rules.ts';

const lists = only('-l -u=', (scan) => given('-l')(scan) && scan.operands.length === 0);

export const crontab: Kind = {
  rules: [rule],
  footprints: { crontab: footprint },
  commands: [commands],
  readers: { other: { crontab: lists } },
};
