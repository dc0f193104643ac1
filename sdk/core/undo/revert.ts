import { destinationOf } from '../../../shared/doors/hops.ts';
import { type Entry, type ItemEntry, isUnread } from '../../../shared/format/record.ts';
import type { Outcome, Change as Write } from '../../kinds/driver.ts';
import { messageOf } from '../../system/errors.ts';
import { report } from '../../vault/packs/activity.ts';
import { savedItem } from '../capture/source.ts';
import { type Judgement, judge, sameEntry } from './judge.ts';
import type { Change, Part } from './part.ts';
import { rebased } from './rebase.ts';
import { type Result, SEEN_BY_SNAPSHOT, type UndoItem } from './report.ts';

export interface Consent {
  /** Overwrite later work. */
  force: boolean;
  /** A person saw the preview, so `force` and their answers hold only for items that are still as it showed them. */
  previewed?: boolean;
  /** Shows a person a command that a model or a rule wrote, and asks whether to run it. */
  approve?(command: string): boolean | Promise<boolean>;
}

export interface Judged extends Judgement {
  change: Change;
  now: Entry | undefined;
  /** The result has the call's change taken out, and later edits kept. */
  merged?: boolean;
  /** The piece of the change that cannot be taken back. If the state is `ready`, other pieces can. */
  left?: Judged;
}

interface Ending {
  status: Result;
  note?: string;
}

/** The states in which a piece is left alone, from the least to the most pressing. */
const LEFT: Judgement['state'][] = ['kept', 'conflict', 'unsure'];

const EXACT: Ending = { status: 'exact' };
const MERGED: Ending = { status: 'merged', note: undefined };
const EXACT_WITHOUT_NOTE: Ending = { status: 'exact', note: undefined };

export async function judgeAll(part: Part, changes: Change[], consent: Consent): Promise<Judged[]> {
  const judged: Judged[] = [];
  for await (const [change, now] of part.present(changes)) {
    // An item that was unreadable from the end of the call until now is as the call left it.
    const newest = change.pieces?.[0] ?? change;
    if (change.unlocked && !newest.doubt && isUnread(newest.after)) newest.after = now;
    judged.push(await judgeChange(part, change, now, consent));
  }
  return judged;
}

/** Judges each piece of a change, newest first, against what taking back the one before it would leave. */
export async function judgeChange(
  part: Part,
  change: Change,
  now: Entry | undefined,
  consent: Consent,
): Promise<Judged> {
  const { agreed, pieces } = change;
  const stale = (consent.force || agreed !== undefined) && consent.previewed && !isAsShown(part, change, now);
  const judgeAt = async (piece: Change, state: Entry | undefined): Promise<Judged> => {
    const one = await judgePiece(part, piece, state, consent.force && !stale);
    if (stale && (one.state === 'unsure' || one.state === 'conflict'))
      return { ...one, state: 'conflict', note: 'it was changed after the preview' };
    if (one.state !== 'unsure' || agreed === undefined) return one;
    return agreed ? { ...one, state: 'ready', note: undefined } : { ...one, state: 'kept', note: 'as you chose' };
  };
  if (!pieces || isUnread(now)) return judgeAt(change, now);

  let [to, merged] = [now, false];
  let note: string | undefined;
  let left: Judged | undefined;
  for (const piece of pieces) {
    const one = await judgeAt(piece, to);
    if (one.state === 'ready') [to, note] = [one.to, one.note ?? note];
    if (one.state === 'ready' || one.state === 'done') {
      const isBack = sameEntry(part.driver, to, piece.before);
      merged = !isBack && (merged || one.merged === true);
      if (isBack) left = undefined;
    } else if (!left || LEFT.indexOf(one.state) > LEFT.indexOf(left.state)) left = one;
  }
  if (!sameEntry(part.driver, to, now)) return { change, now, state: 'ready', to, note, merged, left };
  return { change, now, state: left?.state ?? 'done', to: left ? left.to : to, note: left?.note, merged, left };
}

async function judgePiece(part: Part, change: Change, now: Entry | undefined, force: boolean): Promise<Judged> {
  // An earlier undo may have taken back only the newest of the calls.
  const isReached = ({ after }: Change): boolean =>
    !isUnread(after) && !isUnread(now) && sameEntry(part.driver, after, now);
  const claim = change.links?.some(isReached) ? { ...change, after: now } : change;
  const { state, to, note } = judge(part.driver, claim, now, force);
  if (state !== 'conflict') return { change, now, state, to, note, merged: change.merges };
  const mergeable = await rebased(part, change, now);
  const merged = mergeable && judge(part.driver, mergeable, now, force);
  if (merged && merged.state !== 'conflict') return { change, now, ...merged, merged: true };
  const other = change.part.shared.get(change.key);
  if (other === undefined)
    return { change, now, state, to, note: change.unmerged ? `${note}, and ${change.unmerged}` : note };
  const why = `it holds later work, so only what the ${other} step saved of it is taken back`;
  return { change, now, state: 'kept', to, note: why };
}

function isAsShown({ driver }: Part, { shown, after }: Change, now: Entry | undefined): boolean {
  const then = shown ? shown.now : after;
  return !isUnread(now) && !isUnread(then) && sameEntry(driver, now, then);
}

