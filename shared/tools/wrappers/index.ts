import type { Rule } from '../../shell/rules/rule.ts';
import { doorWrappers } from './doors.ts';
import { execWrappers } from './exec.ts';
import { find } from './find.ts';
import { plainWrappers } from './plain.ts';
import { xargs } from './xargs.ts';

/** Programs that run another command. */
export const wrapperRules: readonly Rule[] = [...plainWrappers, ...doorWrappers, ...execWrappers, find, xargs];
