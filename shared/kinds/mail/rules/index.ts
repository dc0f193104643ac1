import type { Rule } from '../../../shell/rules/rule.ts';
import { curl } from './curl.ts';
import { himalaya } from './himalaya.ts';
import { mailSync } from './sync.ts';

export const mailRules: readonly Rule[] = [curl, himalaya, mailSync];
