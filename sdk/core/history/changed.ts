import { grouped } from '../../../shared/lists.ts';
import type { Counted } from '../../kinds/driver.ts';
import { parent } from '../../system/disk/paths.ts';
import type { Context } from '../context.ts';
import { Part } from '../undo/part.ts';
import type { StoredBackup } from '../undo/stored.ts';
import { term } from './summary.ts';

const MOST_NAMES = 4;

export interface Changed extends Counted {
  key: string;
  label: string;
}

/** The items that a call changed, from its record. */
export async function changedBy(context: Context, backup: StoredBackup): Promise<Changed[]> {
  const found = new Map<string, Changed>();
  for (const part of backup.header.plain ? [] : await Part.of(context, backup)) {
    for (const { key, before, after, overlap } of (await part.recorded()) ?? []) {
      if (overlap !== 'theirs' && overlap !== 'outside')
        found.set(key, { key, label: part.label(key), ...part.count(key, before ?? after) });
    }
  }
  return [...found.values()];
}

/** Leaves out minor items, and a database's other definitions where a table's own has changed. */
export function withoutDetails<One extends Counted & { key: string }>(all: One[]): One[] {
  const major = all.filter(({ minor }) => !minor);
  const tables = major.filter(({ noun }) => noun === 'table');
  const places = [...new Set(tables.map(({ key }) => key.slice(0, key.lastIndexOf('/table/') + 1)))];
  const isDetail = ({ key, noun }: One): boolean => noun !== 'table' && places.some((place) => key.startsWith(place));
  return major.length > 0 ? major.filter((item) => !isDetail(item)) : all;
}

/** Such as "a.txt, notes/ (12 files), 340 rows in orders". Files are named by ever higher folders until a few suffice. */
export function namesLine(all: Changed[], root: string): string {
  const items = withoutDetails(all);
  const shorten = (label: string): string => label.replaceAll(`${root}/`, '').replace(` in ${root}`, '');
  const isPath = ({ key, label, noun }: Changed): boolean => key === label && (noun === 'file' || noun === 'folder');
  const paths = items.filter(isPath);
  const deepest = paths.reduce((most, { key }) => Math.max(most, key.split('/').length), 0);
  let groups = grouped(paths, ({ key }) => key);
  for (let depth = deepest - 1; groups.size > MOST_NAMES && depth > 1; depth--) {
    // Stop at the project's own entries, since its folder names nothing.
    const above = (key: string): string =>
      key.split('/').length > depth && parent(key) !== root ? above(parent(key)) : key;
    groups = grouped(paths, ({ key }) => above(key));
  }
  const others = grouped(
    items.filter((item) => !isPath(item)),
    ({ noun, within }) => `${noun} ${within}`,
  );
  const names = [
    ...Array.from(others.values(), (group) => ({
      size: group.length,
      text: group.length > 1 || group[0].within ? term(group.length, group[0]) : shorten(group[0].label),
    })),
    ...Array.from(groups, ([folder, group]) => ({
      size: group.length,
      text: group.length > 1 ? `${shorten(folder)}/ (${term(group.length, group[0])})` : shorten(group[0].label),
    })),
  ];
  const rest = names.slice(MOST_NAMES).reduce((sum, { size }) => sum + size, 0);
  const shown = names.slice(0, MOST_NAMES).map(({ text }) => text);
  return [...shown, ...(rest > 0 ? [`and ${rest.toLocaleString('en')} more`] : [])].join(', ');
}
