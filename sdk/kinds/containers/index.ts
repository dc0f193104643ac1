import { ContainersTarget } from '../../../shared/kinds/containers/target.ts';
import { collected } from '../../../shared/lists.ts';
import { type Driver, sameItem } from '../driver.ts';
import { apply } from './apply.ts';
import { type ThingMeta, thingOf } from './keys.ts';
import { inspections, read } from './read.ts';
import { type ContainersScope, resolve, serviceIn } from './resolve.ts';

/** A volume is one item, because its files are of use only together. A container is its definition and what it wrote. */
export const containers: Driver<unknown, ContainersScope, ThingMeta> = {
  kind: 'containers',
  same: sameItem,
  resolve: (target, door, limits) => resolve(ContainersTarget.parse(target), door, limits),
  read,
  payload: inspections,

  async *apply(changes, door, { scope }) {
    yield* apply(await collected(changes), door, scope);
  },

  narrow(scope, keys) {
    const things = keys.map(thingOf);
    const namesOf = (wanted: string): string[] => [
      ...new Set(things.flatMap(({ kind, name }) => (kind === wanted ? [name] : []))),
    ];
    return { ...scope, volumes: namesOf('volume'), containers: namesOf('container'), narrowed: true };
  },

  covers(scope, key) {
    const { kind, name } = thingOf(key);
    return (kind === 'volume' ? scope.volumes : scope.containers).includes(name);
  },

  /** Files that a replacement container writes as it starts are not the call's changes. */
  mayCause(scope, key, event) {
    const { kind, name } = thingOf(key);
    const replaced = scope.renewed || (!scope.narrowed && kind === 'container' && serviceIn(scope, name));
    return !replaced || event === 'removed';
  },

  screen(_, { paths }) {
    return () => (paths.length > 0 ? { name: "some files, which a container's archive may hold" } : undefined);
  },

  describe(key) {
    const { kind, name, path } = thingOf(key);
    return `${kind} ${name}${path ? `:${path}` : ''}`;
  },
};
