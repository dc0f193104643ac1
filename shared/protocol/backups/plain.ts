import * as z from 'zod';
import { BackupId } from '../ids.ts';
import { ToolCall } from '../planning/call.ts';
import { Gap } from '../planning/gap.ts';
import { Step } from '../planning/step.ts';
import { Count } from './backup.ts';

/** A plain backup is the output of a plan's commands, sent as it is by a client that has only HTTP. */

/** Below the limit on a Worker's request. Larger output is sent in parts. */
export const MAX_PART_BYTES = 64 << 20;
export const MAX_PARTS_A_BACKUP = 64;
const MAX_STEPS = 32;

/** For a request with listings, which a Worker holds in memory several times over. */
export const MAX_LISTED_REQUEST_BYTES = 8 << 20;

export const Part = z
  .object({
    receipt: z.string().max(16_384).meta({ description: 'Names the part in a commit, within six days.' }),
    size: Count,
    sha256: z.string().meta({ description: 'Of the bytes that arrived, in hexadecimal.' }),
  })
  .meta({ id: 'Part' });
export type Part = z.infer<typeof Part>;

const SentStep = Step.extend({
  receipts: z.array(Part.shape.receipt).meta({ description: 'Its output, in order. Empty if its command failed.' }),
  listing: z.string().optional().meta({ description: 'What its `list` printed before the call.' }),
});

export const NewPlainBackup = z
  .object({
    call: ToolCall,
    steps: z
      .array(SentStep)
      .min(1)
      .max(MAX_STEPS)
      .refine(
        (steps) => steps.flatMap(({ receipts }) => receipts).length <= MAX_PARTS_A_BACKUP,
        `may have at most ${MAX_PARTS_A_BACKUP} receipts in all`,
      ),
    gaps: z.array(Gap).max(1000).meta({ description: "The plan's." }),
  })
  .meta({ id: 'NewPlainBackup' });
export type NewPlainBackup = z.infer<typeof NewPlainBackup>;

export const PlainBackup = z
  .object({
    id: BackupId,
    call: ToolCall,
    steps: z.array(
      Step.extend({
        size: Count.optional().meta({ description: 'Absent if it has no output.' }),
        pins: z.string().optional().meta({ description: 'The input for its `list`.' }),
      }),
    ),
    gaps: z.array(Gap),
  })
  .meta({ id: 'PlainBackup' });
export type PlainBackup = z.infer<typeof PlainBackup>;

export const PlainAfter = z
  .object({
    listings: z
      .array(z.string().nullable())
      .max(MAX_STEPS)
      .meta({ description: "What each step's `list` prints now, or `null` if it fails." }),
  })
  .meta({ id: 'PlainAfter' });
export type PlainAfter = z.infer<typeof PlainAfter>;

export const PlainUndo = z
  .object({
    step: Count,
    listing: z.string().meta({ description: "What the step's `list` prints now." }),
    force: z.boolean().optional().meta({ description: 'Also chooses the items that have later work.' }),
  })
  .meta({ id: 'PlainUndo' });
export type PlainUndo = z.infer<typeof PlainUndo>;

export const PlainChoice = z
  .object({
    items: z.array(
      z.object({
        key: z.string(),
        action: z.enum(['restore', 'revert', 'remove']),
        status: z.enum(['ready', 'done', 'kept', 'conflict']),
        note: z.string().optional(),
      }),
    ),
    input: z
      .string()
      .optional()
      .meta({ description: "Give `revert` this, and then the step's output. Absent if no item is `ready`." }),
  })
  .meta({ id: 'PlainChoice' });
export type PlainChoice = z.infer<typeof PlainChoice>;
