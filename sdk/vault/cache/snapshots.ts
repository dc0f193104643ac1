import type { Hash } from '../../../shared/format/cipher.ts';
import type { Capture } from '../../../shared/format/record.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';

/** Size limit for all cached tree nodes: about 150,000 files. The rest of a snapshot takes nearly as much again. */
export const MOST_SNAPSHOT_BYTES = 40 << 20;
const MOST_SNAPSHOTS = 64;

/** The data needed to reuse a scope's last capture in another backup. */
export interface Snapshot {
  unchanged: Unchanged;
  /** The budget under which it was made. */
  budget: number;
  capture: Capture;
  gaps: Gap[];
  nodes: Uint8Array[];
  /** The total size of the nodes. */
  bytes: number;
  content: Hash[];
}

/** The latest snapshots that this process made, by scope. */
export class Snapshots extends Map<string, Snapshot> {
  override set(scope: string, snapshot: Snapshot): this {
    this.delete(scope);
    super.set(scope, snapshot);
    let total = [...this.values()].reduce((sum, { bytes }) => sum + bytes, 0);
    for (const [oldest, { bytes }] of this) {
      if (total <= MOST_SNAPSHOT_BYTES && this.size <= MOST_SNAPSHOTS) break;
      this.delete(oldest);
      total -= bytes;
    }
    return this;
  }
}

/**
 * Whether reading a scope again would give the same items. Much cheaper than a read. Returns false or throws when
 * unsure. With `comparing`, nothing new is to be saved, so changes to rebuildable state are ignored.
 */
export type Unchanged = (signal: AbortSignal, comparing?: boolean) => Promise<boolean>;
