import { channel } from 'node:diagnostics_channel';

/** Work that this process has just done, for progress display. Free when there are no subscribers. */
export interface Activity {
  verb: 'Reading' | 'Uploading' | 'Fetching' | 'Reading calls' | 'Putting back';
  /** Bytes for a verb of one word, and otherwise calls or items. */
  amount: number;
}

export const activity = channel('unregret:activity');

export function report(verb: Activity['verb'], amount: number): void {
  if (activity.hasSubscribers) activity.publish({ verb, amount } satisfies Activity);
}
