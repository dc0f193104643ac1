import type { Footprint } from '../footprint.ts';
import { CrontabTarget } from './target.ts';

export function footprint(target: unknown): Footprint {
  const { user } = CrontabTarget.parse(target);
  return user === undefined ? { way: null, paths: [] } : { way: user, names: [user] };
}
