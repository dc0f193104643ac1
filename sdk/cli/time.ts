import { timeOf } from '../core/history/time.ts';
import { UsageError } from './command.ts';

export function parseTime(flag: string, given: string, now = Date.now()): Date {
  const time = timeOf(given, now);
  if (time) return time;
  throw new UsageError(`--${flag} takes a time such as "2025-03-31 14:05", "2h" or "3 days ago", not "${given}".`);
}
