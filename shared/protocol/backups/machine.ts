import * as z from 'zod';
import { BackupId, Time } from '../ids.ts';
import { Count } from './backup.ts';

/** Undo on the machine that the service runs on, which only local mode offers. */

const Item = z.object({
  kind: z.string(),
  label: z.string(),
  action: z.enum(['restore', 'revert', 'remove']),
  status: z.string().meta({ description: 'As `unregret undo --json` has it.' }),
  note: z.string().optional(),
  diff: z.string().optional().meta({ description: 'Unified, from what is there now to what undo would write.' }),
});
export type MachineItem = z.infer<typeof Item>;

const Items = z.object({
  items: z.array(Item).meta({ description: 'The first few, starting with those that need a decision.' }),
  counts: z.record(z.string(), Count).meta({ description: 'Of all items, by status.' }),
});
export type MachineItems = z.infer<typeof Items>;

export const PreviewRequest = z.strictObject({
  force: z.boolean().default(false).meta({ description: 'Overwrites conflicts too.' }),
  rewind: z.boolean().default(false).meta({ description: "Takes back every later call too. The id may be a turn's." }),
});
export type PreviewRequest = z.infer<typeof PreviewRequest>;

export const UndoPreview = Items.extend({
  digest: z.string(),
  gaps: z.array(z.string()).meta({ description: 'What the backups did not save.' }),
  turns: z
    .array(z.object({ id: BackupId, startedAt: Time, title: z.string() }))
    .optional()
    .meta({ description: 'For a rewind: those that it takes back, newest first.' }),
}).meta({ id: 'UndoPreview' });
export type UndoPreview = z.infer<typeof UndoPreview>;

export const UndoRequest = PreviewRequest.extend({
  digest: z.string().max(100).meta({ description: "The preview's. Undo runs only if it would still do that." }),
  unsure: z.boolean().default(false).meta({ description: 'Reverts the items that may hold later work too.' }),
});
export type UndoRequest = z.infer<typeof UndoRequest>;

export const UndoResult = Items.extend({
  ok: z.boolean(),
  undo: BackupId.optional().meta({ description: 'The backup of what the undo replaced.' }),
}).meta({ id: 'UndoResult' });
export type UndoResult = z.infer<typeof UndoResult>;

export const ChangeRequest = z.strictObject({
  reach: z
    .boolean()
    .default(false)
    .meta({ description: "Makes the diffs even if that reads more than this machine's disk." }),
});
export type ChangeRequest = z.infer<typeof ChangeRequest>;

export const TurnChange = z
  .object({
    summary: z.string().meta({ description: 'Such as "12 files, 340 rows in orders".' }),
    takenBack: z.boolean(),
    change: Items.optional().meta({
      description: 'Each item with the action that would undo it, and the diff that the turn made.',
    }),
  })
  .meta({ id: 'TurnChange' });
export type TurnChange = z.infer<typeof TurnChange>;

/** The client's undo interface. An error's message is shown to the person who asked. */
export interface Machine {
  /** Returns a lookup of the prompts that were typed on this machine. */
  prompts(): Promise<(turn: string) => Promise<string | undefined>>;
  change(turn: string, request: ChangeRequest): Promise<TurnChange>;
  preview(backup: string, request: PreviewRequest): Promise<UndoPreview>;
  /** Runs the undo. Returns `undefined` if the preview is out of date. */
  undo(backup: string, request: UndoRequest): Promise<UndoResult | undefined>;
}
