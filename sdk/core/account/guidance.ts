import path from 'node:path';
import { Guidance } from '../../../shared/protocol/planning/rule.ts';
import { readDisposable, writeWhole } from '../../system/own-files.ts';
import { FRESH_MILLISECONDS } from './policy.ts';

/** The organisation's approved rules as last seen, for planning without the service. */
export class KnownGuidance {
  readonly #file: string;
  #seenAt = 0;

  constructor(folder: string) {
    this.#file = path.join(folder, 'guidance.json');
  }

  /** Undefined until guidance has first been received. */
  get current(): Guidance | undefined {
    return Guidance.safeParse(readDisposable(this.#file)).data;
  }

  get fresh(): boolean {
    return Date.now() - this.#seenAt < FRESH_MILLISECONDS;
  }

  update(guidance: Guidance): void {
    this.#seenAt = Date.now();
    if (guidance.tag !== this.current?.tag) writeWhole(this.#file, JSON.stringify(guidance), { durable: false });
  }
}
