import * as z from 'zod';
import { ContainerHop } from '../servers/engine.ts';
import { KubectlHop } from '../servers/kubectl.ts';
import { McpHop } from '../servers/mcp.ts';

/** One wrapper between this machine's user and the state, as the call itself passes through it. */
export const Hop = z
  .discriminatedUnion('via', [
    z.object({ via: z.literal('sudo'), user: z.string().optional() }),
    z.object({ via: z.literal('ssh'), host: z.string(), options: z.array(z.string()) }),
    ContainerHop,
    KubectlHop,
    McpHop,
    z
      .object({ via: z.literal('unknown'), what: z.string() })
      .meta({ description: 'A way that is known only when the call runs. A step beyond it becomes a gap.' }),
  ])
  .meta({ id: 'Hop' });
export type Hop = z.infer<typeof Hop>;

export const Kind = z.string().regex(/^[a-z][a-z0-9-]{0,31}$/);

/** 1 rewrite, 2 pair, 3 snapshot, 4 subagent. */
const TIERS = [1, 2, 3, 4] as const;
/** Of a literal with several values, the OpenAPI generator would list only the first. */
/** How each tier saves state, as a person reads it. */
export const TIER_NAMES: Record<string, string> = { 1: 'Moved aside', 2: 'By rule', 3: 'Snapshot', 4: 'By model' };

export const Tier = z.literal(TIERS).meta({ enum: [...TIERS] });

export const Step = z
  .object({
    kind: Kind.meta({ description: 'Picks the driver.' }),
    target: z.record(z.string(), z.unknown()).meta({ description: 'What to save, in the terms of its kind.' }),
    tier: Tier,
    reason: z.string(),
    precaution: z
      .boolean()
      .optional()
      .meta({ description: 'The call is not known to change this state: budgets apply, and a gap never stops it.' }),
    rule: z.string().optional().meta({ description: "The id of the organisation's rule that it comes from." }),
    door: z.array(Hop).optional().meta({ description: 'Outermost first. Absent for local state.' }),
    command: z.string().optional().meta({ description: 'A shell command that writes the backup to standard output.' }),
    restore: z.string().optional().meta({ description: 'A shell command that reads it back from standard input.' }),
    list: z.string().optional().meta({ description: "A shell command that prints each item's fingerprint and key." }),
    revert: z.string().optional().meta({ description: 'A shell command that puts chosen items of the backup back.' }),
  })
  .meta({ id: 'Step' });
export type Step = z.infer<typeof Step>;
