import { type Entry, isUnread } from '../../../shared/format/record.ts';
import { type Group, grouped } from '../../../shared/lists.ts';
import { ServiceError } from '../../client/index.ts';
import type { Counted } from '../../kinds/driver.ts';
import type { Context } from '../context.ts';
import { sameEntry } from '../undo/judge.ts';
import { withParts } from '../undo/part.ts';
import type { StoredBackup } from '../undo/stored.ts';

const MOST_TABLES = 2;

/** The net change of these calls, newest first, in a line. It reads their records, and not the present state. */
export async function summaryOf(context: Context, backups: StoredBackup[]): Promise<string> {
  const lastAfter = new Map<string, Entry | undefined>();
  const net = new Map<string, Counted & { key: string }>();
  for await (const { parts = [], error } of withParts(context, backups)) {
    if (error instanceof ServiceError) throw error;
    for (const part of parts) {
      for (const { key, before, after, overlap } of (await part.recorded()) ?? []) {
        if (overlap === 'theirs' || overlap === 'outside') continue;
        const name = part.namespace + key;
        if (!lastAfter.has(name)) lastAfter.set(name, after);
        const last = lastAfter.get(name);
        if (!isUnread(last) && sameEntry(part.driver, before, last)) net.delete(name);
        else net.set(name, { key, ...part.count(key, before ?? last) });
      }
    }
  }
  // Git and a snapshot may both have saved one branch.
  return summaryLine([...new Map(Array.from(net.values(), (item) => [item.key, item])).values()]);
}

/** Such as "12 files, 340 rows in orders, 1 branch". Minor items count only where there are no others. */
export function summaryLine(items: Counted[]): string {
  const major = items.filter(({ minor }) => !minor);
  const groups = [...grouped(major.length > 0 ? major : items, ({ noun, within }) => `${noun} ${within}`).values()];
  const tables = groups.filter(([{ within }]) => within).sort((a, b) => b.length - a.length);
  const smaller = tables.length > MOST_TABLES ? tables.slice(MOST_TABLES - 1) : [];
  const isFile = ([{ noun }]: Group<Counted>): boolean => noun === 'file';
  const terms = (some: Group<Counted>[]): string[] => some.map((group) => term(group.length, group[0]));
  return [
    ...terms(groups.filter(isFile)),
    ...terms(tables.slice(0, tables.length - smaller.length)),
    ...(smaller[0]
      ? [term(smaller.flat().length, { ...smaller[0][0], within: `${smaller.length} other tables` })]
      : []),
    ...terms(groups.filter((group) => !isFile(group) && !group[0].within)),
  ].join(', ');
}

export function term(number: number, { noun, within }: Counted): string {
  const plural = noun.replace(/(?<=ch|sh|s|x)$/, 'e').replace(/(?<=[^aeiou])y$/, 'ie');
  return `${number.toLocaleString('en')} ${number === 1 ? noun : `${plural}s`}${within ? ` in ${within}` : ''}`;
}
