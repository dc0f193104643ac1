import * as z from 'zod';
import { ForceQuery, IssuedToken, NewToken, Token, TokenQuery } from '../../shared/protocol/access/token.ts';
import { RandomId } from '../../shared/protocol/ids.ts';
import { pageOf } from '../../shared/protocol/paging.ts';
import { type Route, route } from '../http/route.ts';
import { revokeToken } from '../records/access/revocation.ts';
import { issueToken, listTokens } from '../records/access/tokens.ts';

export const tokens: Route[] = [
  route({
    name: 'tokens.create',
    summary: 'Issues a token for a member',
    method: 'post',
    path: '/v1/tokens',
    access: 'admin',
    body: NewToken,
    status: 201,
    reply: IssuedToken,
    handle: ({ service, caller, body }) => issueToken(service, caller, body),
  }),
  route({
    name: 'tokens.list',
    summary: "Lists the organisation's tokens and sign-ins",
    method: 'get',
    path: '/v1/tokens',
    access: 'admin',
    query: TokenQuery,
    reply: pageOf(Token),
    handle: ({ service, caller, query }) => listTokens(service, caller.org, query),
  }),
  route({
    name: 'tokens.revoke',
    summary: 'Ends a token or a sign-in, on every instance within 30 seconds',
    method: 'delete',
    path: '/v1/tokens/{id}',
    access: 'admin',
    params: z.object({ id: RandomId }),
    query: ForceQuery,
    reply: Token,
    handle: ({ service, caller, params, query }) => revokeToken(service, caller, params.id, query.force === 'true'),
  }),
];
