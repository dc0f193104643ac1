import type { Lease } from '../../../shared/protocol/backups/pack.ts';
import type { Cache } from './cache.ts';

/** The leases with at least a given time left. Loaded lazily, since every call adds a pack. */
export class LiveLeases {
  readonly #known = new Map<string, Lease | undefined>();
  readonly #past: number;

  constructor(
    private readonly cache: Cache,
    milliseconds: number,
  ) {
    this.#past = Date.now() + milliseconds;
  }

  has(pack: string): boolean {
    return this.get(pack) !== undefined;
  }

  get(pack: string): Lease | undefined {
    if (!this.#known.has(pack)) this.set(pack, this.cache.lease(pack, this.#past));
    return this.#known.get(pack);
  }

  /** Records a lease, or its loss, as the service just reported it. */
  set(pack: string, lease: Lease | undefined): void {
    this.#known.set(pack, lease);
  }
}
