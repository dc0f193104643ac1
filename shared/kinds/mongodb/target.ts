import * as z from 'zod';
import { Password } from '../../protocol/servers/reference.ts';

export const MongoConnection = z.object({
  /** Hosts with their ports, or socket paths. */
  hosts: z.array(z.string()).min(1),
  /** The one host is a name whose DNS records list the servers. */
  srv: z.boolean().optional(),
  user: z.string().optional(),
  /** For endpoint and identity, by their names in a URL. */
  options: z.record(z.string(), z.string()),
  ...Password.shape,
});
export type MongoConnection = z.infer<typeof MongoConnection>;

/** A value as a script spells it. `made` is what a constructor of the shell's, or a regular expression, gives. */
export type Literal =
  | string
  | number
  | boolean
  | null
  | { items: Literal[] }
  | { fields: [string, Literal][] }
  | { made: Made; from: string; flags?: string };

export const Made = z.enum(['ObjectId', 'Date', 'Int32', 'Long', 'Double', 'Decimal128', 'UUID', 'RegExp']);
export type Made = z.infer<typeof Made>;

export const Literal: z.ZodType<Literal> = z.lazy(() =>
  z.union([
    z.string(),
    z.number(),
    z.boolean(),
    z.null(),
    z.object({ items: z.array(Literal) }),
    z.object({ fields: z.array(z.tuple([z.string(), Literal])) }),
    z.object({ made: Made, from: z.string(), flags: z.string().optional() }),
  ]),
);

export const MongoEffect = z.object({
  /** `index` changes indexes or options, and no document. */
  does: z.enum(['insert', 'update', 'delete', 'index', 'anything']),
  /** If absent, every database but the server's internal ones. */
  database: z.string().optional(),
  /** If absent, every collection. */
  collection: z.string().optional(),
  /** Matches every document that it changes, or for `insert` every one that it makes. */
  filter: Literal.optional(),
});
export type MongoEffect = z.infer<typeof MongoEffect>;

export const MongoTarget = z.object({ connection: MongoConnection, effects: z.array(MongoEffect) });
export type MongoTarget = z.infer<typeof MongoTarget>;
