import type { Rule } from '../../../shell/rules/rule.ts';
import { apt } from './apt.ts';
import { conda } from './conda.ts';
import { npm } from './npm.ts';
import { pythonRules } from './python.ts';

/** Package managers. */
export const packageRules: readonly Rule[] = [...pythonRules, npm, conda, apt];
