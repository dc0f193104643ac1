import type { Rule } from '../../../shell/rules/rule.ts';
import { curl } from './curl.ts';
import { gh } from './gh.ts';
import { ghApi } from './gh-api.ts';
import { httpie } from './httpie.ts';
import { wget } from './wget.ts';

export const httpRules: readonly Rule[] = [curl, wget, httpie, ghApi, gh];
