import * as z from 'zod';
import { Backup } from '../../shared/protocol/backups/backup.ts';
import {
  MAX_LISTED_REQUEST_BYTES,
  NewPlainBackup,
  Part,
  PlainAfter,
  PlainBackup,
  PlainChoice,
  PlainUndo,
} from '../../shared/protocol/backups/plain.ts';
import { type Route, route } from '../http/route.ts';
import { describePlain, downloadOutput } from '../plain/read.ts';
import { choosePlainUndo, recordPlainAfter } from '../plain/undo.ts';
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
    maxBodyBytes: MAX_LISTED_REQUEST_BYTES,
    status: 201,
    reply: Backup,
    handle: ({ service, caller, body }) => commitPlain(service, caller, body),
  }),
  route({
    name: 'plain.commitAfter',
    summary: "Records, once, what a call changed, from its steps' listings",
    method: 'put',
    path: '/v1/plain/backups/{id}/after',
    access: 'agent',
    params: ById,
    body: PlainAfter,
    maxBodyBytes: MAX_LISTED_REQUEST_BYTES,
    reply: Backup,
    handle: ({ service, caller, params, body }) => recordPlainAfter(service, caller, params.id, body),
  }),
  route({
    name: 'plain.undo',
    summary: "Chooses the items that a step's `revert` can put back without overwriting later work. Stores nothing",
    method: 'post',
    path: '/v1/plain/backups/{id}/undo',
    access: 'agent',
    params: ById,
    body: PlainUndo,
    maxBodyBytes: MAX_LISTED_REQUEST_BYTES,
    reply: PlainChoice,
    handle: ({ service, caller, params, body }) => choosePlainUndo(service, caller, params.id, body),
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
    summary: "Decrypts one step's output, for its `revert` or `restore` command",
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
