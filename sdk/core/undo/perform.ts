import { type Entry, isUnread, MOST_LISTED_IDS } from '../../../shared/format/record.ts';
import { type Group, grouped } from '../../../shared/lists.ts';
import { randomId } from '../../../shared/protocol/ids.ts';
import { inKeyOrder } from '../../kinds/common/items.ts';
import { isDiskFull } from '../../system/errors.ts';
import { type AfterOptions, recordAfter } from '../capture/after.ts';
import { Capturing } from '../capture/backup.ts';
import { Calls, keyOf } from '../capture/calls.ts';
import { hides } from '../capture/compare.ts';
import { nextMoment } from '../capture/moment.ts';
import type { Context } from '../context.ts';
import { notePutBack } from '../history/put-back.ts';
import type { Stage } from './fold.ts';
import { type Change, Part } from './part.ts';
import type { Preview } from './preview.ts';
import { eachOnce, type UndoItem, type UndoReport } from './report.ts';
import type { Consent } from './revert.ts';
import { revertInOrder } from './sequence.ts';

/** Gaps that don't stop an undo: an unreachable or unreadable item is not written, and a changing one is a conflict. */
const HARMLESS_GAPS = ['unreachable', 'unreadable', 'unsupported', 'excluded', 'rebuildable', 'unstable'];
const MOST_STEPS_AN_UNDO = 200;

export interface Job extends Pick<Preview, 'calls' | 'stages'> {
  title: string;
  consent: Consent;
  /** The backups that count as undone if all goes well, newest first. */
  undoes: string[];
  /** Items that had already failed in the preview. */
  failed?: UndoItem[];
}

/** Backs up what is about to be replaced, as for any other call, and then writes. */
export async function perform(context: Context, job: Job): Promise<Pick<UndoReport, 'items' | 'undo' | 'earlier'>> {
  const batches = inBatches(job.stages);
  // The backups of one undo share a turn, by which `redo` finds them all.
  const turn = batches.length > 1 ? nextMoment(context.account.folder).id : undefined;
  let items = job.failed ?? [];
  const undos: string[] = [];
  for (const stages of batches) {
    const isLast = stages === batches.at(-1);
    const call = { tool: 'undo', input: { title: job.title }, cwd: context.cwd, id: randomId() };
    const undoes = isLast ? job.undoes : [];
    const backup = new Capturing(context, call, { undoes, moment: nextMoment(context.account.folder, turn) });
    if (await backUp(backup, stages, job)) undos.unshift(backup.id);

    items = eachOnce(items.concat(await revertInOrder(stages, job.consent)));
    const open = new Calls(context.account.vault).take(keyOf(call));
    const outcome = outcomeOf(undoes, unfinished(job.calls, items));
    // Ignore errors: the items are written, and that must be reported. At worst the call is offered for undo again.
    if (open) await recordAfter(context, open, { undo: outcome }).catch(() => {});
  }
  const [undo, ...earlier] = undos;
  await notePutBack(
    context,
    job.calls.map(({ backup }) => backup),
    items,
    undo,
  ).catch(() => {});
  return { items, undo, ...(earlier.length > 0 && { earlier }) };
}

/** A record has a bounded size, with a step for each store. Only an undo that reaches very many takes several. */
export function inBatches<Stage extends { store: string }[]>(stages: Stage[]): Stage[][] {
  const batches: Stage[][] = [[]];
  let stores = new Set<string>();
  for (const stage of stages) {
    if (stores.size >= MOST_STEPS_AN_UNDO && stage.some(({ store }) => !stores.has(store))) {
      batches.push([]);
      stores = new Set();
    }
    batches.at(-1)?.push(stage);
    for (const { store } of stage) stores.add(store);
  }
  return batches;
}

/** Resolves to whether the backup was recorded. Its steps are in the order in which a redo has to write them. */
async function backUp(backup: Capturing, stages: Stage[], { title, consent }: Job): Promise<boolean> {
  try {
    const wanted = Array.from(grouped(stages.toReversed().flat(), ({ store }) => store).values(), (members) => {
      const changes = new Map<string, Change>();
      for (const change of members.length > 1 ? members.flatMap((member) => member.changes) : [])
        if (change.planned || !changes.has(change.key)) changes.set(change.key, change);
      const part =
        members.length > 1
          ? Part.joined(members.reverse() as Group<Part>, inKeyOrder([...changes.values()]))
          : members[0];
      const { kind, target, door } = part.step;
      const step = { kind, target, door, tier: 2 as const, reason: 'what the undo replaces' };
      return { step, scope: part.scope(), concerns: writesAt(part) };
    });
    await backup.capture(wanted, Number.POSITIVE_INFINITY);
    const risk = backup.gaps.find(({ code }) => !HARMLESS_GAPS.includes(code));
    if (risk && !consent.force) throw notBackedUp(risk.message);
    await backup.record({ title });
    return true;
  } catch (error) {
    // `force` may go on without a backup, since the call being undone may be what filled the disk.
    if (!isDiskFull(error)) throw error;
    if (!consent.force) throw notBackedUp('the disk is full');
    return false;
  } finally {
    backup.discard();
  }
}

/**
 * The calls that a later undo can still take further back. An older call that changed one of their items is among them:
 * without it, that undo would stop at a state that this one has already gone past.
 */
function unfinished(calls: Part[], items: UndoItem[]): Set<string> {
  // A restore command that was not approved can still be run by a later undo.
  const waits = (kind: string): boolean =>
    calls.some(({ driver, capture }) => driver.kind === kind && driver.script?.(capture.scope));
  const isOpen = ({ kind, status }: UndoItem): boolean =>
    status === 'conflict' || status === 'failed' || (status === 'manual' && waits(kind));
  const open = new Set(items.filter(isOpen).map(({ backup }) => backup));
  const reached = new Set<string>();
  for (const [{ id }, parts] of open.size > 0 ? grouped(calls, ({ backup }) => backup) : []) {
    const names = parts.flatMap(({ namespace, changes }) =>
      changes.flatMap(({ key, doubt }) => (doubt ? [] : namespace + key)),
    );
    if (names.some((name) => reached.has(name))) open.add(id);
    if (open.has(id)) for (const name of names) reached.add(name);
  }
  return open;
}

/** Names the fewer of the finished and the unfinished calls. Leaving out finished ones only offers them again. */
function outcomeOf(undoes: string[], open: Set<string>): AfterOptions['undo'] {
  const [undone, left] = [undoes.filter((id) => !open.has(id)), undoes.filter((id) => open.has(id))];
  if (left.length === 0) return { complete: true };
  return undone.length > MOST_LISTED_IDS && left.length <= MOST_LISTED_IDS
    ? { unfinished: left }
    : { undone: undone.slice(0, MOST_LISTED_IDS) };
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
