import {
  type AuditAction,
  type AuditDetails,
  AuditEvent,
  type AuditQuery,
} from '../../shared/protocol/access/audit.ts';
import { isShortFor, randomId } from '../../shared/protocol/ids.ts';
import type { Page } from '../../shared/protocol/paging.ts';
import { isoTime, type Service } from '../service.ts';
import { readPage } from '../storage/page.ts';
import { keys, partitions } from './keys.ts';

/** Who performed an audited action, such as a `Caller`. Names in brackets cannot collide with a member's. */
export interface Actor {
  org: string;
  member: string;
  token?: string;
}

export const theOperator = (org: string): Actor => ({ org, member: '(operator)' });
export const theService = (org: string): Actor => ({ org, member: '(service)' });

/** Keeps the events of one instance in order within a millisecond. */
let sequence = 0;

/**
 * Appends an event, or throws. Call it after an action has passed its checks and before it takes effect, so that no
 * action goes unrecorded. Events are never replaced or deleted.
 */
export async function audit(
  { table, now }: Service,
  { org, member, token }: Actor,
  action: AuditAction,
  details: AuditDetails = {},
): Promise<void> {
  const time = now();
  sequence = (sequence + 1) % 36 ** 4;
  const id = timePrefix(time) + sequence.toString(36).padStart(4, '0') + randomId(13);
  const event = AuditEvent.parse({ id, time: isoTime(time), action, by: member, token, details });
  // The id is unique, so an existing row can only be this same write, retried by the store's client.
  await table.create(keys.auditEvent(org, id), { version: 1, ...event });
}

/** Newest first. Ids start with the time, so `until` says where to start and `since` where to stop. */
export async function listEvents({ table }: Service, org: string, query: AuditQuery): Promise<Page<AuditEvent>> {
  const oldest = query.since ? timePrefix(Date.parse(query.since)) : '';
  const { items, cursor } = await readPage(table, {
    limit: query.limit,
    cursor: query.cursor ?? (query.until && timePrefix(Date.parse(query.until) + 1)),
    descending: true,
    records: partitions.audit(org),
    select: ({ version: _, ...event }) => (event.id > oldest && matches(event, query) ? event : undefined),
  });
  return cursor && cursor > oldest ? { items, cursor } : { items };
}

function matches(event: AuditEvent, { action, member, about }: AuditQuery): boolean {
  const { token, backup, vault, pack, hold, rule, key } = event.details;
  return (
    (!action || `${event.action}.`.startsWith(`${action}.`)) &&
    (!member || member === event.by || member === event.details.member) &&
    (!about || [event.token, token, backup, vault, pack, hold, rule, key].some((id) => id && isShortFor(about, id)))
  );
}

function timePrefix(milliseconds: number): string {
  return Math.max(0, Math.floor(milliseconds)).toString(36).padStart(10, '0');
}
