import * as z from 'zod';
import { Launch, LaunchOrigin, McpHop } from '../mcp.ts';
import { Password, Reference, VariableName } from '../reference.ts';

export const Engine = z.enum(['postgres', 'mysql', 'sqlite']);
export type Engine = z.infer<typeof Engine>;

/** The settings of an MCP server, in which its password is found again. The plain commands take it from `variable`. */
export const ServerLogin = z.object({
  variable: VariableName,
  server: Launch.pick({ argv: true, cwd: true, origin: true }),
});
export type ServerLogin = z.infer<typeof ServerLogin>;

/** An MCP server's own SQL tool, as a way to its database. */
export const Relay = z.object({
  hop: McpHop,
  origin: LaunchOrigin,
  tool: z.string(),
  /** The argument that takes the SQL, and the call's others. */
  argument: z.string(),
  input: z.record(z.string(), z.unknown()),
  /** Which database answered the capture. A server that is started again may lead to another. */
  identity: z.string().optional(),
});
export type Relay = z.infer<typeof Relay>;

export const Connection = z
  .object({
    engine: Engine,
    /** The client program, where an engine has more than one. */
    client: z.enum(['mysql', 'mariadb']).optional(),
    /** A name, or for SQLite a path. Without one, it is the client's default. */
    database: z.string().optional(),
    /** The client's own settings for endpoint and identity, by their long names. The environment gives the rest. */
    settings: z.record(z.string(), z.string()),
    ...Password.shape,
    login: z.union([Reference, ServerLogin]).optional(),
    /** It is taken behind an MCP hop, and otherwise only if the client fails. */
    relay: Relay.optional(),
  })
  .meta({ id: 'Connection' });
export type Connection = z.infer<typeof Connection>;

/** A condition that holds for every row that a statement may change. */
export const Filter = z.object({ where: z.string(), alias: z.string().optional() });
export type Filter = z.infer<typeof Filter>;

/** A name with its qualifiers, unquoted, and folded as the engine folds it. */
const table = z.array(z.string()).min(1);
/** Absent when they are not known. */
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
    /** What becomes of a row that is in the way. */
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
});
export type SqlTarget = z.infer<typeof SqlTarget>;

/** A database that a project names in its environment or its dotenv files. */
export const ProjectDatabase = z.object({
  connection: Connection,
  /** The variable that names it. */
  variable: z.string(),
  /** It is the one that the project's tools connect to unless they are told otherwise. */
  usual: z.boolean(),
  /** It is on this machine, or the user listed it. */
  standing: z.boolean(),
});
export type ProjectDatabase = z.infer<typeof ProjectDatabase>;

/** A database that an MCP server connects to. */
export const ServerDatabase = z.object({
  connection: Connection,
  /** How the names of its tools end, where a server has several. */
  id: z.string().optional(),
  /** The server reaches it from a container or through a tunnel, so its address means something else here. */
  distant: z.boolean().optional(),
  /** The server is not known to use it. */
  guessed: z.boolean().optional(),
});
export type ServerDatabase = z.infer<typeof ServerDatabase>;
