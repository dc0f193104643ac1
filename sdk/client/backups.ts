import type { Backup, BackupWithPacks, NewAfter, NewBackup } from '../../shared/protocol/backups/backup.ts';
import type { Purged } from '../../shared/protocol/backups/retention.ts';
import type { BackupFilter, OpenedBackup, TimelinePage } from '../../shared/protocol/backups/timeline.ts';
import type { Page } from '../../shared/protocol/paging.ts';
import { type Api, segment } from './api.ts';
import type { RequestOptions } from './transport.ts';

export interface BackupQuery extends BackupFilter {
  /** The most backups in one page, up to 500. */
  limit?: number;
  cursor?: string;
  /** Hides a backup whose call changed nothing, unless it is `stopped` or an `undo`. */
  changed?: boolean;
}

export const backups = (api: Api) => ({
  /** Idempotent. On `lease-expired`, lease the packs again and retry. */
  commit: (backup: NewBackup, options?: RequestOptions): Promise<Backup> =>
    api.call({ method: 'POST', path: '/backups', body: backup }, options),
  commitAfter: (id: string, after: NewAfter, options?: RequestOptions): Promise<Backup> =>
    api.call({ method: 'PUT', path: `/backups/${segment(id)}/after`, body: after }, options),
  /** One page, newest first. It may be short, or empty, and still have a cursor. */
  page: (query: BackupQuery = {}, options?: RequestOptions): Promise<Page<Backup>> =>
    api.call({ method: 'GET', path: '/backups', query }, options),
  /** Every backup that matches, newest first. */
  list: (query: BackupQuery = {}, options?: RequestOptions): AsyncGenerator<Backup, void> =>
    api.items('/backups', query, options),
  get: (id: string, options?: RequestOptions): Promise<BackupWithPacks> =>
    api.call({ method: 'GET', path: `/backups/${segment(id)}` }, options),
  /** One page with each backup's call, which the service decrypts if custody and privacy allow. `text` searches. */
  timeline: (query: BackupQuery & { text?: string } = {}, options?: RequestOptions): Promise<TimelinePage> =>
    api.call({ method: 'POST', path: '/timeline', body: query }, options),
  /** What a backup saved and why, decrypted on the same terms as `timeline`. Audited. */
  open: (id: string, options?: RequestOptions): Promise<OpenedBackup> =>
    api.call({ method: 'POST', path: `/backups/${segment(id)}/open` }, options),
  /** Deletes a backup permanently. Fails with `retained` if a hold, a pin or the minimum retention keeps it. */
  purge: (id: string, options?: RequestOptions): Promise<Purged> =>
    api.call({ method: 'DELETE', path: `/backups/${segment(id)}` }, options),
  pin: (id: string, options?: RequestOptions): Promise<Backup> =>
    api.call({ method: 'PUT', path: `/backups/${segment(id)}/pin` }, options),
  unpin: (id: string, options?: RequestOptions): Promise<Backup> =>
    api.call({ method: 'DELETE', path: `/backups/${segment(id)}/pin` }, options),
});

export type Backups = ReturnType<typeof backups>;
