import type { Site } from '../../../../sdk/integrations/harnesses/harness.ts';
import { scratch } from '../../../support/scratch.ts';
import { CLI } from '../../../support/world.ts';

/** A place to install hooks that shares nothing with this machine: its own HOME, its own `/`, and no PATH. */
export function siteIn(scope: Site['scope'] = 'user') {
  const world = scratch();
  const env = { HOME: world.home, UNREGRET_HOME: world.env.UNREGRET_HOME };
  const systemRoot = world.env.UNREGRET_SYSTEM_ROOT;
  return { world, site: { scope, env, cwd: world.cwd, command: [process.execPath, CLI], systemRoot } };
}
