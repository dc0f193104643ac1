import * as z from 'zod';
import { Launch, LaunchOrigin, McpHop } from './mcp.ts';
import { Password, Reference, VariableName } from './reference.ts';

/** How a call, a project or an MCP server reaches an SQL database. Facts and steps both carry these. */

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
    /** Used behind an MCP hop, and otherwise only as a fallback if the client fails. */
    relay: Relay.optional(),
  })
  .meta({ id: 'Connection' });
export type Connection = z.infer<typeof Connection>;

/** A database that a project names in its environment or its dotenv files. */
export const ProjectDatabase = z.object({
  connection: Connection,
  /** The variable that names the database. */
  variable: z.string(),
  /** Whether this is the default database of the project's tools. */
  usual: z.boolean(),
  /** Whether the database is on this machine, or the user listed it. */
  standing: z.boolean(),
});
export type ProjectDatabase = z.infer<typeof ProjectDatabase>;

/** A database that an MCP server connects to. */
export const ServerDatabase = z.object({
  connection: Connection,
  /** The suffix of this database's tool names, where a server has several databases. */
  id: z.string().optional(),
  /** The server reaches it from a container or through a tunnel, so its address means something else here. */
  distant: z.boolean().optional(),
  /** The server is not known to use it. */
  guessed: z.boolean().optional(),
});
export type ServerDatabase = z.infer<typeof ServerDatabase>;
