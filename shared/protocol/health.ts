import * as z from 'zod';
import { Time } from './ids.ts';

export const Health = z
  .object({
    status: z.literal('ok'),
    time: Time.meta({ description: 'The clock by which tokens and leases end.' }),
    machine: z.literal(true).optional().meta({ description: '`unregret console` serves it, in local mode.' }),
  })
  .meta({ id: 'Health' });
export type Health = z.infer<typeof Health>;
