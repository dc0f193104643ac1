import { showsNoChange, wasCutShort } from '../../../shared/format/no-change.ts';
import { UndoneBy } from '../../../shared/format/undone.ts';
import { grouped } from '../../../shared/lists.ts';
import { onlyRemoves } from '../../../shared/planner/classify.ts';
import { ShellInput } from '../../../shared/protocol/planning/call.ts';
import type { Context } from '../context.ts';
import { Session } from '../session.ts';
import { type History, NotFound } from './history.ts';
import { withSameCall } from './jobs.ts';
import { Nearness } from './nearness.ts';
import { type Preview, type PreviewOptions, preview } from './preview.ts';
import { type PassedOver, passedOverLines, type UndoItem, type UndoReport } from './report.ts';
import type { StoredBackup } from './stored.ts';

/** Chooses the calls to undo, when the person named none or a whole session. */

export const MOST_PASSED_OVER = 5;
export const WHY = {
  unseen: 'no change was seen, but it may have changed something that was not saved',
  unreported: 'it never reported back, so it was probably refused; what differs since may be later work',
  doubtful: 'what differs since it began may be the work of others',
  foreign: 'it was made by another installation',
  displaced: 'it was made in another folder that was at this path',
};

/** The calls that were asked for changed nothing, or are undone already. */
export class NothingToUndo extends NotFound {}

export interface Choice extends Preview {
  passedOver?: PassedOver[];
  turns?: UndoReport['turns'];
}

interface Candidate {
  backup: StoredBackup;
  /** An earlier undo reverted part of the call. */
  begun: boolean;
}

/** The newest change here that is not undone, and is not itself an undo. */
export async function newestChange(context: Context, history: History, options: PreviewOptions): Promise<Choice> {
  const passedOver: PassedOver[] = [];
  const passOver = ({ id, header: { title } }: StoredBackup, why: keyof typeof WHY): void => {
    if (passedOver.length < MOST_PASSED_OVER && !options.only?.length) passedOver.push({ id, title, why: WHY[why] });
  };
  for await (const { backup, begun } of candidates(context, history, passOver)) {
    // For a plain backup, undo only prints restore instructions, once. It cannot tell which paths the backup holds.
    if (backup.header.plain && (begun || options.only?.length)) continue;
    const seen = showsNoChange(backup.record)
      ? undefined
      : await preview(context, history, await withSameCall(history, backup), options);
    if (seen && ((await isWorthUndoing(seen, begun)) || (isBeyondUndo(backup) && !options.only?.length))) {
      return { ...seen, passedOver };
    }
    if (seen?.items.some(isInQuestion)) passOver(backup, backup.isReported ? 'doubtful' : 'unreported');
    else if (hasUnseenEffects(backup)) passOver(backup, 'unseen');
  }
  throw history.outage ?? nothingToUndo('There is nothing to undo here.', passedOver);
}

/** The calls of a session that are not undone, newest first. */
export async function wholeSession(
  context: Context,
  history: History,
  session: string,
  options: PreviewOptions,
): Promise<Choice> {
  const all: StoredBackup[] = [];
  for await (const backup of history.available({ session })) all.push(backup);
  // Two machines may use one name for their sessions.
  const mine = all.some(({ isOwn }) => isOwn) ? all.filter(({ isOwn }) => isOwn) : all;
  const own = mine.filter(({ isDisplaced }) => !isDisplaced);
  const changing = own.filter(({ record }) => !showsNoChange(record));
  const passedOver = [
    ...all
      .filter((backup) => !own.includes(backup) && !showsNoChange(backup.record))
      .map((one) => because(whyNot(one))(one)),
    ...own.filter((backup) => showsNoChange(backup.record) && hasUnseenEffects(backup)).map(because('unseen')),
  ].slice(0, MOST_PASSED_OVER);
  const oldest = changing.at(-1)?.id;
  if (oldest === undefined) {
    throw history.outage ?? nothingToUndo(`No backup of session ${session} shows a change.`, passedOver);
  }
  const missing =
    history.outage && own.at(-1)?.id !== new Session(context, session).firstBackup ? history.outage : undefined;

  const [undoneBy, undone] = [new UndoneBy(), new Set<string>()];
  for await (const backup of history.available({ changed: true })) {
    if (undoneBy.see(backup)) undone.add(backup.id);
    if (backup.id <= oldest) break;
  }
  const open = changing.filter(({ id }) => !undone.has(id));
  if (open.length === 0) throw missing ?? nothingToUndo(`Session ${session} is already undone.`, passedOver);
  const seen = await preview(context, history, open, options);
  if (missing) seen.failed.push(unreachableCalls(missing));
  return { ...seen, passedOver };
}

