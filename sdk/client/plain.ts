import type { Backup } from '../../shared/protocol/backups/backup.ts';
import type {
  NewPlainBackup,
  Part,
  PlainAfter,
  PlainBackup,
  PlainChoice,
  PlainUndo,
} from '../../shared/protocol/backups/plain.ts';
import { type Api, segment } from './api.ts';
import type { RequestOptions } from './transport.ts';

/** Backups of commands' output, which the service encrypts. */
export const plain = (api: Api) => ({
  /** A step's output, or up to 64 MiB of it. */
  upload: (output: Uint8Array, options?: RequestOptions): Promise<Part> =>
    api.call({ method: 'POST', path: '/plain/parts', body: output }, options),
  commit: (backup: NewPlainBackup, options?: RequestOptions): Promise<Backup> =>
    api.call({ method: 'POST', path: '/plain/backups', body: backup, once: true }, options),
  commitAfter: (id: string, body: PlainAfter, options?: RequestOptions): Promise<Backup> =>
    api.call({ method: 'PUT', path: `/plain/backups/${segment(id)}/after`, body, once: true }, options),
  /** Changes nothing: it says what to give the step's `revert`. */
  undo: (id: string, body: PlainUndo, options?: RequestOptions): Promise<PlainChoice> =>
    api.call({ method: 'POST', path: `/plain/backups/${segment(id)}/undo`, body }, options),
  get: (id: string, options?: RequestOptions): Promise<PlainBackup> =>
    api.call({ method: 'GET', path: `/plain/backups/${segment(id)}` }, options),
  /** All of a step's output, in memory. Compare its length with the step's `size`; a large one needs a `timeout`. */
  download: (id: string, step: number, options?: RequestOptions): Promise<Uint8Array> =>
    api.bytes({ method: 'GET', path: `/plain/backups/${segment(id)}/output`, query: { step } }, options),
});

export type Plain = ReturnType<typeof plain>;
