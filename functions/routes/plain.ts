import * as z from 'zod';
import { Backup } from '../../shared/protocol/backups/backup.ts';
import { NewPlainBackup, Part, PlainBackup } from '../../shared/protocol/backups/plain.ts';
import { type Route, route } from '../http/route.ts';
import { describePlain, downloadOutput } from '../plain/read.ts';
import { commitPlain, storePart } from '../plain/write.ts';
import { ById } from './backups.ts';

export const plain: Route[] = [
  route({
    name: 'plain.upload',
    summary: "Encrypts and stores a command's output, or a part of it",
    method: 'post',
    path: '/v1/plain/parts',
    access: 'writer',
    bytes: 'request',
    status: 201,
    reply: Part,
    handle: ({ service, caller, request }) => storePart(service, caller, request),
  }),
  route({
    name: 'plain.commit',
    summary: "Makes a backup of a plan's steps and the receipts for their output",
    method: 'post',
    path: '/v1/plain/backups',
    access: 'writer',
    body: NewPlainBackup,
    maxBodyBytes: 4 << 20,
    status: 201,
    reply: Backup,
    handle: ({ service, caller, body }) => commitPlain(service, caller, body),
  }),
  route({
    name: 'plain.get',
    summary: "Decrypts a plain backup's call, steps and gaps",
    method: 'get',
    path: '/v1/plain/backups/{id}',
    access: 'agent',
    params: ById,
    reply: PlainBackup,
    handle: ({ service, caller, params }) => describePlain(service, caller, params.id),
  }),
  route({
    name: 'plain.download',
    summary: "Decrypts one step's output, for its `restore` command",
    method: 'get',
    path: '/v1/plain/backups/{id}/output',
    access: 'agent',
    params: ById,
    query: z.object({ step: z.string().regex(/^\d{1,2}$/, 'must be the number of a step, from 0') }),
    bytes: 'reply',
    reply: z.custom<Response>(),
    handle: ({ service, caller, params, query }) => downloadOutput(service, caller, params.id, Number(query.step)),
  }),
];
