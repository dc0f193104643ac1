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

export const DatabaseEngine = z.enum(['postgres', 'mysql', 'redis', 'mongodb']);
export type DatabaseEngine = z.infer<typeof DatabaseEngine>;

/**
 * Is about to connect with a client library whose logins the probe reports. Sent once in each process, and held, so that
 * the connections which the kernel then sees are not taken for those of an unknown client.
 */
export const ClientEffect = z.object({
  does: z.literal('client'),
  engine: z.enum([...DatabaseEngine.options, 'imap']),
});

/**
 * May write to a database, with this login. A probe reports it once the login has worked or, where it cannot wait for
 * that, before connecting. It reports again for each other database that a command names: `CREATE DATABASE` and
 * `DROP DATABASE`, MySQL's `USE` and `other.table`, Redis's `SELECT`, `MOVE` and `SWAPDB`.
 */
export const DatabaseEffect = z.object({
  does: z.literal('database'),
  engine: DatabaseEngine,
  /** A socket is the socket's own file, as `/run/postgresql/.s.PGSQL.5432`. */
  address: SocketAddress,
  /** A name, or for Redis a number. Absent for all of them, as before `FLUSHALL`. Empty for none so far. */
  database: z.string().optional(),
  user: z.string().optional(),
  password: z.string().optional(),
  /**
   * What else the login needs. PostgreSQL: libpq's names (`sslmode`, `sslrootcert`). MySQL: its client's long options
   * (`ssl`, `ssl-ca`). Redis: `tls` (`true`), `cacert`, `cert`, `key`. MongoDB: a URL's options (`authSource`, `tls`).
   */
  settings: z.record(z.string(), z.string()).optional(),
});
export type DatabaseEffect = z.infer<typeof DatabaseEffect>;

/** Sends a command to an IMAP server, after logging in. */
export const ImapEffect = z.object({
  does: z.literal('imap'),
  address: z.object({ host: z.string().min(1), port: z.int() }),
  tls: z.enum(['implicit', 'starttls', 'none']),
  cacert: z.string().optional(),
  /** The program does not check the server's certificate. */
  insecure: z.boolean().optional(),
  user: z.string().optional(),
  password: z.string().optional(),
  /** The password is an OAuth token. */
  bearer: z.boolean().optional(),
  /** The selected folder, as `SELECT` spelled it. */
  folder: z.string().optional(),
  /** The line without its tag. */
  command: z.string(),
  /** The messages that it acts on, as the program's own connection resolves them, and any that it is likely to go on to. */
  uids: z.string().optional(),
});
export type ImapEffect = z.infer<typeof ImapEffect>;

/**
 * Sends an HTTP request, which may be one to S3 or DynamoDB. A probe holds every request but a read. A read is a GET, a
 * HEAD or an OPTIONS with neither `_method` in its query nor an `x-http-method…` or `x-method…` header, or a request
 * whose `x-amz-target` is `DynamoDB_20120810.` and then `Get…`, `BatchGet…`, `TransactGet…`, `Query`, `Scan`, `Describe…`
 * or `List…`. Reads are reported once for each origin, as a GET of it with no headers, and not held.
 */
export const RequestEffect = z.object({
  does: z.literal('request'),
  method: z.string(),
  /** With its query, and the host as the `Host` header has it. */
  url: z.string().regex(/^https?:\/\//),
  /** As they are sent, credentials too, by names in lower case. */
  headers: z.record(z.string(), z.string()),
  /** As text, and empty if there is none. Absent if it is not at hand, or is over 16 MiB. A PUT to S3 needs none. */
  body: z.string().optional(),
  /** Where the connection leads, if the probe knows. For a Unix socket this is needed. */
  address: SocketAddress.optional(),
  /** The program chose that address itself, and not by the URL's host and port. */
  rerouted: z.boolean().optional(),
  /** The proxy's URL, with its login. */
  proxy: z.string().optional(),
  /** The program does not check the server's certificate. */
  insecure: z.boolean().optional(),
  /** Absolute paths: the authorities that the program trusts, and its own certificate and key. */
  cacert: z.string().optional(),
  cert: z.string().optional(),
  key: z.string().optional(),
  /** The secret access key that signed the request. Its id and the session token are in the request itself. */
  awsSecret: z.string().optional(),
});
export type RequestEffect = z.infer<typeof RequestEffect>;

/** Something that a watched program is about to do. It is held until the state at stake has been saved. */
export const Effect = z.union([
  FileEffect,
  RunEffect,
  ConnectEffect,
  ListenEffect,
  ClientEffect,
  DatabaseEffect,
  ImapEffect,
  RequestEffect,
]);
export type Effect = z.infer<typeof Effect>;
