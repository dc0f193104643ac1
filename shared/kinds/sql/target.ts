import * as z from 'zod';
import { Connection } from '../../protocol/servers/database.ts';

/** A condition that holds for every row that a statement may change. */
export const Filter = z.object({ where: z.string(), alias: z.string().optional() });
export type Filter = z.infer<typeof Filter>;

/** A name with its qualifiers, unquoted, and folded as the engine folds it. */
const table = z.array(z.string()).min(1);
/** Column names. Absent when they are not known. */
const columns = z.array(z.string()).optional();

/** What one statement does, as far as its text tells. The driver finds what goes with it. */
export const Effect = z.discriminatedUnion('does', [
  z.object({ does: z.literal('delete'), table, filter: Filter.optional() }),
  z.object({ does: z.literal('update'), table, columns, filter: Filter.optional() }),
  z.object({
    does: z.literal('insert'),
    table,
    columns,
    /** Each value is an integer or a string as SQL spells it, or `null` for any other expression. */
    rows: z.array(z.array(z.string().nullable())).optional(),
    /** What happens to a conflicting row. */
    clash: z.union([z.literal('delete'), z.object({ columns })]).optional(),
  }),
  z.object({ does: z.literal(['truncate', 'drop']), table }),
  /** `renames` has the old and the new name of each column that gets another. */
  z.object({ does: z.literal('alter'), table, renames: z.array(z.tuple([z.string(), z.string()])).optional() }),
  /** Changes definitions and no rows. After one that `rewires`, the catalog no longer tells where a write leads. */
  z.object({ does: z.literal('define'), rewires: z.boolean().optional() }),
  /** Calls functions, which write only if the catalog says that they may. */
  z.object({ does: z.literal('call'), names: z.array(z.string()) }),
  /** `count` moves sequences. `set` changes how the session reads names and values. */
  z.object({ does: z.literal(['count', 'set']) }),
  /** `drops`: it is known to remove the database itself. */
  z.object({ does: z.literal('anything'), drops: z.boolean().optional() }),
]);
export type Effect = z.infer<typeof Effect>;

/** One database, and what a call does to it, in order. */
export const SqlTarget = z.object({
  connection: Connection,
  effects: z.array(Effect),
  /** The call reaches it only through another database's programs, and is followed no further. */
  indirect: z.boolean().optional(),
  /** In place of one database: each of the server's, except these. */
  allBut: z.array(z.string()).optional(),
});
export type SqlTarget = z.infer<typeof SqlTarget>;
