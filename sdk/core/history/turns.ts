import { showsNoChange } from '../../../shared/format/no-change.ts';
import { UndoneBy } from '../../../shared/format/undone.ts';
import { backupTime } from '../../../shared/protocol/ids.ts';
import { PRESUMED_RUNNING_MILLISECONDS } from '../capture/calls.ts';
import type { Context } from '../context.ts';
import { oneLine } from '../title.ts';
import type { History } from '../undo/history.ts';
import type { StoredBackup } from '../undo/stored.ts';
import { Prompts } from './prompts.ts';

/** Where no prompt is known, a session's call starts a turn if it comes this long after the one before it ended. */
const PAUSE_MILLISECONDS = 120_000;

export interface TurnCall {
  backup: StoredBackup;
  /** The undo or rewind that took the call back, and still stands. */
  undoneBy?: string;
  /** An undo that still stands took back at least a part of the call. */
  begun: boolean;
}

/** One prompt and the calls that followed it, or else the calls between two pauses. */
export interface Turn {
  /** Sorts with the ids of backups: at or before the turn's own, and after all earlier ones. */
  id: string;
  startedAt: string;
  session?: string;
  workspace: string;
  /** Absent for a turn by pauses, and as a rule on another machine. */
  prompt?: string;
  /** The calls are the backups of an undo, a rewind or a restore. */
  undo: boolean;
  /** Newest first. */
  calls: TurnCall[];
  /** The turn changed something, and each call that did is undone. */
  takenBack: boolean;
}

export interface TurnQuery {
  session?: string;
  /** Also the calls and turns that changed nothing. */
  all?: boolean;
  /** Also each undo, rewind and restore, as a turn of its own. */
  undos?: boolean;
}

/** The calls of a turn so far, as the history is read backwards. */
interface Group {
  name: string;
  calls: TurnCall[];
  oldest: StoredBackup;
}

/** Turns in the order of their last calls, newest first. The history is read only as far back as the caller goes. */
export async function* turnsOf(context: Context, history: History, query: TurnQuery = {}): AsyncIterable<Turn> {
  const prompts = new Prompts(context.account);
  for await (const { calls: all, oldest } of groupsOf(history, query)) {
    all.sort((a, b) => (a.backup.id < b.backup.id ? 1 : -1));
    const changing = all.filter(({ backup }) => !showsNoChange(backup.record));
    const calls = query.all ? all : changing;
    if (calls.length === 0) continue;
    const { turn, session, undo = false } = oldest.record;
    const id = turn ?? oldest.id;
    yield {
      id,
      startedAt: new Date(backupTime(id)).toISOString(),
      session,
      workspace: oldest.header.workspace,
      prompt: (turn && (await prompts.textOf(turn))) || oldest.header.prompt,
      undo,
      calls,
      takenBack: changing.length > 0 && changing.every(({ undoneBy }) => undoneBy),
    };
  }
}

export function turnTitle({ prompt, calls }: Turn): string {
  return prompt ? oneLine(prompt) : (calls.at(-1)?.backup.header.title ?? '');
}

async function* groupsOf(history: History, { session, undos }: TurnQuery): AsyncIterable<Group> {
  const open = new Map<string, Group>();
  const waiting: Group[] = [];
  for await (const calls of callsOf(history)) {
    const { backup } = calls.at(-1) as TurnCall;
    const { record, header } = backup;
    if (record.undo ? undos : record.session === (session ?? record.session)) {
      const name = record.turn ?? (record.undo ? record.id : `${record.vault} ${record.session ?? header.workspace}`);
      const known = open.get(name);
      const continues = known && (record.turn || pauseBetween(backup, known.oldest) < PAUSE_MILLISECONDS);
      const group = continues ? known : { name, calls: [], oldest: backup };
      if (!continues) waiting.push(group);
      open.set(name, group);
      group.calls.push(...calls);
      group.oldest = backup;
    }
    for (
      let [first] = waiting;
      first && (open.get(first.name) !== first || isWhole(first, backup));
      [first] = waiting
    ) {
      yield first;
      waiting.shift();
    }
  }
  yield* waiting;
}

/**
 * Each call's backups, newest call first. A background job's later backups wait for its first, or a dev server would keep
 * its turn the newest. Calls that changed nothing are read too, since the time that they took is no pause.
 */
async function* callsOf(history: History): AsyncIterable<TurnCall[]> {
  const undoneBy = new UndoneBy();
  const jobs = new Map<string, TurnCall[]>();
  for await (const backup of history.available()) {
    const first = backup.header.continues ?? backup.id;
    const calls = jobs.get(first) ?? [];
    calls.push({ backup, undoneBy: undoneBy.see(backup), begun: undoneBy.hasBegun(backup) });
    if (first !== backup.id) jobs.set(first, calls);
    else {
      jobs.delete(first);
      yield calls;
    }
  }
  yield* jobs.values();
}

function pauseBetween({ record, isReported }: StoredBackup, next: StoredBackup): number {
  // A call that never reported back was read only when the next one came.
  const ended = (isReported && record.after) || record;
  return Date.parse(next.record.capturedAt) - Date.parse(ended.capturedAt);
}

/** Whether no backup from this one back can belong to the group. */
function isWhole({ oldest }: Group, reached: StoredBackup): boolean {
  const { turn, undo } = oldest.record;
  if (turn || undo) return reached.id <= (turn ?? oldest.id);
  return backupTime(oldest.id) - backupTime(reached.id) > PAUSE_MILLISECONDS + PRESUMED_RUNNING_MILLISECONDS;
}
