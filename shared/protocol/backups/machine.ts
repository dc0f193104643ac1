import * as z from 'zod';
import { BackupId } from '../ids.ts';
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
});
export type PreviewRequest = z.infer<typeof PreviewRequest>;

export const UndoPreview = Items.extend({ digest: z.string() }).meta({ id: 'UndoPreview' });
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

/** The client's undo interface. An error's message is shown to the person who asked. */
export interface Machine {
  preview(backup: string, request: PreviewRequest): Promise<UndoPreview>;
  /** Runs the undo. Returns `undefined` if the preview is out of date. */
  undo(backup: string, request: UndoRequest): Promise<UndoResult | undefined>;
}
