import type { Ticket, Visit } from '../../../shared/protocol/access/ticket.ts';
import { RandomId, randomId } from '../../../shared/protocol/ids.ts';
import { sha256 } from '../../crypto/digest.ts';
import { Refusal } from '../../refusal.ts';
import { HOUR, isoTime, MINUTE, type Service } from '../../service.ts';
import { pruneSome } from '../../storage/prune.ts';
import { audit } from '../audit.ts';
import type { Caller } from '../caller.ts';
import { keys, partitions } from '../keys.ts';
import { readOrg } from './orgs.ts';
import { revoked } from './revocation.ts';
import { signToken } from './tokens.ts';

const TICKET_MILLISECONDS = 2 * MINUTE;
const VISIT_MILLISECONDS = 8 * HOUR;

/** A visit never outlasts the bearer token that requested it, so a visit cannot extend itself. */
export async function issueTicket({ table, now }: Service, caller: Caller, bearerEndsAt: number): Promise<Ticket> {
  const ticket = `${caller.org}-${randomId(32)}`;
  const expiresAt = now() + TICKET_MILLISECONDS;
  const visitEndsAt = Math.min(bearerEndsAt, now() + VISIT_MILLISECONDS);
  await pruneSome(table, partitions.tickets(caller.org), (old) => old.expiresAt < now());
  await table.create(keys.ticket(caller.org, await sha256(ticket)), { version: 1, caller, expiresAt, visitEndsAt });
  return { ticket, expiresAt: isoTime(expiresAt) };
}

export async function redeemTicket(service: Service, ticket: string): Promise<Visit> {
  const { table, now } = service;
  const spent = new Refusal(
    'unauthenticated',
    'That link has been used, or has expired. Run `unregret console` again.',
  );
  const { data: org } = RandomId.safeParse(ticket.split('-')[0]);
  if (!org) throw spent;
  const key = keys.ticket(org, await sha256(ticket));
  const row = await table.get(key);
  if (!row || row.value.used || row.value.expiresAt <= now()) throw spent;
  if (!(await table.replace(key, { ...row.value, used: true }, row.revision))) throw spent;

  const { caller, visitEndsAt } = row.value;
  const { member, role } = caller;
  const record = (await table.get(keys.token(org, caller.token)))?.value;
  if (!record) throw spent;
  if (record.revokedAt) throw revoked(record);
  const expiresAt = isoTime(visitEndsAt);
  await audit(service, caller, 'login.console', { role, until: expiresAt });
  const token = await signToken(service, org, { ...record, role, expiresAt });
  const { name } = await readOrg(service, org);
  return { ...token, org, orgName: name, member, role, machine: service.machine !== undefined };
}
