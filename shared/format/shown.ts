import type { ShownItem } from '../protocol/backups/timeline.ts';
import { type ChangeEntry, type Entry, isUnread, type Loss } from './record.ts';

/** What a person is shown of a step: the items that its call changed or, if that is not known, those that are saved. */
export async function* shownItems(
  changes: AsyncIterable<ChangeEntry> | ChangeEntry[] | undefined,
  saved: () => AsyncIterable<Entry>,
): AsyncIterable<ShownItem> {
  for await (const { key, before, after } of changes ?? []) {
    yield { key, event: before && after ? 'modified' : before ? 'removed' : 'created', size: before?.content?.size };
  }
  for await (const entry of changes ? [] : saved()) {
    if (!isUnread(entry)) yield { key: entry.key, event: 'saved', size: entry.content?.size };
  }
}

export function describeLoss({ label, event }: Loss): string {
  return label + { removed: ' is gone', modified: ' was changed', unsaved: '' }[event];
}
