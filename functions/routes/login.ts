import { decodeJwt } from 'jose';
import * as z from 'zod';
import { Login, NewLogin, OrgChoice, Provider } from '../../shared/protocol/access/login.ts';
import { Redemption, Ticket, Visit } from '../../shared/protocol/access/ticket.ts';
import { ForceQuery } from '../../shared/protocol/access/token.ts';
import { Trust } from '../../shared/protocol/access/trust.ts';
import { bearerOf } from '../http/auth.ts';
import { type Route, route } from '../http/route.ts';
import { readProvider, signIn } from '../records/access/sign-ins.ts';
import { issueTicket, redeemTicket } from '../records/access/tickets.ts';
import { readTrust, writeTrust } from '../records/access/trust.ts';

export const login: Route[] = [
  route({
    name: 'login.provider',
    summary: "Says where an organisation's people sign in",
    method: 'get',
    path: '/v1/login',
    access: 'anyone',
    query: z.object({ org: OrgChoice }),
    reply: Provider,
    handle: ({ service, query }) => readProvider(service, query.org),
  }),
  route({
    name: 'login.exchange',
    summary: "Exchanges a person's or a job's OIDC token for a token of this service",
    method: 'post',
    path: '/v1/login',
    access: 'anyone',
    body: NewLogin,
    status: 201,
    reply: Login,
    handle: ({ service, body }) => signIn(service, body),
  }),
  route({
    name: 'trust.get',
    summary: 'Returns the rules by which people and jobs sign in',
    method: 'get',
    path: '/v1/trust',
    access: 'admin',
    reply: Trust,
    handle: ({ service, caller }) => readTrust(service, caller.org),
  }),
  route({
    name: 'trust.set',
    summary: 'Replaces the trust rules, unless somebody changed them meanwhile',
    method: 'put',
    path: '/v1/trust',
    access: 'admin',
    query: ForceQuery,
    body: Trust,
    maxBodyBytes: 256 << 10,
    reply: Trust,
    handle: ({ service, caller, body, query }) => writeTrust(service, caller, body, query.force === 'true'),
  }),
  route({
    name: 'tickets.create',
    summary: "Makes a ticket that signs one browser in as this token's holder, within two minutes",
    method: 'post',
    path: '/v1/tickets',
    access: 'agent',
    status: 201,
    reply: Ticket,
    handle: ({ service, caller, request }) =>
      issueTicket(service, caller, (decodeJwt(bearerOf(request)).exp ?? 0) * 1000),
  }),
  route({
    name: 'tickets.redeem',
    summary: 'Spends a ticket for a token of at most eight hours',
    method: 'post',
    path: '/v1/visits',
    access: 'anyone',
    body: Redemption,
    status: 201,
    reply: Visit,
    handle: ({ service, body }) => redeemTicket(service, body.ticket),
  }),
];
