import type { Footprint } from '../footprint.ts';
import { ContainersTarget } from './target.ts';

export function footprint(target: unknown): Footprint | string {
  const { engine, removals } = ContainersTarget.parse(target);
  if (removals.some(({ compose, renews, dismantles }) => compose ?? renews ?? dismantles)) return 'it runs Compose';
  const chosen = removals.flatMap(({ volumes = [], containers = [] }) => [volumes, containers]);
  if (chosen.flat().some((name) => name.startsWith('-'))) return 'a name in it is an option';
  return {
    way: engine,
    variables: engine.env,
    intricate: engine.options.length > 0 || !chosen.every(Array.isArray),
    names: chosen.flat(),
  };
}
