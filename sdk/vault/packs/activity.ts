import { channel } from 'node:diagnostics_channel';

/** Bytes that this process has just transferred, for progress display. Free when there are no subscribers. */
export interface Activity {
  verb: 'Reading' | 'Uploading' | 'Fetching';
  bytes: number;
}

export const activity = channel('unregret:activity');

export function report(verb: Activity['verb'], bytes: number): void {
  if (activity.hasSubscribers) activity.publish({ verb, bytes } satisfies Activity);
}
