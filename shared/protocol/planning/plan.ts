import * as z from 'zod';
import { Argv } from '../argv.ts';
import { AbsolutePath, ToolCall } from './call.ts';
import { Fact, Question } from './fact.ts';
import { Gap } from './gap.ts';
import { Mode, ModelUse } from './model.ts';
import { Guidance, Proposals } from './rule.ts';
import { Step } from './step.ts';

/** `read-only`: proven to change nothing. `known`: rules name all that it changes. `opaque`: anything else. */
export const Verdict = z.enum(['read-only', 'known', 'opaque']);
export type Verdict = z.infer<typeof Verdict>;

export const MOST_PROBES = 4;
export const LONGEST_REPORT = 4000;
export const LONGEST_PROMPT = 4000;

export const Continuation = z
  .string()
  .max(1 << 20)
  .meta({ description: "The model's work on this call so far, encrypted by the service. It lasts an hour." });

/** Sent by a caller that can wait for a model. Without it, no model is asked. */
export const Consent = z.object({
  seconds: z.number().positive().meta({ description: 'The longest that it can wait.' }),
  probes: z.boolean().optional().meta({ description: 'It runs probes.' }),
  ownModel: z
    .boolean()
    .optional()
    .meta({ description: 'It can put a `prompt` to a model of its own. That is used if the service has none.' }),
  judge: Mode.extend({ prompt: z.string().max(LONGEST_PROMPT).optional() })
    .optional()
    .meta({ description: "Facts did not settle whether this mode wants a backup. `prompt` is the user's." }),
});
export type Consent = z.infer<typeof Consent>;

export const LONGEST_COMPLETION = 32_000;

/** A request for the caller's own model, which is to be given no tools. */
export const ModelPrompt = z.object({
  instructions: z.string().max(100_000),
  input: z.string().max(1 << 20),
  seconds: z.number().min(0).meta({ description: 'The longest that the model may take.' }),
});
export type ModelPrompt = z.infer<typeof ModelPrompt>;

/** What the caller's own model said. Without `text`, it could not be asked, or did not answer in time. */
export const Completion = z.object({
  text: z.string().max(LONGEST_COMPLETION).optional(),
  tokens: z.int().min(0).max(10_000_000).optional(),
});
export type Completion = z.infer<typeof Completion>;

export const PlanRequest = z
  .object({
    call: ToolCall,
    facts: z.array(Fact).max(10_000).optional(),
    guidance: z.string().max(100).optional().meta({ description: 'The tag of the guidance that the caller has.' }),
    variables: z
      .array(z.object({ file: AbsolutePath.optional(), text: z.string().max(1 << 16) }))
      .max(16)
      .optional()
      .meta({ description: 'Lines of the environment and of dotenv files, in which the service finds databases.' }),
    listings: z.boolean().optional().meta({ description: 'Each step gets `list` and `revert` in place of `restore`.' }),
    model: Consent.optional(),
    continuation: Continuation.optional(),
    completion: Completion.optional().meta({ description: 'The answer to `prompt`.' }),
    reports: z
      .array(z.string().max(LONGEST_REPORT))
      .max(16)
      .optional()
      .meta({ description: 'What each probe printed; or, after a ready plan, why its Tier 4 steps saved nothing.' }),
  })
  .meta({ id: 'PlanRequest' });
export type PlanRequest = z.infer<typeof PlanRequest>;

/** A call, with the steps that would have saved what a watch saw it change. */
export const SeenLesson = PlanRequest.pick({ call: true, facts: true })
  .extend({ seen: Proposals.min(1) })
  .meta({ id: 'SeenLesson' });
export type SeenLesson = z.infer<typeof SeenLesson>;

export const ReadyPlan = z
  .object({
    status: z.literal('ready'),
    verdict: Verdict,
    steps: z.array(Step),
    gaps: z.array(Gap),
    explained: z.boolean().optional().meta({ description: "The organisation's rules cover all that is opaque." }),
    model: ModelUse.optional(),
    skipped: z.string().optional().meta({ description: 'Why the mode in `judge` wants no backup.' }),
    continuation: Continuation.optional(),
    guidance: Guidance.optional().meta({ description: 'Sent when the tag in the request is out of date.' }),
    policy: z
      .record(z.string(), z.unknown())
      .optional()
      .meta({ description: 'The policy that it was made under, so that a client needs no second request.' }),
  })
  .meta({ id: 'ReadyPlan' });
export type ReadyPlan = z.infer<typeof ReadyPlan>;

/** Post the request again with these answered, beside all the facts that it already had. */
export const PendingPlan = z
  .object({
    status: z.literal('needs-facts'),
    questions: z.array(Question),
    probes: z.array(Argv).max(MOST_PROBES).optional(),
    prompt: ModelPrompt.optional(),
    continuation: Continuation.optional(),
    seconds: z.number().optional().meta({ description: 'The next reply waits for a model, for up to this long.' }),
  })
  .meta({ id: 'PendingPlan' });
export type PendingPlan = z.infer<typeof PendingPlan>;

export const Plan = z.discriminatedUnion('status', [ReadyPlan, PendingPlan]).meta({ id: 'Plan' });
export type Plan = z.infer<typeof Plan>;
