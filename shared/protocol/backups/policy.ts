import * as z from 'zod';
import { Time } from '../ids.ts';
import { ModelPolicy, ModePolicy } from '../planning/model.ts';
import { Kind } from '../planning/step.ts';
import { Tag } from './backup.ts';

const Patterns = z.array(z.string().min(1).max(512)).max(200).default([]);

export const Privacy = z.strictObject({
  planning: z
    .enum(['full', 'redacted', 'local'])
    .default('redacted')
    .meta({ description: 'What leaves a machine for planning: the call as it is, without its secrets, or nothing.' }),
  model: z
    .strictObject({
      calls: z.boolean().default(true),
      probes: z.boolean().default(false),
      prompts: z.boolean().default(false),
    })
    .prefault({})
    .meta({ description: 'What a model may see.' }),
  prompts: z.boolean().default(false).meta({
    description: "Whether a backup's encrypted record holds its prompt, which otherwise stays on the machine.",
  }),
  neverCapture: z
    .strictObject({ paths: Patterns, tables: Patterns, hosts: Patterns })
    .prefault({})
    .meta({ description: 'Shell patterns for state that is left out of every backup, and shows as a gap.' }),
});
export type Privacy = z.infer<typeof Privacy>;

const MOST_DAYS = 36_500;
const MOST_OVERRIDES = 100;
const Days = z.int().min(1).max(MOST_DAYS);

const overrides = (name: z.ZodString, what: string): z.ZodDefault<z.ZodRecord<z.ZodString, typeof Days>> =>
  z
    .record(name, Days, { error: ({ code }) => (code === 'invalid_key' ? `must be ${what}` : undefined) })
    .refine((days) => Object.keys(days).length <= MOST_OVERRIDES, `must have at most ${MOST_OVERRIDES} entries`)
    .default({});

export const Retention = z
  .strictObject({
    days: Days.default(30).meta({ description: 'How long a backup is kept from its commit.' }),
    kinds: overrides(Kind, 'a kind of state, such as files or git').meta({
      description: 'Days for a kind of state, in place of `days`.',
    }),
    projects: overrides(Tag, "a project's name, of at most 200 characters").meta({
      description: 'Days for a project, in place of `days`.',
    }),
    minimumDays: z
      .int()
      .min(0)
      .max(MOST_DAYS)
      .default(0)
      .meta({ description: 'Nobody can delete a younger backup. Lowering it frees no backup that it has covered.' }),
    delayHours: z
      .int()
      .min(1)
      .max(720)
      .default(24)
      .meta({ description: 'How long backups outlast a shortened period, a removed pin or a released hold.' }),
  })
  .superRefine(({ days, kinds, projects, minimumDays }, context) => {
    const check = (period: number, ...path: string[]): void => {
      if (period >= minimumDays) return;
      context.addIssue({ code: 'custom', path, message: `${period} is less than minimumDays, ${minimumDays}` });
    };
    check(days, 'days');
    for (const [kind, period] of Object.entries(kinds)) check(period, 'kinds', kind);
    for (const [project, period] of Object.entries(projects)) check(period, 'projects', project);
  })
  .meta({ id: 'Retention' });
export type Retention = z.infer<typeof Retention>;

export const GIGABYTE = 1e9;
const Gigabytes = z.number().positive().nullable().default(null);

export const Quota = z
  .strictObject({ gigabytes: Gigabytes, memberGigabytes: Gigabytes })
  .meta({ description: 'The most that the organisation, and each member, may store. `null` is no limit.' });

/** An organisation's settings. Every field has a default, so `{}` is a policy. */
export const Policy = z
  .strictObject({
    onGap: z
      .enum(['ask', 'deny', 'warn'])
      .default('ask')
      .meta({ description: 'What happens when a call is known to destroy state that could not be saved.' }),
    durability: z
      .enum(['auto', 'local', 'remote'])
      .default('auto')
      .meta({ description: 'Where a backup must be before its call proceeds. `auto` is `remote` when CI is set.' }),
    doors: z
      .strictObject({ privileged: z.boolean().default(true), remote: z.boolean().default(true) })
      .prefault({})
      .meta({
        description:
          'Whether a capture may use sudo or a container engine, or reach another machine, as the call does.',
      }),
    retention: Retention.prefault({}),
    quota: Quota.prefault({}),
    privacy: Privacy.prefault({}),
    model: ModelPolicy.prefault({}),
    backups: ModePolicy.prefault({}),
  })
  .meta({ id: 'Policy' });
export type Policy = z.infer<typeof Policy>;
export type PolicyInput = z.input<typeof Policy>;

export const DEFAULT_POLICY: Policy = Policy.parse({});

export const PendingChange = z.object({ effectiveAt: Time, meanwhile: Retention });
export type PendingChange = z.infer<typeof PendingChange>;

/** The policy as it is read and written. A write ignores `pending`, so what was read can be sent back. */
export const PolicyDocument = Policy.extend({
  pending: z
    .array(PendingChange)
    .optional()
    .meta({ description: 'Earlier, longer retention settings that still keep backups, each until `effectiveAt`.' }),
}).meta({ id: 'PolicyDocument' });
export type PolicyDocument = z.infer<typeof PolicyDocument>;
