import type { Org } from '../../../shared/protocol/access/org.ts';
import type { Backup, BackupWithPacks } from '../../../shared/protocol/backups/backup.ts';
import type { Download, Leases, Upload } from '../../../shared/protocol/backups/pack.ts';
import type { Policy } from '../../../shared/protocol/backups/policy.ts';
import type { Page } from '../../../shared/protocol/paging.ts';
import type { Plan } from '../../../shared/protocol/planning/plan.ts';
import { checkToken, checkUrl, json, problemIn, succeeded } from '../api.ts';
import { ServiceError } from '../error.ts';
import { type Outgoing, type Reply, Transport } from '../transport.ts';
import type { ServiceOptions } from './types.ts';

/** The routes that the guard uses, with their replies. The whole typed client would be a seventh of the package. */
interface Replies {
  'GET /orgs/self': Org;
  'GET /policy': Policy;
  'POST /plans': Plan;
  'POST /vaults': unknown;
  'POST /packs': Upload;
  'POST /packs/leases': Leases;
  [pack: `GET /packs/${string}`]: Download;
  'POST /backups': Backup;
  [page: `GET /backups?${string}`]: Page<Backup>;
  [backup: `GET /backups/${string}`]: BackupWithPacks;
  [after: `PUT /backups/${string}`]: Backup;
}

/** An earlier attempt has stored the pack. */
const ALREADY_STORED = 412;

export class Service {
  readonly #transport: Transport;
  readonly #url: string;
  readonly #token: string;

  constructor({ url, token, fetch = (request) => globalThis.fetch(request), retries, timeout }: ServiceOptions) {
    this.#transport = new Transport(fetch, { retries, timeout });
    this.#url = checkUrl(url);
    this.#token = checkToken(token);
  }

  async call<Route extends keyof Replies>(route: Route, body?: object, signal?: AbortSignal): Promise<Replies[Route]> {
    const [method = '', path] = route.split(' ');
    const headers = { authorization: `Bearer ${this.#token}`, 'content-type': 'application/json' };
    const reply = await this.send(
      { method, url: `${this.#url}/v1${path}`, headers, body: JSON.stringify(body) },
      signal,
    );
    const value = json(reply);
    if (!value) throw unexpected(this.#url, reply);
    return value as Replies[Route];
  }

  /** Also for a signed URL, which gets no token. */
  async send(outgoing: Outgoing, signal?: AbortSignal): Promise<Reply> {
    const reply = await this.#transport.send(outgoing, { signal });
    if (succeeded(reply) || reply.status === ALREADY_STORED) return reply;
    throw problemIn(reply) ?? unexpected(outgoing.url, reply);
  }
}

function unexpected(url: string, { status }: Reply): ServiceError {
  return new ServiceError(
    status,
    'unexpected-reply',
    `${new URL(url).origin} answered ${status}, not as unregret does.`,
  );
}
