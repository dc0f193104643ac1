import type { Hash } from '../../../shared/format/cipher.ts';
import { inBatches } from '../../../shared/lists.ts';
import { LEASE_MILLISECONDS, type Lease, MAX_LEASES_A_REQUEST } from '../../../shared/protocol/backups/pack.ts';
import type { Location } from '../cache/cache.ts';
import { LiveLeases } from '../cache/live-leases.ts';
import type { LocalVault } from '../local-vault.ts';

/** The leases that one upload relies on. Each is renewed only once it is half over. */
export class Leases {
  readonly #live: LiveLeases;

  constructor(private readonly vault: LocalVault) {
    this.#live = new LiveLeases(vault.cache, LEASE_MILLISECONDS / 2);
  }

  /** Where the service is sure to keep each chunk, if anywhere. */
  async locate(hashes: Hash[]): Promise<(Location | undefined)[]> {
    const { places, cache } = this.vault;
    const found: (Location | undefined)[] = [];
    for (const candidates of places.find(hashes, this.#live)) {
      let kept = candidates.find(({ pack }) => this.#live.has(pack));
      for (const place of candidates) {
        if (!kept && !cache.foundUnfit(place.pack) && (await this.hold([place.pack]))) kept = place;
      }
      found.push(kept);
    }
    return found;
  }

  /** Takes new leases. Returns whether it got them all. */
  async hold(packs: string[]): Promise<boolean> {
    const { client, cache, id: vault } = this.vault;
    for (const some of inBatches(packs, MAX_LEASES_A_REQUEST)) {
      const { leases, lost } = await client.packs.lease({ vault, packs: some });
      for (const lease of leases) {
        cache.saveLease(lease);
        this.#live.set(lease.pack, lease);
      }
      for (const pack of lost) {
        cache.markUnfit(pack);
        this.#live.set(pack, undefined);
      }
    }
    return packs.every((pack) => this.#live.has(pack));
  }

  of(packs: string[]): Lease[] {
    return packs.flatMap((pack) => this.#live.get(pack) ?? []);
  }
}
