import type { Rule } from '../../../shell/rules/rule.ts';
import { migrationRules } from './migrations.ts';
import { mysqlRules } from './mysql.ts';
import { postgresRules } from './postgres.ts';
import { sqlite } from './sqlite.ts';

export const sqlRules: Rule[] = [...postgresRules, ...mysqlRules, sqlite, ...migrationRules];
