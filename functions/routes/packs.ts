import * as z from 'zod';
import { Download, LeaseRequest, Leases, NewPack, Pack, Upload } from '../../shared/protocol/backups/pack.ts';
import { RandomId } from '../../shared/protocol/ids.ts';
import { PageQuery, pageOf } from '../../shared/protocol/paging.ts';
import { type Route, route } from '../http/route.ts';
import { leasePacks } from '../records/backups/leases.ts';
import { announcePack, downloadPack, listPacks } from '../records/backups/packs.ts';
import type { Service } from '../service.ts';

export const packs: Route[] = [
  route({
    name: 'packs.upload',
    summary: 'Announces a pack, and signs a URL that takes exactly its bytes',
    method: 'post',
    path: '/v1/packs',
    access: 'writer',
    body: NewPack,
    status: 201,
    reply: Upload,
    handle: async ({ service, caller, body, request }) =>
      withAbsoluteUrl(await announcePack(service, caller, body), service, request),
  }),
  route({
    name: 'packs.lease',
    summary: 'Takes or renews leases on uploaded packs',
    method: 'post',
    path: '/v1/packs/leases',
    access: 'writer',
    body: LeaseRequest,
    reply: Leases,
    handle: ({ service, caller, body }) => leasePacks(service, caller, body),
  }),
  route({
    name: 'packs.list',
    summary: "Lists a vault's packs that have been uploaded and leased",
    method: 'get',
    path: '/v1/packs',
    access: 'agent',
    query: PageQuery.extend({ vault: RandomId }),
    reply: pageOf(Pack),
    handle: ({ service, caller, query: { vault, ...page } }) => listPacks(service, caller, vault, page),
  }),
  route({
    name: 'packs.get',
    summary: 'Signs a URL from which to read a pack, whole or in ranges',
    method: 'get',
    path: '/v1/packs/{id}',
    access: 'agent',
    params: z.object({ id: RandomId }),
    query: z.object({ vault: RandomId }),
    reply: Download,
    handle: async ({ service, caller, params, query, request }) =>
      withAbsoluteUrl(await downloadPack(service, caller, query.vault, params.id), service, request),
  }),
];

/** A store that the app itself serves signs only a path. */
function withAbsoluteUrl<Signed extends { url: string }>(signed: Signed, service: Service, request: Request): Signed {
  if (!signed.url.startsWith('/')) return signed;
  return { ...signed, url: (service.publicUrl ?? new URL(request.url).origin) + signed.url };
}
