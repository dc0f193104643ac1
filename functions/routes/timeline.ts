import { OpenedBackup, TimelinePage, TimelineQuery } from '../../shared/protocol/backups/timeline.ts';
import { type Route, route } from '../http/route.ts';
import { browse } from '../timeline/browse.ts';
import { openBackup } from '../timeline/contents.ts';
import { ById } from './backups.ts';

export const timeline: Route[] = [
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
