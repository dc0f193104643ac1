import { AuditEvent, AuditQuery } from '../../shared/protocol/access/audit.ts';
import { pageOf } from '../../shared/protocol/paging.ts';
import { type Route, route } from '../http/route.ts';
import { listEvents } from '../records/audit.ts';

export const audit: Route[] = [
  route({
    name: 'audit.list',
    summary: "Lists the organisation's audit log, newest first",
    method: 'get',
    path: '/v1/audit',
    access: 'admin',
    query: AuditQuery,
    reply: pageOf(AuditEvent),
    handle: ({ service, caller, query }) => listEvents(service, caller.org, query),
  }),
];
