import * as z from 'zod';
import { AwsConnection } from '../aws/target.ts';

/** Attributes of the types that a key can have, as DynamoDB's JSON spells them. The table says which are the key. */
export const KeyAttributes = z.record(z.string(), z.partialRecord(z.enum(['S', 'N', 'B']), z.string()));
export type KeyAttributes = z.infer<typeof KeyAttributes>;

/**
 * A table's definition, and what else is at stake in it.
 *
 * @example
 * { connection: { region: 'eu-west-1' }, table: 'orders', items: true, settings: true }
 */
export const DynamoTarget = z.object({
  connection: AwsConnection,
  /** A name or an ARN. */
  table: z.string(),
  /** The items at stake, or `true` for all. */
  items: z.union([z.array(KeyAttributes), z.literal(true)]).optional(),
  /** Whether to save the table's tags, time to live, point-in-time recovery and resource policy. */
  settings: z.boolean().optional(),
});
export type DynamoTarget = z.infer<typeof DynamoTarget>;
