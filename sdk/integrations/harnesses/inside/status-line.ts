import * as z from 'zod';
import { describeLoss } from '../../../../shared/format/shown.ts';
import { UndoneBy } from '../../../../shared/format/undone.ts';
import { printable } from '../../../../shared/privacy/printable.ts';
import { parse } from '../../../../shared/protocol/parse.ts';
import { AbsolutePath } from '../../../../shared/protocol/planning/call.ts';
import { gapName } from '../../../../shared/protocol/planning/gap.ts';
import type { Context } from '../../../core/context.ts';
import { summaryOf, term } from '../../../core/history/summary.ts';
import { pausedUntil } from '../../../core/planning/pause.ts';
import type { Engine } from '../../../core/protect/engine.ts';
import { Session } from '../../../core/session.ts';
import { History } from '../../../core/undo/history.ts';
import type { StoredBackup } from '../../../core/undo/stored.ts';
import { within } from '../../../system/deadline.ts';
import type { Env } from '../../../system/doors/door.ts';
import { messageOf } from '../../../system/errors.ts';
import { Memo } from '../../../system/memo.ts';
import { shorten } from '../dialect/tools.ts';

/** Past these, a turn's changes are counted from its records' totals, so that a line never costs much. */
const MOST_FOLDED = { calls: 100, changes: 5000 };
const WAIT_MILLISECONDS = 2000;
const LONGEST_LOSS = 80;
/** Gaps that most turns have, and that lose nothing by themselves. */
const USUAL_GAPS = ['opaque', 'rebuildable'];

const Status = z.object({ session_id: z.string(), cwd: AbsolutePath });

/** Claude Code's status line: what a session's last turn changed, and what of that was not saved. */
export class StatusLine {
  /** Summaries, by the calls that they cover. Claude Code asks again at every message. */
  readonly #summaries = new Memo<string>(100);
  readonly #pending = new Map<string, Promise<string>>();

  constructor(private readonly engine: Engine) {}

  async for(payload: unknown, env: Env): Promise<string> {
    const { session_id, cwd } = parse(Status, payload, "The status line's input");
    const session = shorten(session_id);
    const line =
      this.#pending.get(session) ??
      this.engine
        .context({ env, cwd })
        .then((context) => this.#line(context, session))
        .catch(messageOf)
        .finally(() => this.#pending.delete(session));
    this.#pending.set(session, line);
    const text = await within(AbortSignal.timeout(WAIT_MILLISECONDS), line).catch(() => 'still reading this turn');
    return `unregret: ${printable(text).replaceAll('\n', ' ')}\n`;
  }

  async #line(context: Context, session: string): Promise<string> {
    if (pausedUntil(context.account)) return 'PAUSED, so nothing is saved. To go on: unregret resume';
    const { turn } = new Session(context, session);
    if (turn === undefined) return 'no changes yet';
    const [history, undoneBy] = [new History(context.account, context.reading), new UndoneBy()];
    const [calls, standing]: [StoredBackup[], StoredBackup[]] = [[], []];
    for await (const backup of history.available()) {
      if (backup.id < turn) break;
      const isUndone = undoneBy.see(backup) !== undefined;
      if (backup.record.turn !== turn) continue;
      calls.push(backup);
      if (!isUndone) standing.push(backup);
    }
    const summary = await this.#summary(context, standing);
    const unsaved = unsavedIn(calls, context.workspace.root);
    const nothing =
      standing.length < calls.length ? 'this turn is taken back' : `no changes ${unsaved ? 'seen ' : ''}this turn`;
    const outage = history.outage && 'the service does not answer, so there may be more';
    return [summary ? `this turn changed ${summary}` : nothing, unsaved, outage].filter(Boolean).join(' · ');
  }

  async #summary(context: Context, backups: StoredBackup[]): Promise<string> {
    const changing = backups.filter(({ record }) => record.after?.changed);
    const changes = changing.reduce((sum, { record }) => sum + (record.after?.changed ?? 0), 0);
    if (changing.length > MOST_FOLDED.calls || changes > MOST_FOLDED.changes)
      return `up to ${term(changes, { noun: 'item' })}`;
    const key = changing.map(({ id, record }) => id + record.after?.capturedAt).join();
    const summary = this.#summaries.get(key) ?? (await summaryOf(context, changing));
    this.#summaries.set(key, summary);
    return summary;
  }
}

/** A loss by name or, if there is none, why something may be missing. */
function unsavedIn(calls: StoredBackup[], root: string): string {
  const [loss] = calls.flatMap(({ after }) => after?.lost ?? []);
  const more = calls.reduce((sum, { record }) => sum + (record.after?.lost ?? 0), -1);
  if (loss) {
    const text = describeLoss(loss).replaceAll(`${root}/`, '');
    return `NOT SAVED: ${text.length > LONGEST_LOSS ? `…${text.slice(-LONGEST_LOSS)}` : text}${more > 0 ? `, and ${more} more` : ''}`;
  }
  const gaps = new Set(calls.flatMap(({ record }) => record.gaps.filter((code) => !USUAL_GAPS.includes(code))));
  return gaps.size > 0 ? `not all saved: ${[...gaps].map(gapName).join(', ')}` : '';
}