export function describe(part: Part, { change, now, to, state, note, merged, left }: Judged): UndoItem {
  const { key, before } = change;
  const missing = state === 'done' ? change.after === undefined || isUnread(change.after) : now === undefined;
  const partly = left !== undefined && state === 'ready';
  const action = (partly ? to : before) === undefined ? 'remove' : missing ? 'restore' : 'revert';
  // Flag changes that only a snapshot saw, since they may be a person's edits.
  const seen = change.part.step.precaution && !change.doubt && state === 'ready' ? SEEN_BY_SNAPSHOT : undefined;
  const keeps = merged && state === 'ready' ? 'later edits are kept' : undefined;
  const torn = to?.torn ? 'it was being written while it was saved' : undefined;
  const script = to && state === 'ready' ? part.driver.script?.(part.capture.scope) : undefined;
  const runs = script && `if a person agrees, by running \`${script}\``;
  const item: UndoItem = {
    backup: (left?.change ?? change).part.backup.id,
    kind: part.step.kind,
    key,
    label: part.label(key),
    ...part.count(key, before ?? now ?? change.after),
    action,
    status: partly ? left.state : state,
    note: partly ? partlyNote(left) : (note ?? torn ?? runs ?? keeps ?? seen),
  };
  if (merged) item.merges = true;
  else if (to !== before && !sameEntry(part.driver, to, before)) item.keepsFields = true;
  if (partly) item.partly = true;
  if (part.step.door?.length) item.via = part.step.door.map((hop) => destinationOf(hop) ?? hop.via).join(' ');
  return item;
}

function partlyNote({ state, note }: Judged): string {
  return `only a part is taken back: ${state === 'conflict' ? 'the rest overlaps the work of others' : note}`;
}

export function failure(part: Part, error: unknown, changes = part.changes): UndoItem[] {
  return changes.map((change) => ({
    ...describe(part, { change, now: change.after, state: 'unreadable', note: messageOf(error) }),
    status: 'failed',
  }));
}

/** Takes back one part, and checks the result by reading it again. */
export async function revert(part: Part, consent: Consent, wanted = part.changes): Promise<UndoItem[]> {
  const items: UndoItem[] = [];
  for (let changes = wanted; changes.length > 0; ) {
    try {
      const judged = await judgeAll(part, changes, consent);
      const writing = judged.filter(({ state }) => state === 'ready');
      const results = (await withheld(part, writing, consent)) ?? (await write(part, writing, judged, consent));
      // Restoring a folder's mode may have made what is in it readable.
      const again = (one: Judged): boolean => one.state === 'unreadable' && writing.length > 0;
      for (const one of judged) {
        if (!again(one)) items.push(Object.assign(describe(part, one), results.get(one.change.key) ?? untouched(one)));
      }
      changes = judged.filter(again).map(({ change }) => Object.assign(change, { unlocked: true }));
    } catch (error) {
      return [...items, ...failure(part, error, changes)];
    }
  }
  return items;
}

/** A driver's `script` runs only with a person's explicit approval. Neither `--yes` nor `--force` gives it. */
async function withheld(part: Part, writing: Judged[], { approve }: Consent): Promise<Map<string, Ending> | undefined> {
  const script = part.driver.script?.(part.capture.scope);
  if (script === undefined || !writing.some(({ to }) => to) || (await approve?.(script))) return undefined;
  const { id } = part.backup;
  const note = `nobody agreed to run \`${script}\`. \`unregret undo ${id}\` asks on a terminal, and \`unregret export ${id} DIR\` gives the content`;
  return new Map(writing.map(({ change }) => [change.key, { status: 'manual', note }]));
}

function untouched({ state, merged }: Judged): Ending {
  if (state === 'done' && merged) return MERGED;
  return {
    status: state === 'done' ? 'exact' : state === 'kept' ? 'kept' : state === 'unreadable' ? 'failed' : 'conflict',
  };
}

async function write(part: Part, writing: Judged[], all: Judged[], { force }: Consent): Promise<Map<string, Ending>> {
  if (writing.length === 0) return new Map();
  const { backup, driver } = part;
  const conflicts = all.flatMap(({ state, change }) => (state === 'conflict' || state === 'unsure' ? change.key : []));
  async function* changes(): AsyncIterable<Write<never>> {
    for (const { change, now, to } of writing) {
      const from = now && (savedItem(now as ItemEntry) as Write<never>['from']);
      yield { key: change.key, from, to: to && backup.item(to) };
    }
  }
  const outcomes = new Map<string, Outcome>();
  // Order the read-ahead as drivers usually write: missing items first.
  const expected = writing.toSorted((a, b) => Number(Boolean(a.now)) - Number(Boolean(b.now))).map(({ to }) => to);
  await backup.expecting(expected, async () => {
    for await (const outcome of driver.apply(changes(), part.source().door, {
      ...part.restoring(),
      conflicts: force ? undefined : conflicts,
      ended: force || !backup.record.after ? undefined : Date.parse(backup.record.after.capturedAt),
    })) {
      report('Putting back', 1);
      if (outcome.status !== 'applied' || outcome.final) outcomes.set(outcome.key, outcome);
    }
  });

  const endings = new Map<string, Ending>();
  for await (const [{ key }, found] of part.present(writing.map(({ change }) => change))) {
    endings.set(key, ending(part, writing[endings.size] as Judged, found, outcomes.get(key)));
  }
  return endings;
}

function ending(part: Part, { to, merged, left }: Judged, found: Entry | undefined, outcome?: Outcome): Ending {
  const { status = 'applied', detail, newKey, final } = outcome ?? {};
  if (!final && !isUnread(found) && sameEntry(part.driver, found, to))
    return left ? untouched(left) : merged ? MERGED : to?.torn ? EXACT : EXACT_WITHOUT_NOTE;
  if (status === 'applied') return { status: 'failed', note: 'it reads back differently' };
  return { status, note: detail ?? (newKey && `it is now ${part.label(newKey)}`) };
}
