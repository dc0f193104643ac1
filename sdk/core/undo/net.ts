import { type Entry, isUnread } from '../../../shared/format/record.ts';
import { grouped } from '../../../shared/lists.ts';
import type { AnyDriver } from '../../kinds/registry.ts';
import { savedItem } from '../capture/source.ts';
import { sameEntry } from './judge.ts';
import type { Change } from './part.ts';

/** Fields of `meta` that any rewrite of an item changes. */
export const INCIDENTAL_FIELDS = ['mtime', 'inode'];

/**
 * Folds the changes of several calls, newest first, into one for each item: from its first *before* to its last
 * *after*. Where a call did not find the item as the previous one left it, somebody else changed it in between. The net
 * change then has `pieces`, which are judged one by one, so that the work between them is kept.
 */
export function netChanges(driver: AnyDriver, changes: Change[]): Change[] {
  const net: Change[] = [];
  for (const links of grouped(changes, ({ key }) => key).values()) {
    const pieces = unbrokenRuns(driver, links).filter((run) => !cancelsOut(driver, run));
    const [newest, oldest] = [pieces.at(0), pieces.at(-1)];
    if (newest && oldest) net.push(newest === oldest ? newest : { ...newest, before: oldest.before, pieces });
  }
  return net.sort((a, b) => (a.key < b.key ? -1 : 1));
}

/** Joins each call's change to the next one's, wherever nothing came between them and neither is in doubt. */
export function unbrokenRuns(driver: AnyDriver, links: Change[]): Change[] {
  const same = (a: Entry | undefined, b: Entry | undefined): boolean =>
    !isUnread(a) && !isUnread(b) && sameEntry(driver, a, b);
  const runs: Change[] = [];
  for (const link of links) {
    const run = runs.at(-1);
    const previous = run?.links?.at(-1) ?? run;
    // Two steps, or two calls that ran at the same time, may have seen one change.
    if (run && !run.doubt && same(link.before, previous?.before) && same(link.after, previous?.after)) continue;
    if (!run || run.doubt || link.doubt || !same(link.after, run.before)) runs.push(link);
    else if (run.links?.push(link)) run.before = link.before;
    else runs[runs.length - 1] = { ...run, before: link.before, links: [run, link] };
  }
  return runs;
}

/** A file that was changed and changed back has another time, which is not worth putting back. */
export function cancelsOut(driver: AnyDriver, run: Change): boolean {
  const { before, after, links } = run;
  if (!links || isUnread(after)) return false;
  return sameEntry(driver, before, after) || (isOnlyRewritten(run) && !links.every(isOnlyRewritten));
}

function isOnlyRewritten({ before, after }: Change): boolean {
  if (!before?.content || !after || isUnread(after)) return false;
  const [a, b] = [before, after].map((entry) =>
    JSON.stringify(savedItem(entry), (name, value) => (INCIDENTAL_FIELDS.includes(name) ? undefined : value)),
  );
  return a === b;
}
