import * as z from 'zod';
import { Backup, BackupWithPacks, NewAfter, NewBackup } from '../../shared/protocol/backups/backup.ts';
import {
  BackupFilter,
  CHANGED,
  OpenedBackup,
  TimelinePage,
  TimelineQuery,
} from '../../shared/protocol/backups/timeline.ts';
import { BackupId } from '../../shared/protocol/ids.ts';
import { PageQuery, pageOf } from '../../shared/protocol/paging.ts';
import { type Route, route } from '../http/route.ts';
import { commitAfter, commitBackup, listBackups, readBackup } from '../records/backups/backups.ts';
import { browse } from '../timeline/browse.ts';
import { openBackup } from '../timeline/contents.ts';

/** Room for a lease on as many packs as a backup may use. */
const MAX_COMMIT_BYTES = 4 << 20;

export const ById = z.object({ id: BackupId });

const BackupQuery = PageQuery.extend({
  ...BackupFilter.shape,
  changed: z.enum(['true', 'false']).optional().meta({ description: CHANGED }),
});

export const backups: Route[] = [
  route({
    name: 'backups.commit',
    summary: 'Commits a backup whose packs are uploaded and leased',
    method: 'post',
    path: '/v1/backups',
    access: 'writer',
    body: NewBackup,
    maxBodyBytes: MAX_COMMIT_BYTES,
    status: 201,
    reply: Backup,
    handle: ({ service, caller, body }) => commitBackup(service, caller, body),
  }),
  route({
    name: 'backups.commitAfter',
    summary: 'Records, once, the state that the call left',
    method: 'put',
    path: '/v1/backups/{id}/after',
    access: 'writer',
    params: ById,
    body: NewAfter,
    maxBodyBytes: MAX_COMMIT_BYTES,
    reply: Backup,
    handle: ({ service, caller, params, body }) => commitAfter(service, caller, params.id, body),
  }),
  route({
    name: 'backups.list',
    summary: 'Lists backups, newest first',
    method: 'get',
    path: '/v1/backups',
    access: 'agent',
    query: BackupQuery,
    reply: pageOf(Backup),
    handle: ({ service, caller, query }) =>
      listBackups(service, caller, { ...query, changed: query.changed === 'true' }),
  }),
  route({
    name: 'backups.get',
    summary: 'Returns a backup with the ids of its packs',
    method: 'get',
    path: '/v1/backups/{id}',
    access: 'agent',
    params: ById,
    reply: BackupWithPacks,
    handle: ({ service, caller, params }) => readBackup(service, caller, params.id),
  }),
  route({
    name: 'backups.timeline',
    summary: 'Lists and searches backups with their calls, newest first, as far as custody and privacy allow',
    method: 'post',
    path: '/v1/timeline',
    access: 'agent',
    body: TimelineQuery,
    reply: TimelinePage,
    handle: ({ service, caller, body }) => browse(service, caller, body),
  }),
  route({
    name: 'backups.open',
    summary: 'Tells what a backup saved and why, as far as custody and privacy allow. It is audited',
    method: 'post',
    path: '/v1/backups/{id}/open',
    access: 'agent',
    params: ById,
    reply: OpenedBackup,
    handle: ({ service, caller, params }) => openBackup(service, caller, params.id),
  }),
];
