import { type Footprint, given, hasOthers } from '../footprint.ts';
import { TerraformTarget } from './target.ts';

/** Foreseeing a rollout runs the folder's providers, so only the state is taken, of a folder that the call names. */
export function footprint(target: unknown): Footprint {
  const way = TerraformTarget.parse(target);
  const { folder, workspace, variables, rollout } = way;
  return { way, intricate: rollout !== undefined || hasOthers(variables), names: given(folder, workspace) };
}
