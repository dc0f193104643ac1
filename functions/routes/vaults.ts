import * as z from 'zod';
import { NewVault, Vault, VaultKey } from '../../shared/protocol/access/vault.ts';
import { RandomId } from '../../shared/protocol/ids.ts';
import { PageQuery, pageOf } from '../../shared/protocol/paging.ts';
import { type Route, route } from '../http/route.ts';
import { createVault, listVaults, readableVault, releaseVaultKey } from '../records/vaults/vaults.ts';

export const vaults: Route[] = [
  route({
    name: 'vaults.create',
    summary: "Stores a vault's wrapped key",
    method: 'post',
    path: '/v1/vaults',
    access: 'writer',
    body: NewVault,
    status: 201,
    reply: Vault,
    handle: ({ service, caller, body }) => createVault(service, caller, body),
  }),
  route({
    name: 'vaults.list',
    summary: "Lists the member's vaults; for an admin, the organisation's",
    method: 'get',
    path: '/v1/vaults',
    access: 'agent',
    query: PageQuery,
    reply: pageOf(Vault),
    handle: ({ service, caller, query }) => listVaults(service, caller, query),
  }),
  route({
    name: 'vaults.get',
    summary: 'Returns a vault with its wrapped key, for a recovery kit to open',
    method: 'get',
    path: '/v1/vaults/{id}',
    access: 'agent',
    params: z.object({ id: RandomId }),
    reply: Vault,
    handle: async ({ service, caller, params }) => Vault.parse(await readableVault(service, caller, params.id)),
  }),
  route({
    name: 'vaults.key',
    summary: "Releases a vault's key to its member, or to an admin",
    method: 'post',
    path: '/v1/vaults/{id}/key',
    access: 'agent',
    params: z.object({ id: RandomId }),
    reply: VaultKey,
    handle: async ({ service, caller, params }) => ({ key: await releaseVaultKey(service, caller, params.id) }),
  }),
];
