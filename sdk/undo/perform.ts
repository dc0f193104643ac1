import { randomId } from '../../shared/protocol/ids.ts';
import { isDiskFull } from '../account/disk.ts';
import { recordAfter } from '../capture/after.ts';
import { Capturing } from '../capture/backup.ts';
import { Calls, keyOf } from '../capture/calls.ts';
import type { Context } from '../guard/context.ts';
import type { Part } from './part.ts';
import type { UndoItem } from './report.ts';
import type { Consent } from './revert.ts';
import { revertInOrder } from './sequence.ts';

/** An item that cannot be reached or read is not written either, so those gaps put nothing at risk. */
const HARMLESS_GAPS = ['unreachable', 'unreadable', 'unsupported', 'excluded', 'rebuildable'];

export interface Job {
  title: string;
  parts: Part[];
  consent: Consent;
  /** The backups that count as undone if all goes well. */
  undoes: string[];
  /** Items that had already failed in the preview. */
  failed?: UndoItem[];
}

/** Backs up what is about to be replaced, as for any other call, and then writes. */
export async function perform(context: Context, job: Job): Promise<{ items: UndoItem[]; undo?: string }> {
  const { title, consent, undoes, failed = [] } = job;
  const parts = job.parts.filter((part) => part.changes.length > 0);
  const call = { tool: 'undo', input: { title }, cwd: context.cwd, id: randomId() };
  const backup = new Capturing(context, call, { undoes });
  let undo: string | undefined;
  try {
    const wanted = parts.map((part) => {
      const { kind, target, door } = part.step;
      return { step: { kind, target, door, tier: 2 as const, reason: 'what the undo replaces' }, scope: part.scope() };
    });
    await backup.capture(wanted, Number.POSITIVE_INFINITY);
    const risk = backup.gaps.find(({ code }) => !HARMLESS_GAPS.includes(code));
    if (risk && !consent.force) throw notBackedUp(risk.message);
    await backup.record({ title });
    undo = backup.id;
  } catch (error) {
    // What filled the disk may be the very thing that is to be undone.
    if (!isDiskFull(error)) throw error;
    if (!consent.force) throw notBackedUp('the disk is full');
  } finally {
    backup.discard();
  }

  const items = failed.concat(await revertInOrder(parts, consent));
  // A command that nobody agreed to can still be run by a later undo.
  const waits = (kind: string): boolean =>
    parts.some(({ driver, capture }) => driver.kind === kind && driver.script?.(capture.scope));
  const complete = !items.some(
    ({ kind, status }) => status === 'conflict' || status === 'failed' || (status === 'manual' && waits(kind)),
  );
  const open = new Calls(context.account.vault).take(keyOf(call));
  // The items are written by now, and that must be reported. Unmarked, the call is merely offered for undo again.
  if (open) await recordAfter(context, open, { complete }).catch(() => {});
  return { items, undo };
}

function notBackedUp(cause: string): Error {
  return new Error(
    `Nothing was changed, because what is there now could not be backed up first: ${cause}. \`--force\` goes ahead without.`,
  );
}
