import type { Backup } from '../../shared/protocol/backups/backup.ts';
import type { Lock, TimelineEntry, TimelineQuery } from '../../shared/protocol/backups/timeline.ts';
import { MAX_PAGE_ITEMS, type Page } from '../../shared/protocol/paging.ts';
import { audit } from '../records/audit.ts';
import { listBackups } from '../records/backups/backups.ts';
import type { Caller } from '../records/caller.ts';
import type { Service } from '../service.ts';
import { entryOf, Opener, type Unsealed } from './opener.ts';

/** Limit on vaults opened per page: each takes two reads and a key agreement. */
const MOST_VAULTS = 100;

/** A page of backups with their calls. Being shown another member's calls is audited. */
export async function browse(service: Service, caller: Caller, query: TimelineQuery): Promise<Page<TimelineEntry>> {
  const words = query.text?.toLowerCase().match(/\S+/g) ?? [];
  const [opener, page] = await Promise.all([
    Opener.for(service, caller),
    listBackups(service, caller, { ...query, limit: words.length > 0 ? MAX_PAGE_ITEMS : query.limit }),
  ]);
  const vaults = new Set<string>();
  const within = page.items.filter(({ vault }) => vaults.add(vault).size <= MOST_VAULTS);
  await opener.prepare(within);
  // Open records one at a time: each is small when sealed, but may be megabytes when opened.
  const items: TimelineEntry[] = [];
  let looked = 0;
  for (const backup of within) {
    if (items.length === query.limit) break;
    const opened = await opener.unseal(backup);
    if (holds(backup, opened, words)) items.push(entryOf(backup, opened));
    looked++;
  }

  const count = items.filter(({ member, title }) => title !== undefined && member !== caller.member).length;
  if (count > 0) await audit(service, caller, 'backup.browse', { count, member: query.member });
  return { items, cursor: looked < page.items.length ? page.items[looked - 1]?.id : page.cursor };
}

function holds({ id }: Backup, opened: Unsealed | Lock, words: string[]): boolean {
  if (words.length === 0) return true;
  const inside = typeof opened === 'string' ? [] : [opened.header.title, opened.header.workspace, opened.after?.sample];
  const text = [id, ...inside].flat().join('\n').toLowerCase();
  return words.every((word) => text.includes(word));
}
