import { type Kind, type Merge, reasonsOf } from '../kind.ts';
import { containers as commands } from './commands.ts';
import { footprint } from './footprint.ts';
import { readers } from './readers.ts';
import { containerRules } from './rules/index.ts';
import type { ContainersTarget } from './target.ts';

/** One step per engine, so that undo creates a volume before the container that mounts it. */
const merge: Merge = {
  kind: 'containers',
  key: ({ target, precaution }) => [target.engine, precaution],
  join(group) {
    const removals = group.flatMap(({ target }) => (target as ContainersTarget).removals);
    return { ...group[0], target: { ...group[0].target, removals }, reason: reasonsOf(group) };
  },
};

export const containers: Kind = {
  rules: containerRules,
  readers,
  pins: /^(?:DOCKER|CONTAINER)_(?:HOST|CONTEXT|CONNECTION|TLS|TLS_VERIFY|CERT_PATH)$/,
  footprints: { containers: footprint },
  commands: [commands],
  merges: [merge],
};
