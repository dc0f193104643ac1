import type { Download, LeaseRequest, Leases, NewPack, Pack, Upload } from '../../shared/protocol/backups/pack.ts';
import { type Api, problemIn, segment, succeeded } from './api.ts';
import { ServiceError } from './error.ts';
import type { Reply, RequestOptions, Transport } from './transport.ts';

export interface ByteRange {
  offset: number;
  length: number;
}

/** A pack's bytes go straight to and from the store, by signed URLs and without the token. */
export class Packs {
  readonly #api: Api;
  readonly #store: Transport;
  /** The URLs that took the place of expired ones. */
  readonly #renewed = new WeakMap<Download, string>();

  constructor(api: Api, store: Transport) {
    this.#api = api;
    this.#store = store;
  }

  /** Stores a pack. Idempotent. Lease the pack next. */
  async upload(pack: NewPack, bytes: Uint8Array, options?: RequestOptions): Promise<void> {
    if (bytes.length !== pack.size)
      throw new RangeError(`Pack ${pack.id} has ${bytes.length} bytes, not ${pack.size}.`);
    const put = async () => {
      const { url, headers } = await this.#api.call<Upload>({ method: 'POST', path: '/packs', body: pack }, options);
      return this.#store.send({ method: 'PUT', url, headers, body: bytes, packBytes: pack.size }, options);
    };
    let reply = await put();
    if (mayHaveExpired(reply)) reply = await put();
    if (!succeeded(reply) && reply.status !== 412) throw refused(reply, pack);
  }

  lease(request: LeaseRequest, options?: RequestOptions): Promise<Leases> {
    return this.#api.call({ method: 'POST', path: '/packs/leases', body: request }, options);
  }

  list(vault: string, options?: RequestOptions): AsyncGenerator<Pack, void> {
    return this.#api.items('/packs', { vault, limit: 500 }, options);
  }

  get(vault: string, id: string, options?: RequestOptions): Promise<Download> {
    return this.#api.call({ method: 'GET', path: `/packs/${segment(id)}`, query: { vault } }, options);
  }

  /** Exactly these bytes of a pack. A download stays usable after its URL has expired. */
  async read(download: Download, { offset, length }: ByteRange, options?: RequestOptions): Promise<Uint8Array> {
    const end = offset + length;
    if (![offset, length].every((count) => Number.isInteger(count) && count >= 0) || end > download.size) {
      throw new RangeError(`Pack ${download.id} has ${download.size} bytes, so none from ${offset} to ${end}.`);
    }
    if (length === 0) return new Uint8Array(0);
    const headers = { range: `bytes=${offset}-${end - 1}` };
    const get = () => {
      const url = this.#renewed.get(download) ?? download.url;
      return this.#store.send({ method: 'GET', url, headers, packBytes: length }, options);
    };
    let reply = await get();
    if (mayHaveExpired(reply)) {
      this.#renewed.set(download, (await this.get(download.vault, download.id, options)).url);
      reply = await get();
    }
    if (!succeeded(reply) && reply.status !== 416) throw refused(reply, download);
    // A server may ignore a range, and answer 200 with everything.
    const bytes = reply.status === 200 ? reply.bytes.subarray(offset, end) : reply.bytes;
    if (succeeded(reply) && bytes.length === length) return bytes;
    throw new ServiceError(reply.status, 'pack-damaged', `Pack ${download.id} is cut short in the store.`);
  }
}

function mayHaveExpired({ status }: Reply): boolean {
  return status === 403;
}

function refused(reply: Reply, { id }: Pack): ServiceError {
  const { status, bytes } = reply;
  const reason = /<Code>(\w+)</.exec(new TextDecoder().decode(bytes))?.[1] ?? 'no reason';
  const passing = status === 429 || status >= 500;
  const mismatch = /Mismatch|BadDigest/.test(reason);
  const code =
    status === 404 ? 'not-found' : passing ? 'unavailable' : mismatch ? 'upload-mismatch' : 'unexpected-reply';
  return problemIn(reply) ?? new ServiceError(status, code, `The store answered ${status} (${reason}) for pack ${id}.`);
}
