import type { Protection } from './types.ts';

/** The call was not made, because what it would destroy could not be saved. */
export class Stopped extends Error {
  override readonly name = 'Stopped';

  constructor(readonly protection: Protection) {
    super(protection.message);
  }
}
