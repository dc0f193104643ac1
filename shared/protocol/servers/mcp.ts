import * as z from 'zod';
import { Pairing } from './pairing.ts';

/** The way to an MCP server, with all that it takes to reach the same one again. */
export const McpHop = z.object({
  via: z.literal('mcp'),
  host: z.string().meta({ description: '`localhost` for a server that is a program.' }),
  server: z.union([
    z.object({
      argv: z.array(z.string()).min(1),
      cwd: z.string(),
      settings: z
        .record(z.string(), z.string().nullable())
        .meta({ description: 'Variables that say where its state is; `null` for unset. Never credentials.' }),
    }),
    z.object({
      url: z.string(),
      headers: z.array(z.string()).meta({ description: '`Name: value`, where `${NAME}` stands for a variable.' }),
    }),
  ]),
});
export type McpHop = z.infer<typeof McpHop>;

/** What is known of a server that runs behind `unregret mcp wrap`. */
export const WrappedServer = z.object({
  hop: McpHop,
  product: z.string().optional().meta({ description: 'What the server calls itself.' }),
  folders: z.array(z.string()).optional().meta({ description: 'Where its relative paths may start.' }),
  pairings: z.array(Pairing).optional().meta({ description: 'How its tools seem to pair up, if no rule knows it.' }),
  watched: z.boolean().optional().meta({ description: 'It runs a browser whose requests the proxy holds.' }),
});
export type WrappedServer = z.infer<typeof WrappedServer>;

/** Where a harness's settings describe a server. A target keeps it, and its driver finds the secrets there again. */
export const LaunchOrigin = z.object({
  server: z.string(),
  folder: z.string().meta({ description: 'The folder in which the agent works.' }),
  harness: z.string().optional().meta({ description: 'Without it, the settings of every harness are searched.' }),
});
export type LaunchOrigin = z.infer<typeof LaunchOrigin>;

/** How a server is started. In a fact, each secret reads `***`. */
export const Launch = z.object({
  argv: z.array(z.string()).meta({ description: 'Empty for a server at a URL.' }),
  url: z.string().optional(),
  cwd: z.string(),
  env: z.record(z.string(), z.string()).meta({ description: 'In a fact, only the variables that its rule reads.' }),
  origin: LaunchOrigin,
});
export type Launch = z.infer<typeof Launch>;

/** A server that runs behind `unregret mcp wrap`, or that the harness's settings describe, or both. */
export const KnownServer = WrappedServer.partial().extend({ launch: Launch.optional() });
export type KnownServer = z.infer<typeof KnownServer>;
