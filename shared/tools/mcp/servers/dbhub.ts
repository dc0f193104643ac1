import type { ServerRule } from '../rule.ts';

/** DBHub. Its `execute_sql` is handled by the generic rule for SQL tools. */
export const dbhub: ServerRule = {
  product: 'DBHub MCP Server',
  names: /(?:^|[-_.])dbhub(?:$|[-_.])/i,
  programs: /(?:^|\/)dbhub(?:$|[@:]|\/dist\/)/,
  reads: ['search_objects'],
  writes: {},
};
