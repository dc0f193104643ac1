import type { Kind, Merge } from '../kind.ts';
import { redis as commands } from './commands.ts';
import { footprint } from './footprint.ts';
import { reportedRedis } from './reported.ts';
import { redis as rule } from './rules.ts';

/** In an opaque call, a key that is new after a flush may come from the call's own script. */
const merge: Merge = {
  kind: 'redis',
  join([step], { opaque }) {
    const { onlyRemoves: _, ...target } = step.target;
    return opaque ? { ...step, target } : step;
  },
};

export const redis: Kind = {
  rules: [rule],
  footprints: { redis: footprint },
  commands: [commands],
  merges: [merge],
  reported: reportedRedis,
};
