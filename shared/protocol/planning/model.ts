import * as z from 'zod';

const Count = z.int().min(0);

export const ModelPolicy = z.strictObject({
  budget: z
    .strictObject({
      rounds: z.int().min(1).max(20).default(6),
      tokens: z.int().min(1).default(40_000),
      seconds: z.number().positive().max(500).default(45),
      dailyTokens: Count.default(20_000_000),
      dailyDollars: z.number().min(0).default(20),
    })
    .prefault({})
    .meta({
      description: "The subagent's turns, and the model's tokens and seconds, for a call; then the day's, in UTC.",
    }),
  learning: z.enum(['off', 'review', 'auto']).default('off').meta({
    description:
      'Whether good Tier 4 plans and what the watch saw become rules, and whether an admin approves each one first.',
  }),
});
export type ModelPolicy = z.infer<typeof ModelPolicy>;

export const ModeName = z.enum(['full', 'high-impact', 'beyond-request', 'human-work', 'preference']);
export type ModeName = z.infer<typeof ModeName>;

export const Preference = z.string().trim().min(1).max(1000);

/** Which calls are worth a backup. */
export const Mode = z.object({ mode: ModeName, preference: Preference.optional() });
export type Mode = z.infer<typeof Mode>;

export const ModePolicy = z
  .strictObject({
    mode: ModeName.default('full'),
    preference: Preference.optional().meta({ description: 'What to back up, in plain words.' }),
    overrides: z
      .strictObject({ member: z.boolean().default(false), project: z.boolean().default(false) })
      .prefault({})
      .meta({ description: "Whether a member's or a project's settings may choose another mode." }),
  })
  .refine(({ mode, preference }) => mode !== 'preference' || preference !== undefined, {
    path: ['preference'],
    message: 'is needed for the mode `preference`',
  });

const Price = z.number().min(0).max(10_000);

export const Endpoint = z.strictObject({
  api: z.enum(['openai', 'anthropic']),
  url: z
    .url({ protocol: /^https?$/, error: 'must be an http or https URL' })
    .max(500)
    .regex(/^\w+:\/\/[^@?#]*$/, 'must have no user, password, query or fragment')
    .meta({ description: 'The base of the API, such as https://api.anthropic.com/v1.' }),
  name: z.string().min(1).max(200),
  key: z
    .string()
    .regex(/^[!-~]{1,2000}$/, 'must be ASCII with no spaces')
    .optional(),
  prices: z
    .strictObject({ input: Price, output: Price, cached: Price.optional() })
    .optional()
    .meta({ description: 'Dollars for a million tokens. Without them, cost is counted as 0.' }),
});
export type Endpoint = z.infer<typeof Endpoint>;

/** Advice to the subagent on some tools. */
export const Playbook = z.strictObject({
  name: z.string().regex(/^[a-zA-Z\d][\w.-]{0,63}$/, 'must be a word of up to 64 letters, digits, dots or dashes'),
  tools: z.array(z.string().min(1).max(100)).min(1).max(40).meta({ description: 'Programs, MCP servers or tools.' }),
  text: z.string().trim().min(1).max(2000),
});
export type Playbook = z.infer<typeof Playbook>;

export const ModelSettings = z
  .object({
    source: z.enum(['organisation', 'operator', 'none']),
    endpoint: Endpoint.omit({ key: true }).optional().meta({ description: "The organisation's own. Never its key." }),
    playbooks: z.array(Playbook),
  })
  .meta({ id: 'ModelSettings' });
export type ModelSettings = z.infer<typeof ModelSettings>;

export const Spend = z.object({ requests: Count, tokens: Count, microdollars: Count });
export type Spend = z.infer<typeof Spend>;

export const NO_SPEND: Spend = { requests: 0, tokens: 0, microdollars: 0 };

export function addSpend(a: Spend, b: Spend): Spend {
  return {
    requests: a.requests + b.requests,
    tokens: a.tokens + b.tokens,
    microdollars: a.microdollars + b.microdollars,
  };
}

export const DailySpend = Spend.extend({ day: z.iso.date() }).meta({ id: 'DailySpend' });
export type DailySpend = z.infer<typeof DailySpend>;

/** What Tier 4 came to for one call. */
export const TIER_4 = {
  off: 'off: no model is set, or policy keeps calls from it',
  'not-needed': 'not needed: rules cover the call',
  'read-only': 'the model took the rest of the call to be read-only',
  planned: 'the model planned what to save',
  failed: 'failed',
} as const;

export const ModelUse = Spend.extend({
  tier4: z.enum(Object.keys(TIER_4) as (keyof typeof TIER_4)[]),
}).meta({ id: 'ModelUse' });
export type ModelUse = z.infer<typeof ModelUse>;
