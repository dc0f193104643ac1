import type { Hash } from '../../shared/format/cipher.ts';
import type { Capture } from '../../shared/format/record.ts';
import type { Gap } from '../../shared/protocol/gap.ts';
import type { Unchanged } from '../drivers/driver.ts';

/** Each costs about 450 bytes. */
const MOST_ITEMS = 120_000;
const MOST_SNAPSHOTS = 64;

/** All that it takes to put a scope's last capture into another backup. */
export interface Snapshot {
  unchanged: Unchanged;
  /** The budget under which it was made. */
  budget: number;
  capture: Capture;
  gaps: Gap[];
  nodes: Uint8Array[];
  content: Hash[];
}

/** The latest snapshots that this process made, by scope. */
export class Snapshots {
  readonly #byScope = new Map<string, Snapshot>();

  get(scope: string): Snapshot | undefined {
    return this.#byScope.get(scope);
  }

  set(scope: string, snapshot: Snapshot): void {
    this.delete(scope);
    this.#byScope.set(scope, snapshot);
    let items = [...this.#byScope.values()].reduce((sum, { capture }) => sum + capture.count, 0);
    for (const [oldest, { capture }] of this.#byScope) {
      if (items <= MOST_ITEMS && this.#byScope.size <= MOST_SNAPSHOTS) return;
      this.delete(oldest);
      items -= capture.count;
    }
  }

  delete(scope: string): void {
    this.#byScope.delete(scope);
  }

  clear(): void {
    this.#byScope.clear();
  }
}
