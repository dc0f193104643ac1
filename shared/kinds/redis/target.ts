import * as z from 'zod';
import { Password } from '../../protocol/servers/reference.ts';

export const RedisConnection = z.object({
  client: z.enum(['redis-cli', 'valkey-cli']),
  host: z.string().optional(),
  port: z.string().optional(),
  socket: z.string().optional(),
  /** Files for TLS by the client's names for them: `cacert`, `cert`, `key`. Empty for TLS with none. */
  tls: z.partialRecord(z.enum(['cacert', 'cert', 'key']), z.string()).optional(),
  user: z.string().optional(),
  /** Without any of these, `REDISCLI_AUTH` is looked up each time. */
  ...Password.shape,
});
export type RedisConnection = z.infer<typeof RedisConnection>;

export const RedisTarget = z.object({
  connection: RedisConnection,
  /** By number: the keys at stake, or `true` for all. Without it, every database. */
  databases: z.record(z.string().regex(/^\d+$/), z.union([z.array(z.string()), z.literal(true)])).optional(),
  /** The command only removes keys, so a key that is new or changed afterwards was written by someone else. */
  onlyRemoves: z.boolean().optional(),
});
export type RedisTarget = z.infer<typeof RedisTarget>;
