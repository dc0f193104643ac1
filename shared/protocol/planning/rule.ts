import * as z from 'zod';
import { Argv } from '../argv.ts';
import { Member, Time } from '../ids.ts';
import { Kind } from './step.ts';

const Line = z.string().min(1).max(300);
const Word = z.string().max(300);

/** A step as a model or a rule writes it. */
export const Proposal = z.discriminatedUnion('kind', [
  z.strictObject({
    kind: z.literal('files'),
    paths: z.array(z.string().min(1).max(1000)).min(1).max(20),
    reason: Line,
  }),
  z.strictObject({ kind: z.literal('command'), command: Argv, restore: Argv.optional(), reason: Line }),
  z
    .strictObject({ kind: z.literal('like'), command: Argv, reason: Line })
    .meta({ description: 'The typed steps that the built-in rules give for this command, which is never run.' }),
  z
    .strictObject({ kind: z.literal('typed'), of: Kind, target: z.record(z.string(), z.unknown()), reason: Line })
    .meta({ description: 'A step of a built-in kind, with its target as a plan shows it.' }),
]);
export type Proposal = z.infer<typeof Proposal>;

export const Proposals = z.array(Proposal).max(8);

/** A word of a pattern is literal, except for one `{name}`, which takes any text and gives it to the steps. */
export const Pattern = z.union([
  z.strictObject({ program: z.string().min(1).max(100), args: z.array(Word).max(30) }),
  z.strictObject({ tool: Line, input: z.record(Word, Word) }),
]);
export type Pattern = z.infer<typeof Pattern>;

/** A rule as data, written by an admin or a model. It can only add steps, never exempt anything from being saved. */
export const RuleData = z
  .strictObject({ description: Line, when: z.array(Pattern).min(1).max(20), steps: Proposals.min(1) })
  .meta({ id: 'RuleData' });
export type RuleData = z.infer<typeof RuleData>;

export const RuleId = z.string().regex(/^[\da-f]{12}$/, 'must be 12 hexadecimal digits');

export const OrgRule = z
  .object({
    id: RuleId.meta({ description: 'A digest of its patterns and steps.' }),
    origin: z.enum(['admin', 'learned']),
    status: z.enum(['pending', 'approved', 'rejected']),
    member: Member.meta({ description: 'Who added it, or whose call it was learned from.' }),
    createdAt: Time,
    replaces: RuleId.optional().meta({ description: 'It extends this rule, which goes when it is approved.' }),
    learnedFrom: z.string().optional().meta({ description: 'The commands that taught it, without their secrets.' }),
    rule: RuleData,
  })
  .meta({ id: 'OrgRule' });
export type OrgRule = z.infer<typeof OrgRule>;

export const ActiveRule = OrgRule.pick({ id: true, origin: true, rule: true });
export type ActiveRule = z.infer<typeof ActiveRule>;

/** What a client keeps beside the policy, to plan alone and to know whether there is a model. */
export const Guidance = z
  .object({ tag: z.string(), model: z.boolean(), rules: z.array(ActiveRule) })
  .meta({ id: 'Guidance' });
export type Guidance = z.infer<typeof Guidance>;

export const Lesson = z
  .object({
    outcome: z.enum(['added', 'updated', 'left', 'refused', 'failed']),
    detail: z.string().optional(),
    rule: OrgRule.optional(),
  })
  .meta({ id: 'Lesson' });
export type Lesson = z.infer<typeof Lesson>;
