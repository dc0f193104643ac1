import * as z from 'zod';

/**
 * What a watched program is about to do to one path. The path is absolute, with no link above its last name.
 *
 * | `create`     | Nothing is there yet                                              |
 * | `write`      | Opens it for writing and keeps its content, so it may not change  |
 * | `replace`    | Truncates it, or renames another file over it                     |
 * | `remove`     | Removes it                                                        |
 * | `move`       | Renames it, or renames a folder to this path                      |
 * | `attributes` | Changes its mode, owner, times or extended attributes             |
 */
export const FileEffect = z.object({
  does: z.enum(['create', 'write', 'replace', 'remove', 'move', 'attributes']),
  path: z.string().startsWith('/'),
  /** It does the same to all that is below the path. */
  recursive: z.boolean().optional(),
});
export type FileEffect = z.infer<typeof FileEffect>;

/** Starts a program. `argv[0]` is the program's file, as the caller names it. */
export const RunEffect = z.object({
  does: z.literal('run'),
  argv: z.array(z.string()).min(1),
  cwd: z.string().startsWith('/'),
  env: z.record(z.string(), z.string()),
});
export type RunEffect = z.infer<typeof RunEffect>;

export const SocketAddress = z.union([z.object({ host: z.string(), port: z.int() }), z.object({ socket: z.string() })]);
export type SocketAddress = z.infer<typeof SocketAddress>;

/** Opens a connection, with nothing known of what it is for. */
export const ConnectEffect = z.object({ does: z.literal('connect'), address: SocketAddress });
export type ConnectEffect = z.infer<typeof ConnectEffect>;

/** Becomes a server. A probe tells the port. */
export const ListenEffect = z.object({ does: z.literal('listen'), port: z.int().optional() });

/** Something that a watched program is about to do. It is held until the state at stake has been saved. */
export const Effect = z.union([FileEffect, RunEffect, ConnectEffect, ListenEffect]);
export type Effect = z.infer<typeof Effect>;
