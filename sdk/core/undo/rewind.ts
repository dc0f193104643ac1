import { showsNoChange } from '../../../shared/format/no-change.ts';
import { backupTime } from '../../../shared/protocol/ids.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import { type Context, policyOf } from '../context.ts';
import { type Turn, type TurnCall, turnsOf, turnTitle } from '../history/turns.ts';
import { findMoment, type Moment } from '../history/when.ts';
import { Session } from '../session.ts';
import {
  type Choice,
  hasUnseenEffects,
  isBeyondUndo,
  isInQuestion,
  isWorthUndoing,
  MOST_PASSED_OVER,
  nothingToUndo,
  unreachableCalls,
  WHY,
} from './choose.ts';
import { History, NotFound } from './history.ts';
import { Nearness } from './nearness.ts';
import { type PreviewOptions, preview } from './preview.ts';
import type { PassedOver, UndoReport } from './report.ts';
import type { StoredBackup } from './stored.ts';
import { type TakeBackOptions, takeBack } from './undo.ts';

const DAY_MILLISECONDS = 86_400_000;

export interface RewindOptions extends TakeBackOptions {
  /**
   * Back to before this turn or backup, or to this checkpoint or time. By default, to before the newest turn that
   * changed something and is not taken back.
   */
  to?: string | Date;
  /** Only this session's calls, wherever they ran. */
  session?: string;
}

/** Takes back every call since a moment, as one undo. Work that is not theirs stays. */
export async function rewind(context: Context, options: RewindOptions): Promise<UndoReport> {
  const seen = await previewRewind(context, options);
  const { length } = seen.turns ?? [];
  // The title leaves out the prompt, because it goes to the service.
  const title = `rewind ${length} ${length === 1 ? 'turn' : 'turns'}, to before ${seen.backups.at(-1)?.id}`;
  return takeBack(context, seen, title, options);
}

/** Takes back the newest undo or rewind here that still stands. */
export async function redo(context: Context, options: TakeBackOptions): Promise<UndoReport> {
  const history = new History(context.account, context.reading);
  const isHere = hereTest(context);
  for await (const { undo, takenBack, calls } of turnsOf(context, history, { undos: true })) {
    const backups = standing(calls);
    const [newest] = backups;
    if (!undo || takenBack || !newest?.isOwn || !(await isHere(newest))) continue;
    if (newest.record.after?.changed === 0 && backups.length === 1) continue;
    if (newest.header.title.startsWith('restore ') || (await isRedo(history, newest))) continue;
    return takeBack(context, await preview(context, history, backups, options), `redo ${newest.id}`, options);
  }
  throw history.outage ?? new NotFound('There is nothing to redo here: no undo or rewind still stands.');
}

export async function previewRewind(
  context: Context,
  options: Pick<RewindOptions, 'to' | 'session' | keyof PreviewOptions>,
): Promise<Choice> {
  const history = new History(context.account, context.reading);
  if (options.to !== undefined)
    return callsSince(context, history, await findMoment(context, history, options.to), options);
  const passedOver: PassedOver[] = [];
  for await (const turn of turnsHere(context, history, options.session)) {
    const seen = await previewOf(context, history, [turn], standing(turn.calls), options);
    const isLoss = !options.only?.length && seen.backups.some(isBeyondUndo);
    // What an earlier rewind left only because it may be someone else's does not hold up the next, unless that is forced.
    const resumes = options.force === true && turn.calls.some(({ begun, undoneBy }) => begun && !undoneBy);
    if (isLoss || (await isWorthUndoing(seen, resumes))) return { ...seen, passedOver };
    const why = seen.items.some(isInQuestion) ? WHY.doubtful : seen.backups.some(hasUnseenEffects) && WHY.unseen;
    if (why && passedOver.length < MOST_PASSED_OVER) passedOver.push({ id: turn.id, title: turnTitle(turn), why });
  }
  throw history.outage ?? nothingToUndo('There is no turn to rewind here.', passedOver);
}

/** The turns of this workspace, or of a session, that are not taken back. Another installation's count only if this one has none. */
export async function* turnsHere(context: Context, history: History, session?: string): AsyncIterable<Turn> {
  const isHere = hereTest(context, session);
  let foreign: Turn[] | undefined = [];
  for await (const turn of turnsOf(context, history, { session })) {
    if (!(await some(turn.calls, ({ backup }) => isHere(backup)))) continue;
    if (turn.calls.some(({ backup }) => backup.isOwn)) foreign = undefined;
    else if (!turn.takenBack) foreign?.push(turn);
    if (!foreign && !turn.takenBack && turn.calls.some(({ backup }) => backup.isOwn)) yield turn;
  }
  if (!history.outage) yield* foreign ?? [];
}

