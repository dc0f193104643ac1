import * as z from 'zod';
import { Pairing } from '../../protocol/servers/pairing.ts';

export const PairedTarget = z.object({
  pairing: Pairing,
  identity: z.record(z.string(), z.json()).meta({ description: "The reading tool's arguments." }),
  creates: z.boolean().meta({ description: 'The call may make the thing.' }),
});
export type PairedTarget = z.infer<typeof PairedTarget>;
