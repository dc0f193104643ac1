import type { AfterHeader, Loss, UnreadEntry } from '../../shared/format/record.ts';
import { describeLoss } from '../../shared/format/shown.ts';
import { bulleted } from '../../shared/lists.ts';
import type { AfterFields } from '../../shared/protocol/backup.ts';
import type { Gap, GapCode } from '../../shared/protocol/gap.ts';
import type { Item, Unread } from '../drivers/driver.ts';
import { hashOf } from '../vault/primitives.ts';

/** A loss is state that a call destroyed and its backup does not hold. */

/** Marks a stamp that the capture made, for an item that its driver did offer. */
const OWN_STAMP = 'item:';
/** These gaps are about the backup itself, or about something that is no state. */
const NOT_STATE: GapCode[] = ['store-at-risk', 'not-uploaded', 'irreversible', 'unstable'];

/** A stamp for an item whose content was left out. */
export function stampOf({ meta, content }: Item<unknown>): string {
  return OWN_STAMP + hashOf(JSON.stringify([meta, content?.size])).slice(0, 16);
}

/** What became of state that was not saved, as far as that shows. `now` is what has its key after the call. */
export function fateOf(before: UnreadEntry, now: Item<unknown> | Unread | undefined): Loss['event'] | undefined {
  const { unread, stamp, gap } = before;
  if (now === undefined && unread === 'key') return 'removed';
  if (stamp === undefined) return undefined;
  if (now === undefined) return 'modified';
  const own = stamp.startsWith(OWN_STAMP);
  if ('gap' in now && !own) return now.stamp === undefined || now.stamp === stamp ? undefined : 'modified';
  if (!('gap' in now) && own) return stampOf(now) === stamp ? undefined : 'modified';
  // It has crossed a limit, in one direction or the other. Merely becoming readable is no loss.
  return ('gap' in now ? now.gap.code : gap) === 'too-large' ? 'modified' : undefined;
}

/** Whether a call that goes ahead despite this gap must be taken to have destroyed its state. */
export function isForetoldLoss({ blocking, stamped, code }: Gap): boolean {
  return blocking && !stamped && !NOT_STATE.includes(code);
}

/** What to tell the person after a call. They heard of foretold losses before it. */
export function lossNotice({ lost = [], unreported }: AfterHeader, fields: AfterFields): string | undefined {
  const seen = lost.filter(({ event }) => event !== 'unsaved');
  if (seen.length === 0) return undefined;
  const when = unreported ? 'since a call that did not report back' : 'during this call';
  const intro = `unregret had not saved the following, so undo cannot take back what happened ${when}:`;
  return bulleted(intro, seen.map(describeLoss), (fields.lost ?? 0) - (lost.length - seen.length));
}
