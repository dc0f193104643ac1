import { ClientReport, MemberClient } from '../../shared/protocol/access/member.ts';
import { PageQuery, pageOf } from '../../shared/protocol/paging.ts';
import { type Route, route } from '../http/route.ts';
import { listClients, reportClient } from '../records/vaults/members.ts';

export const members: Route[] = [
  route({
    name: 'members.report',
    summary: "Records an installation's version, last hook and pending uploads",
    method: 'post',
    path: '/v1/members/reports',
    access: 'writer',
    body: ClientReport,
    reply: MemberClient,
    handle: ({ service, caller, body }) => reportClient(service, caller, body),
  }),
  route({
    name: 'members.list',
    summary: "Lists the members' installations, each with its last report",
    method: 'get',
    path: '/v1/members',
    access: 'admin',
    query: PageQuery,
    reply: pageOf(MemberClient),
    handle: ({ service, caller, query }) => listClients(service, caller.org, query),
  }),
];
