import { type Entry, isUnread } from '../../../shared/format/record.ts';
import { randomId } from '../../../shared/protocol/ids.ts';
import { isDiskFull } from '../../system/errors.ts';
import { recordAfter } from '../capture/after.ts';
import { Capturing } from '../capture/backup.ts';
import { Calls, keyOf } from '../capture/calls.ts';
import { hides } from '../capture/compare.ts';
import type { Context } from '../context.ts';
import type { Part } from './part.ts';
import { type UndoItem, type UndoReport, withoutSuperseded } from './report.ts';
import type { Consent } from './revert.ts';
import { revertInOrder } from './sequence.ts';

/** Gaps that don't stop an undo: an unreachable or unreadable item is not written, and a changing one is a conflict. */
const HARMLESS_GAPS = ['unreachable', 'unreadable', 'unsupported', 'excluded', 'rebuildable', 'unstable'];
const MOST_STEPS_AN_UNDO = 200;

export interface Job {
  title: string;
  parts: Part[];
  consent: Consent;
  /** The backups that the parts are of, in their order. */
  backups: { id: string }[];
  /** Whether the backups count as undone if all goes well. */
  whole: boolean;
  /** Items that had already failed in the preview. */
  failed?: UndoItem[];
}

/** Backs up what is about to be replaced, as for any other call, and then writes. */
export async function perform(context: Context, job: Job): Promise<Pick<UndoReport, 'items' | 'undo' | 'earlier'>> {
  let items: UndoItem[] = [];
  const undos: string[] = [];
  for (const ids of inBatches(job.backups, job.parts)) {
    const done = await performBatch(context, job, ids);
    items = items.concat(done.items);
    if (done.undo) undos.unshift(done.undo);
  }
  const [undo, ...earlier] = undos;
  return { items: withoutSuperseded(items), undo, ...(earlier.length > 0 && { earlier }) };
}

/** A record has a bounded size, so a long session is taken back by several undos, each with a backup of its own. */
export function inBatches(backups: { id: string }[], parts: { backup: { id: string } }[]): string[][] {
  const steps = new Map<string, number>();
  for (const { backup } of parts) steps.set(backup.id, (steps.get(backup.id) ?? 0) + 1);
  const batches: string[][] = [];
  let room = 0;
  for (const { id } of backups) {
    const size = steps.get(id) ?? 1;
    if (size > room) {
      batches.push([]);
      room = MOST_STEPS_AN_UNDO;
    }
    batches.at(-1)?.push(id);
    room -= size;
  }
  return batches;
}

async function performBatch(context: Context, job: Job, ids: string[]): Promise<Pick<UndoReport, 'items' | 'undo'>> {
  const { title, consent } = job;
  const undoes = job.whole ? ids : [];
  const failed = job.failed?.filter(({ backup }) => ids.includes(backup)) ?? [];
  const parts = job.parts.filter(({ backup, changes }) => ids.includes(backup.id) && changes.length > 0);
  const call = { tool: 'undo', input: { title }, cwd: context.cwd, id: randomId() };
  const backup = new Capturing(context, call, { undoes });
  let undo: string | undefined;
  try {
    const wanted = parts.map((part) => {
      const { kind, target, door } = part.step;
      const step = { kind, target, door, tier: 2 as const, reason: 'what the undo replaces' };
      return { step, scope: part.scope(), concerns: writesAt(part) };
    });
    await backup.capture(wanted, Number.POSITIVE_INFINITY);
    const risk = backup.gaps.find(({ code }) => !HARMLESS_GAPS.includes(code));
    if (risk && !consent.force) throw notBackedUp(risk.message);
    await backup.record({ title });
    undo = backup.id;
  } catch (error) {
    // `force` may go on without a backup, since the call being undone may be what filled the disk.
    if (!isDiskFull(error)) throw error;
    if (!consent.force) throw notBackedUp('the disk is full');
  } finally {
    backup.discard();
  }

  const items = failed.concat(await revertInOrder(parts, consent));
  // A restore command that was not approved can still be run by a later undo.
  const waits = (kind: string): boolean =>
    parts.some(({ driver, capture }) => driver.kind === kind && driver.script?.(capture.scope));
  const unfinished = new Set(
    withoutSuperseded(items)
      .filter(
        ({ kind, status }) => status === 'conflict' || status === 'failed' || (status === 'manual' && waits(kind)),
      )
      .map(({ backup }) => backup),
  );
  const outcome =
    unfinished.size === 0 ? { complete: true as const } : { undone: undoes.filter((id) => !unfinished.has(id)) };
  const open = new Calls(context.account.vault).take(keyOf(call));
  // Ignore errors: the items are written, and that must be reported. At worst the call is offered for undo again.
  if (open) await recordAfter(context, open, { undo: outcome }).catch(() => {});
  return { items, undo };
}

/** Tells whether the undo is going to write an item that an entry stands for. */
function writesAt({ changes }: Part): (entry: Entry) => boolean {
  const keys = changes.flatMap(({ key, planned }) => (planned ? key : []));
  return (entry) => {
    // Binary search for the first key at or after the entry's, which decides.
    let [low, high] = [0, keys.length];
    while (low < high) {
      const middle = (low + high) >>> 1;
      if ((keys[middle] as string) < entry.key) low = middle + 1;
      else high = middle;
    }
    const key = keys[low];
    return key !== undefined && (isUnread(entry) ? hides(entry, key) : key === entry.key);
  };
}

function notBackedUp(cause: string): Error {
  return new Error(
    `Nothing was changed, because what is there now could not be backed up first: ${cause}. \`--force\` goes ahead without.`,
  );
}
