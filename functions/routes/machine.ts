import {
  ChangeRequest,
  type Machine,
  PreviewRequest,
  TurnChange,
  UndoPreview,
  UndoRequest,
  UndoResult,
} from '../../shared/protocol/backups/machine.ts';
import { type Route, route } from '../http/route.ts';
import { audit } from '../records/audit.ts';
import { Refusal } from '../refusal.ts';
import { ById } from './backups.ts';

/** Only `unregret console` in local mode serves these. */
export function machineRoutes(machine: Machine): Route[] {
  return [
    route({
      name: 'machine.change',
      summary: "A turn's net change on this machine, with diffs",
      method: 'post',
      path: '/v1/machine/turns/{id}/change',
      access: 'admin',
      params: ById,
      body: ChangeRequest,
      reply: TurnChange,
      handle: ({ params, body }) => machine.change(params.id, body).catch(explain),
    }),
    route({
      name: 'machine.preview',
      summary: 'What undoing a backup, or rewinding to it, would do on this machine, with diffs',
      method: 'post',
      path: '/v1/machine/backups/{id}/preview',
      access: 'admin',
      params: ById,
      body: PreviewRequest,
      reply: UndoPreview,
      handle: ({ params, body }) => machine.preview(params.id, body).catch(explain),
    }),
    route({
      name: 'machine.undo',
      summary: 'Undoes a backup, or rewinds to it, on this machine, if that still does what the preview showed',
      method: 'post',
      path: '/v1/machine/backups/{id}/undo',
      access: 'admin',
      params: ById,
      body: UndoRequest,
      reply: UndoResult,
      async handle({ service, caller, params, body }) {
        await audit(service, caller, 'backup.undo', { backup: params.id });
        const result = await machine.undo(params.id, body).catch(explain);
        if (result) return result;
        throw new Refusal('precondition-failed', 'Something has changed since the preview, so nothing was undone.');
      },
    }),
  ];
}

/** Passes the error's message on: the caller is the machine's own user, who would see it on a terminal anyway. */
function explain(error: Error): never {
  throw new Refusal('undo-failed', error.message);
}
