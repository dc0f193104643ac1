import { decodeJwt } from 'jose';
import { Redemption, Ticket, Visit } from '../../shared/protocol/access/ticket.ts';
import { bearerOf } from '../http/auth.ts';
import { type Route, route } from '../http/route.ts';
import { issueTicket, redeemTicket } from '../records/access/tickets.ts';

export const tickets: Route[] = [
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
