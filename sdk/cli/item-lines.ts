import { type Group, grouped } from '../../shared/lists.ts';
import { summaryLine } from '../core/history/summary.ts';
import { SEEN_BY_SNAPSHOT, type UndoItem } from '../core/undo/report.ts';
import type { Counted } from '../kinds/driver.ts';
import { table } from './output.ts';

/** The items of an undo on a terminal: one line each, or where they are many, one for each folder and table. */

/** The most lines for the items that undo treats alike, and the most that repeat a note in place of a footnote. */
const MOST_LINES = { routine: 10, notable: 25, alike: 3 };

export interface Listing {
  /** Every item gets a line. */
  details?: boolean;
  /** How a path is shown. */
  shorten?(label: string): string;
}

/** Items that share the first `depth` names of their labels. `flat`: none of them lies deeper than the next name. */
interface Branch {
  items: Group<UndoItem>;
  depth: number;
  flat?: boolean;
}

export function itemLines(items: UndoItem[], { details, shorten = String }: Listing = {}): string[] {
  const rows = [...grouped(items, wordOf)].flatMap(([word, all]) => {
    const minor = !details && items.some((item) => !item.minor) ? all.filter(isBookkeeping) : [];
    const listed = minor.length > 0 ? all.filter((item) => !isBookkeeping(item)) : all;
    const most = details ? Number.POSITIVE_INFINITY : MOST_LINES[isRoutine(all[0]) ? 'routine' : 'notable'];
    const lines = branchesOf(listed, most).map((branch) => branchLine(branch, shorten));
    if (minor.length > 0) lines.push(summaryLine(minor.map((item) => countedOf({ ...item, minor: false }))));
    return lines.map((line) => [word.padEnd(9), line]);
  });
  const seen = `  (${SEEN_BY_SNAPSHOT})`;
  const lines = table(rows, '  ');
  if (lines.filter((line) => line.endsWith(seen)).length <= MOST_LINES.alike) return lines;
  return [
    ...lines.map((line) => (line.endsWith(seen) ? `${line.slice(0, -seen.length)} *` : line)),
    `  * ${SEEN_BY_SNAPSHOT}`,
  ];
}

/** Splits the smallest branches first, for as long as the lines last. Rows stay with their table unless they are few. */
function branchesOf(items: UndoItem[], most: number): Branch[] {
  if (items.length <= most) return items.map((item) => ({ items: [item], depth: 0 }));
  const apart = grouped(items, ({ kind, via }) => `${kind} ${via}`).values();
  const branches = Array.from(apart, (group): Branch => ({ items: group, depth: 0 }));
  for (let open = [...branches]; open.length > 0; open = open.sort((a, b) => b.items.length - a.items.length)) {
    const branch = open.pop() as Branch;
    const parts = branch.items.length > 1 ? split(branch) : [];
    if (parts.length === 0 || (parts.length > 1 && branches.length + parts.length - 1 > most)) continue;
    branches.splice(branches.indexOf(branch), 1, ...parts);
    open.push(...parts);
  }
  return branches;
}

function split({ items, depth, flat }: Branch): Branch[] {
  if (flat) return items[0].within ? [] : items.map((item) => ({ items: [item], depth }));
  const below = grouped(items, (item) => (namesOf(item).length > depth + 1 ? namesOf(item)[depth] : undefined));
  return Array.from(below, ([name, group]) =>
    name === undefined ? { items: group, depth, flat: true } : { items: group, depth: depth + 1 },
  );
}

function namesOf({ kind, label }: UndoItem): string[] {
  return kind === 'git' ? [label] : label.split('/');
}

function branchLine({ items, depth }: Branch, shorten: (label: string) => string): string {
  const [{ label, via, note }] = items;
  const shared = items.every((item) => item.note === note) && note ? `  (${note})` : '';
  const where = via ? `${via}: ` : '';
  if (items.length === 1) return where + shorten(label) + shared;
  const folder = depth > 0 ? `${shorten(namesOf(items[0]).slice(0, depth).join('/'))}/  ` : '';
  const counted = items.map((item) => countedOf(depth > 1 ? { ...item, within: undefined } : item));
  return where + folder + summaryLine(counted) + shared;
}

export function countedOf({ noun = 'item', within, minor }: UndoItem): Counted {
  return { noun, within, minor };
}

function wordOf({ status, action }: UndoItem): string {
  return status === 'ready' ? action : status === 'unsure' ? `${action}?` : status;
}

/** A folder that stays is named, since it holds something. */
function isBookkeeping({ minor, noun, status }: UndoItem): boolean {
  return minor === true && (status === 'ready' || (status === 'kept' && noun !== 'folder'));
}

function isRoutine({ status }: UndoItem): boolean {
  return status === 'ready' || status === 'kept';
}
