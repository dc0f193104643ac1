import type { Hash } from '../../../shared/format/cipher.ts';
import {
  type AfterHeader,
  type Entry,
  isUnread,
  type Loss,
  type SavedStep,
  type UnreadEntry,
} from '../../../shared/format/record.ts';
import { describeLoss } from '../../../shared/format/shown.ts';
import { bulleted } from '../../../shared/lists.ts';
import type { AfterFields } from '../../../shared/protocol/backups/backup.ts';
import type { Gap, GapCode } from '../../../shared/protocol/planning/gap.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';
import type { Item, Unread } from '../../kinds/driver.ts';
import { namespaceOf, OWN_STAMP, type Source, stampOf } from './source.ts';

/** A loss is state that a call destroyed and its backup does not hold. */

/** Gap codes that are about the backup itself, or about something other than state. */
const NOT_STATE: GapCode[] = ['store-at-risk', 'not-uploaded', 'irreversible', 'unstable'];

/** What happened to unsaved state, if that can be detected. `now` is the item at its key after the call. */
function fateOf(before: UnreadEntry, now: Item<unknown> | Unread | undefined): Loss['event'] | undefined {
  const { unread, stamp, gap } = before;
  if (now === undefined && unread === 'key') return 'removed';
  if (stamp === undefined) return undefined;
  if (now === undefined) return 'modified';
  const own = stamp.startsWith(OWN_STAMP);
  if ('gap' in now && !own) return now.stamp === undefined || now.stamp === stamp ? undefined : 'modified';
  if (!('gap' in now) && own) return stampOf(now) === stamp ? undefined : 'modified';
  // The item crossed a size limit, in either direction. Merely becoming readable is no loss.
  return ('gap' in now ? now.gap.code : gap) === 'too-large' ? 'modified' : undefined;
}

/** The steps of a backup, and a way to read their trees. */
export interface Saved {
  steps: SavedStep[];
  entries(tree: Hash, from: string): AsyncIterable<Entry>;
}

/** The loss, if state that a step left out has changed. The caller must tell `rebuildable` entries apart. */
export async function lossOf(
  saved: Saved,
  { step, source }: { step: Step; source: Source },
  before: UnreadEntry,
  now: Item<unknown> | Unread | undefined,
): Promise<Loss | undefined> {
  const event = fateOf(before, now);
  if (event === undefined || (await isSavedBeside(saved, step, before))) return undefined;
  // A folder is left out as itself and as its contents, which is one loss.
  return { kind: step.kind, label: source.label(before.key).replace(/(?<=.)\/$/, ''), event };
}

/** Whether another step saved what this one left out, as a rule does a file that is past a snapshot's limit. */
async function isSavedBeside({ steps, entries }: Saved, own: Step, { key, unread }: UnreadEntry): Promise<boolean> {
  for (const { step, capture } of steps) {
    if (!capture || step === own || namespaceOf(step.kind, step.door) !== namespaceOf(own.kind, own.door)) continue;
    for await (const entry of entries(capture.items, key)) {
      if (!isUnread(entry) && (unread === 'key' ? entry.key === key : entry.key.startsWith(key))) return true;
      break;
    }
  }
  return false;
}

/** Whether a call that goes ahead despite this gap must be taken to have destroyed its state. */
export function isForetoldLoss({ blocking, stamped, code }: Gap): boolean {
  return blocking && !stamped && !NOT_STATE.includes(code);
}

/** The notice of losses after a call. Omits predicted losses, which the person was told of before the call. */
export function lossNotice({ lost = [], unreported }: AfterHeader, fields: AfterFields): string | undefined {
  const seen = lost.filter(({ event }) => event !== 'unsaved');
  if (seen.length === 0) return undefined;
  const when = unreported ? 'since a call that did not report back' : 'during this call';
  const intro = `unregret had not saved the following, so undo cannot take back what happened ${when}:`;
  return bulleted(intro, seen.map(describeLoss), (fields.lost ?? 0) - (lost.length - seen.length));
}
