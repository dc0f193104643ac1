import type { Machine } from '../shared/protocol/backups/machine.ts';
import type { Stores } from './storage/stores.ts';
import type { ModelHosting } from './subagent/settings.ts';

/** The app's dependencies on its runtime. Each entry point builds one. */
export interface Service extends Stores {
  /** Required to create organisations. */
  operatorSecret?: string;
  /** Where clients reach the service, if a proxy hides that from it. */
  publicUrl?: string;
  /** Requests a minute for each token. Without it, or at 0, there is no limit. */
  rateLimit?: number;
  /** Hours between the starts of two sweeps. Defaults to 1. */
  sweepHours?: number;
  /** Without it there is no operator's model, and an organisation's must be on the public internet. */
  model?: ModelHosting;
  /** Set when the service listens on loopback. It then accepts only loopback host names and its own origin. */
  loopback?: boolean;
  /** Local mode: its one user is also its operator. */
  local?: boolean;
  /** In the console of local mode: the client, which previews and runs undo. */
  machine?: Machine;
  /** The clock by which tokens and leases end, in milliseconds. */
  now(): number;
  log(line: string): void;
}

export const MINUTE = 60_000;
export const HOUR = 60 * MINUTE;
export const DAY = 24 * HOUR;

export function isoTime(milliseconds: number): string {
  return new Date(milliseconds).toISOString();
}
