import * as z from 'zod';
import { BackupFilter } from '../../shared/protocol/backups/timeline.ts';
import { MemberUsage, StorageDay, Usage } from '../../shared/protocol/backups/usage.ts';
import { backupIdPrefix } from '../../shared/protocol/ids.ts';
import { PageQuery, pageOf } from '../../shared/protocol/paging.ts';
import { type Route, route } from '../http/route.ts';
import { listStorage } from '../retention/storage-days.ts';
import { readMemberUsage, readUsage } from '../retention/usage.ts';

export const usage: Route[] = [
  route({
    name: 'usage.list',
    summary: "Counts live backups by day and member, and tells the organisation's stored bytes",
    method: 'get',
    path: '/v1/usage',
    access: 'admin',
    query: z.object({ cursor: PageQuery.shape.cursor, since: BackupFilter.shape.since }),
    reply: Usage,
    handle: ({ service, caller, query: { cursor, since } }) =>
      readUsage(service, caller.org, cursor ?? (since && backupIdPrefix(Date.parse(since)))),
  }),
  route({
    name: 'usage.storage',
    summary: "Tells the organisation's stored bytes today, and on each earlier day with a sweep, for a year",
    method: 'get',
    path: '/v1/usage/storage',
    access: 'admin',
    reply: z.object({ items: z.array(StorageDay) }),
    handle: async ({ service, caller }) => ({ items: await listStorage(service, caller.org) }),
  }),
  route({
    name: 'usage.members',
    summary: "Tells each member's stored bytes",
    method: 'get',
    path: '/v1/usage/members',
    access: 'admin',
    query: PageQuery,
    reply: pageOf(MemberUsage),
    handle: ({ service, caller, query }) => readMemberUsage(service, caller.org, query),
  }),
];
