import type { ServerRule } from '../rule.ts';

/** postgres-mcp. `execute_sql` is handled by the generic rule for SQL tools. `explain_query` can run its statement. */
export const postgresMcp: ServerRule = {
  product: 'postgres-mcp',
  names: /(?:^|[-_.])postgres(?:ql)?(?:$|[-_.])/i,
  programs: /(?:^|\/)postgres-mcp(?:$|[@:=])/,
  reads: ['list_schemas', 'list_objects', 'get_object_details', 'get_top_queries', 'analyze_db_health'],
  writes: {},
};
