import * as z from 'zod';
import { Backup } from '../../shared/protocol/backups/backup.ts';
import { Hold, NewHold, Purged, VaultStatus } from '../../shared/protocol/backups/retention.ts';
import { Member, RandomId } from '../../shared/protocol/ids.ts';
import { pageOf } from '../../shared/protocol/paging.ts';
import { type Route, route } from '../http/route.ts';
import { vaultStatus } from '../records/vaults/vaults.ts';
import { listHolds, placeHold, releaseHold, setPinned } from '../retention/holds.ts';
import { MEMBER_CURSOR, purgeBackup, purgeMember } from '../retention/purge.ts';
import { ById } from './backups.ts';

export const retention: Route[] = [
  route({
    name: 'backups.purge',
    summary: 'Deletes a backup for good, unless a hold, a pin or the minimum keeps it',
    method: 'delete',
    path: '/v1/backups/{id}',
    access: 'admin',
    params: ById,
    reply: Purged,
    handle: ({ service, caller, params }) => purgeBackup(service, caller, params.id),
  }),
  route({
    name: 'backups.pin',
    summary: 'Keeps a backup until the pin is removed',
    method: 'put',
    path: '/v1/backups/{id}/pin',
    access: 'admin',
    params: ById,
    reply: Backup,
    handle: ({ service, caller, params }) => setPinned(service, caller, params.id, true),
  }),
  route({
    name: 'backups.unpin',
    summary: "Removes a pin. The backup is still kept for the policy's delay",
    method: 'delete',
    path: '/v1/backups/{id}/pin',
    access: 'admin',
    params: ById,
    reply: Backup,
    handle: ({ service, caller, params }) => setPinned(service, caller, params.id, false),
  }),
  route({
    name: 'vaults.purge',
    summary: "Closes a member's vaults and purges the backups in them, a slice at a time",
    method: 'delete',
    path: '/v1/vaults',
    access: 'admin',
    query: z.object({
      member: Member,
      cursor: z.string().regex(MEMBER_CURSOR, 'must be the cursor of an earlier reply').optional(),
    }),
    reply: Purged,
    handle: ({ service, caller, query }) => purgeMember(service, caller, query.member, query.cursor),
  }),
  route({
    name: 'vaults.status',
    summary: 'Tells whether a vault, or backups in it, have been purged',
    method: 'get',
    path: '/v1/vaults/{id}/status',
    access: 'writer',
    params: z.object({ id: RandomId }),
    reply: VaultStatus,
    handle: ({ service, caller, params }) => vaultStatus(service, caller, params.id),
  }),
  route({
    name: 'holds.create',
    summary: 'Places a legal hold on a backup, a member, a project or the organisation',
    method: 'post',
    path: '/v1/holds',
    access: 'admin',
    body: NewHold,
    status: 201,
    reply: Hold,
    handle: ({ service, caller, body }) => placeHold(service, caller, body),
  }),
  route({
    name: 'holds.list',
    summary: 'Lists the holds, with those that are released and still in their delay',
    method: 'get',
    path: '/v1/holds',
    access: 'admin',
    reply: pageOf(Hold),
    handle: async ({ service, caller }) => ({ items: await listHolds(service, caller.org) }),
  }),
  route({
    name: 'holds.release',
    summary: "Releases a hold. What it covered is still kept for the policy's delay",
    method: 'delete',
    path: '/v1/holds/{id}',
    access: 'admin',
    params: z.object({ id: RandomId }),
    reply: Hold,
    handle: ({ service, caller, params }) => releaseHold(service, caller, params.id),
  }),
];
