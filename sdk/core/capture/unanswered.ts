import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Context } from '../context.ts';
import { readAfter, recordAfter, sealAfter } from './after.ts';
import { Calls, keyOf, type OpenCall } from './calls.ts';
import { lossNotice } from './losses.ts';

/**
 * Harnesses don't report a call that the person refused or interrupted. Reading the state as soon as such a call is
 * known to be over keeps later work out of its undo. The result is held back this long, because an after record is
 * written only once, and the call may still report back.
 */

const HELD_BACK_MILLISECONDS = 3_600_000;

/** Reads the state after the unanswered calls that `isOver` picks. Resolves to a notice, if that shows a loss. */
export async function closeUnanswered(
  context: Context,
  isOver: (call: OpenCall) => boolean,
): Promise<string | undefined> {
  const { vault } = context.account;
  const calls = new Calls(vault);
  const notices: (string | undefined)[] = [];
  for (const call of calls.unanswered()) {
    try {
      const { backup, presumed } = call;
      if (presumed === undefined && isOver(call) && !call.skipped) {
        const { header, fields } = await readAfter(context, call, unreported(context, call));
        calls.presumeOver(call, fields);
        notices.push(lossNotice(header, fields));
      } else if (presumed && Date.now() - Date.parse(presumed.capturedAt) > HELD_BACK_MILLISECONDS) {
        if (calls.confirmOver(call)) vault.spool.put({ part: 'after', id: backup, fields: presumed });
        calls.tidy(backup);
      }
    } catch {
      // Ignore the failure: undo is safe without an after record.
    }
  }
  return notices.filter(Boolean).join('\n') || undefined;
}

/** Closes the call's own earlier try: a doubled event, or one that was refused. */
export async function closeEarlierTry(context: Context, call: ToolCall): Promise<void> {
  const { vault } = context.account;
  const calls = new Calls(vault);
  const earlier = calls.take(keyOf(call));
  if (earlier === undefined) return;
  if (earlier.presumed) vault.spool.put({ part: 'after', id: earlier.backup, fields: earlier.presumed });
  else if (!earlier.skipped) await recordAfter(context, earlier, unreported(context, earlier));
  calls.tidy(earlier.backup);
}

/** Closes a call that was stopped for good, without reading the state again. */
export async function closeRefused(context: Context, call: ToolCall): Promise<void> {
  const calls = new Calls(context.account.vault);
  const open = calls.find(keyOf(call));
  if (open === undefined) return;
  const header = { steps: open.steps.map(() => ({ changed: 0 })), sample: [], unreported: true as const };
  calls.presumeOver(open, await sealAfter(context.account.vault, open, header, { changed: 0 }));
}

function unreported({ settings }: Context, { background }: OpenCall): Parameters<typeof readAfter>[2] {
  return { unreported: true, ongoing: background, deadline: Date.now() + settings.snapshot.seconds * 1000 };
}
