import type {
  BackupFilter,
  TimelineEntry,
  TimelinePage,
  TimelineQuery,
} from '../../shared/protocol/backups/timeline.ts';
import { MAX_PAGE_ITEMS } from '../../shared/protocol/paging.ts';
import { audit } from '../records/audit.ts';
import { listBackups } from '../records/backups/backups.ts';
import type { Caller } from '../records/caller.ts';
import type { Service } from '../service.ts';
import { entryOf, Opener } from './opener.ts';
import { Search } from './search.ts';
import { markUndone } from './undone.ts';

/** Limit on vaults opened per page: each takes two reads and a key agreement. */
const MOST_VAULTS = 100;

/** A page of backups with their calls. Being shown another member's calls is audited. */
export async function browse(service: Service, caller: Caller, query: TimelineQuery): Promise<TimelinePage> {
  const search = new Search(service, caller, query.text);
  const filter = { ...query, ...(await sessionFilter(service, caller, query)) };
  const [opener, page] = await Promise.all([
    Opener.for(service, caller),
    listBackups(service, caller, { ...filter, limit: search.isEmpty ? query.limit : MAX_PAGE_ITEMS }),
  ]);
  const vaults = new Set<string>();
  const within = page.items.filter(({ vault }) => vaults.add(vault).size <= MOST_VAULTS);
  await opener.prepare(within);
  // Open records one at a time: each is small when sealed, but may be megabytes when opened.
  const items: TimelineEntry[] = [];
  const unsearched: string[] = [];
  let looked = 0;
  for (const backup of within) {
    if (items.length === query.limit || search.isSpent) break;
    const opened = await opener.unseal(backup);
    const finding = await search.look(backup, opened);
    if (finding === 'unsearched') unsearched.push(backup.id);
    else if (finding !== 'absent') items.push({ ...entryOf(backup, opened), ...finding });
    looked++;
  }

  await markUndone(service, caller, opener, items);
  const count = items.filter(({ member, title }) => title !== undefined && member !== caller.member).length;
  if (count > 0) await audit(service, caller, 'backup.browse', { count, member: query.member });
  const cursor = looked < page.items.length ? page.items[looked - 1]?.id : page.cursor;
  return { items, cursor, ...(unsearched.length > 0 && { unsearched }) };
}

/** Lists show the start of a session's id. Only a whole id has an index, so that is tried first. */
async function sessionFilter(
  service: Service,
  caller: Caller,
  { member, session }: TimelineQuery,
): Promise<Pick<BackupFilter, 'session' | 'sessionStart'>> {
  if (session === undefined) return {};
  const { items } = await listBackups(service, caller, { member, session, limit: 1 });
  return items.length > 0 ? {} : { session: undefined, sessionStart: session };
}
