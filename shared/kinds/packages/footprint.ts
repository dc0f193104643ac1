import { type Footprint, given } from '../footprint.ts';
import { PackagesTarget } from './target.ts';

/** A capture runs the manager, so only one that the PATH gives under its usual name will do. */
const MANAGER = /^(?:pip3?|python3?|conda|mamba|micromamba)$/;

export function footprint(target: unknown): Footprint {
  const way = PackagesTarget.parse(target);
  const programs = 'programs' in way ? way.programs : 'program' in way ? [way.program] : [];
  const places = way.manager === 'npm' ? [way.folder] : way.manager === 'conda' ? [way.prefix, way.root] : [];
  return {
    way,
    intricate: ('options' in way && way.options.length > 0) || !programs.every((program) => MANAGER.test(program)),
    names: way.manager === 'conda' ? given(way.prefix, way.root, way.name) : [],
    paths: given(...places),
  };
}
