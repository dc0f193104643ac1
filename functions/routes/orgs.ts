import * as z from 'zod';
import { CreatedOrg, ListedOrg, NewOrg, Org } from '../../shared/protocol/access/org.ts';
import { IssuedToken, MAX_TOKEN_DAYS, NewToken } from '../../shared/protocol/access/token.ts';
import { RandomId, randomId } from '../../shared/protocol/ids.ts';
import { PageQuery, pageOf } from '../../shared/protocol/paging.ts';
import { type Route, route } from '../http/route.ts';
import { createOrg, describeOrg, readOrg } from '../records/access/orgs.ts';
import { issueToken } from '../records/access/tokens.ts';
import { audit, theOperator } from '../records/audit.ts';
import { keys, partitions } from '../records/keys.ts';
import { Refusal } from '../refusal.ts';
import { readPage } from '../storage/page.ts';

export const orgs: Route[] = [
  route({
    name: 'orgs.create',
    summary: 'Creates an organisation and its first admin token',
    method: 'post',
    path: '/v1/orgs',
    access: 'operator',
    body: NewOrg,
    status: 201,
    reply: CreatedOrg,
    async handle({ service, body }) {
      const operator = theOperator(randomId());
      await audit(service, operator, 'org.create');
      const { id, name } = await createOrg(service, body.name, operator.org);
      const { token } = await issueToken(service, operator, { role: 'admin', member: 'admin', days: MAX_TOKEN_DAYS });
      return { id, name, adminToken: token };
    },
  }),
  route({
    name: 'orgs.list',
    summary: "Lists the service's organisations",
    method: 'get',
    path: '/v1/orgs',
    access: 'operator',
    query: PageQuery,
    reply: pageOf(ListedOrg),
    handle: ({ service, query }) =>
      readPage(service.table, { ...query, records: partitions.orgs(), select: (org) => ListedOrg.parse(org) }),
  }),
  route({
    name: 'orgs.adminToken',
    summary: 'Issues an admin token to an organisation that has lost its own, and says so in its audit log',
    method: 'post',
    path: '/v1/orgs/{id}/tokens',
    access: 'operator',
    params: z.object({ id: RandomId }),
    body: NewToken.omit({ role: true }),
    status: 201,
    reply: IssuedToken,
    async handle({ service, params: { id }, body }) {
      if (!(await service.table.get(keys.org(id)))) throw new Refusal('not-found', `There is no organisation ${id}.`);
      return issueToken(service, theOperator(id), { ...body, role: 'admin' });
    },
  }),
  route({
    name: 'orgs.self',
    summary: "Returns the token's organisation, member and role",
    method: 'get',
    path: '/v1/orgs/self',
    access: 'writer',
    reply: Org,
    handle: async ({ service, caller }) => describeOrg(await readOrg(service, caller.org), caller),
  }),
];