async function callsSince(context: Context, history: History, moment: Moment, options: RewindOptions): Promise<Choice> {
  const { session } = options;
  const { id, first } = moment;
  // A turn of another workspace is rewound there.
  const there = first && {
    ...context,
    cwd: first.header.workspace,
    workspace: { ...context.workspace, root: first.header.workspace },
  };
  const isHere = hereTest(there && !(await hereTest(context)(first)) ? there : context, session);
  const turns: Turn[] = [];
  const calls: TurnCall[] = [];
  for await (const turn of turnsOf(context, history, { session, undos: session === undefined, all: true })) {
    if ((turn.calls[0]?.backup.id ?? '') < id) break;
    const since = turn.calls.filter(
      ({ backup }) => (backup.header.continues ?? backup.id) >= id && !showsNoChange(backup.record),
    );
    // A turn is taken with all its calls, also those that it made outside the workspace.
    if (!(await some(since, ({ backup }) => isHere(backup)))) continue;
    for (const call of since) calls.push(call);
    turns.push(turn);
  }
  const isOwn = first ? first.isOwn : calls.some(({ backup }) => backup.isOwn);
  const backups = toTakeBack(
    calls.filter(({ backup }) => backup.isOwn === isOwn),
    moment,
  );
  if (backups.length === 0)
    throw history.outage ?? nothingToUndo(`Nothing that was changed here since ${moment.name} still stands.`);
  const seen = await previewOf(context, history, turns, backups, options);
  return { ...seen, gaps: [...expired(context, moment), ...seen.gaps] };
}

/**
 * The calls that stand, newest first. An undo is the person's own decision, and stays. But one that went back past a
 * checkpoint, a time or the very turn that is asked for is itself taken back, since the state then had what it undid.
 */
function toTakeBack(calls: TurnCall[], { id, first }: Moment): StoredBackup[] {
  const wentPast = ({ undoes = [] }: StoredBackup): boolean =>
    undoes.some((one) => one < id) && (!first || undoes.includes(first.id));
  const undos = new Set(standing(calls).flatMap((backup) => (wentPast(backup) ? backup.id : [])));
  const isTaken = ({ backup, undoneBy }: TurnCall): boolean =>
    undoneBy ? undos.has(undoneBy) : !backup.record.undo || undos.has(backup.id);
  return calls
    .filter(isTaken)
    .map(({ backup }) => backup)
    .sort((a, b) => (a.id < b.id ? 1 : -1));
}

async function previewOf(
  context: Context,
  history: History,
  turns: Turn[],
  backups: StoredBackup[],
  options: PreviewOptions,
): Promise<Choice> {
  const outage = history.outage;
  const seen = await preview(context, history, backups, options);
  const oldest = backups.at(-1);
  if (outage && oldest?.id !== new Session(context, oldest?.record.session).firstBackup)
    seen.failed.push(unreachableCalls(outage));
  const taken = new Set(backups);
  const shown = turns.filter(({ calls }) => calls.some(({ backup }) => taken.has(backup)));
  return { ...seen, turns: shown.map((turn) => ({ id: turn.id, startedAt: turn.startedAt, title: turnTitle(turn) })) };
}

/** Unlike a bare `undo`, a rewind outside any project never falls back to the calls of others. */
function hereTest(context: Context, session?: string): (backup: StoredBackup) => Promise<boolean> {
  const nearness = new Nearness(context);
  return async (backup) =>
    (session !== undefined && !backup.isDisplaced) ||
    ((await nearness.of(backup)) ?? Nearness.ELSEWHERE) < Nearness.ELSEWHERE;
}

function expired(context: Context, { id, name }: Moment): Gap[] {
  const { days, kinds, projects } = policyOf(context).retention;
  const least = Math.min(days, ...Object.values(kinds), projects[context.workspace.project ?? ''] ?? days);
  if (Date.now() - backupTime(id) < least * DAY_MILLISECONDS) return [];
  const message = `backups are kept for ${least} days, so the first calls since ${name} may have none any more`;
  return [{ code: 'lost', message, blocking: false }];
}

/** Whether an undo took back nothing but other undos. */
async function isRedo(history: History, { undoes = [] }: StoredBackup): Promise<boolean> {
  const isCall = async (id: string): Promise<boolean> => !(await history.find(id).catch(() => undefined))?.record.undo;
  return undoes.length > 0 && !(await some(undoes, isCall));
}

function standing(calls: TurnCall[]): StoredBackup[] {
  return calls.flatMap(({ backup, undoneBy }) => (undoneBy ? [] : backup));
}

async function some<T>(all: T[], test: (one: T) => Promise<boolean>): Promise<boolean> {
  for (const one of all) if (await test(one)) return true;
  return false;
}
