import type { ServerRule } from '../rule.ts';

/** Its `execute_sql` falls under the rule for all tools that carry SQL. */
export const dbhub: ServerRule = {
  product: 'DBHub MCP Server',
  names: /(?:^|[-_.])dbhub(?:$|[-_.])/i,
  programs: /(?:^|\/)dbhub(?:$|[@:]|\/dist\/)/,
  reads: ['search_objects'],
  writes: {},
};