/**
 * Calls that are not undone and are not undos, newest first. All have the same `Nearness`: the nearest that any call
 * has, undone or not.
 */
async function* candidates(
  context: Context,
  history: History,
  passOver: (backup: StoredBackup, why: 'foreign' | 'displaced') => void,
): AsyncIterable<Candidate> {
  const nearness = new Nearness(context);
  const undoneBy = new UndoneBy();
  let nearest = Number.POSITIVE_INFINITY;
  let waiting: Candidate[] = [];
  let foreign: StoredBackup | undefined;
  for await (const backup of history.available()) {
    const open = undoneBy.see(backup) === undefined;
    if (backup.record.undo) continue;
    const distance = await nearness.of(backup);
    const changed = !showsNoChange(backup.record);
    if (open && changed && (!backup.isOwn || backup.isDisplaced) && backup.header.workspace === context.workspace.root)
      foreign ??= backup;
    if (distance === undefined || distance > nearest) continue;
    if (distance < nearest && changed) [nearest, waiting] = [distance, []];
    const candidate = { backup, begun: undoneBy.hasBegun(backup) };
    if (open && distance === Nearness.NEAREST) yield candidate;
    else if (open && distance === nearest) waiting.push(candidate);
  }
  // During an outage, don't fall back to these: the service may hold nearer calls.
  if (!history.outage) yield* waiting;
  if (foreign && !waiting.some(({ backup }) => backup === foreign)) passOver(foreign, whyNot(foreign));
}

/**
 * A call that never reported back was most likely refused, and a background call may have changed nothing. Such a call
 * is taken only if something is missing, or if the very state that it named differs in a way that it can have caused.
 */
export async function isWorthUndoing({ stages, items, failed }: Preview, begun: boolean): Promise<boolean> {
  if (failed.length > 0 || (begun && items.some(isInQuestion))) return true;
  if (items.some((item) => isInQuestion(item) && item.action === 'restore')) return true;
  const inQuestion = new Set(items.filter(isInQuestion).map(({ key }) => key));
  const unsure = ['theirs', 'outside', 'early', 'ongoing', 'unreported'];
  const pieces = stages.flat().flatMap(({ changes }) => changes.flatMap((change) => change.pieces ?? change));
  for (const [{ backup, step, hasAfter }, changes] of grouped(pieces, ({ part }) => part)) {
    if (!backup.isReported && (await isRemoval(backup))) continue;
    const differs = changes.some(({ key }) => inQuestion.has(key));
    const isServed = changes.every(({ doubt }) => doubt === 'ongoing');
    if (differs && !step.precaution && !isServed) return true;
    if (backup.isReported && (hasAfter ? changes.some(({ doubt }) => !unsure.includes(doubt ?? '')) : differs))
      return true;
  }
  return false;
}

async function isRemoval(backup: StoredBackup): Promise<boolean> {
  const { tool, input } = (await backup.manifest()).call;
  const command = tool === 'shell' ? ShellInput.safeParse(input).data?.command : undefined;
  return command !== undefined && onlyRemoves(command);
}

export function isInQuestion({ status }: UndoItem): boolean {
  return status !== 'done' && status !== 'kept';
}

/** The call destroyed, or may have destroyed, what was not saved. Passing over it would undo an older call in its place. */
export function isBeyondUndo({ record, destroyedUnsaved, isReported }: StoredBackup): boolean {
  return destroyedUnsaved || (isReported && (wasCutShort(record) || record.stopped === true));
}

export function hasUnseenEffects({ record, isReported }: StoredBackup): boolean {
  return record.gaps.includes('skipped') || (isReported && record.gaps.some((code) => code !== 'rebuildable'));
}

function whyNot({ isDisplaced }: StoredBackup): 'foreign' | 'displaced' {
  return isDisplaced ? 'displaced' : 'foreign';
}

function because(why: keyof typeof WHY): (backup: StoredBackup) => PassedOver {
  return ({ id, header }) => ({ id, title: header.title, why: WHY[why] });
}

export function nothingToUndo(headline: string, passedOver: PassedOver[] = []): NothingToUndo {
  const next = '`unregret list --all` shows what has been backed up, and `unregret undo ID` takes any of it back.';
  return new NothingToUndo([headline, ...passedOverLines(passedOver), next].join('\n'));
}

export function unreachableCalls({ message }: Error): UndoItem {
  const [label, note] = ['the earlier calls', `they are on the service. ${message}`];
  return { backup: '', kind: 'service', key: '', label, action: 'restore', status: 'failed', note };
}
