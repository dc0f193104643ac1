import path from 'node:path';
import { createGuard, type GuardOptions } from '../../sdk/client/light/index.ts';
import { changeToKit } from '../../sdk/vault/custody/change.ts';
import { servedService } from './served.ts';
import { type World, world } from './world.ts';

/** A scratch machine whose variables name a service on loopback, and a light guard there that keeps its warnings. */
export async function lightWorld(here: World = world(null)) {
  const served = await servedService();
  served.service.now = Date.now;
  const { token } = await served.admin.tokens.create({ role: 'agent', member: 'dev' });
  Object.assign(here.env, { UNREGRET_URL: served.url, UNREGRET_TOKEN: token });
  const warnings: string[] = [];
  const newGuard = (options: GuardOptions = {}) =>
    createGuard({ env: here.env, cwd: here.cwd, retries: 0, onLost: (message) => warnings.push(message), ...options });
  const kit = path.join(here.root, 'kit');
  const takeCustody = async () => changeToKit(served.admin, await served.admin.orgs.self(), kit);
  return { ...served, here, token, warnings, newGuard, guard: newGuard(), kit, takeCustody };
}

/** Each item of a report as `status name`, with paths from the workspace. */
export function outcomes({ items }: { items: { status: string; key: string }[] }, { cwd }: { cwd: string }): string[] {
  return items.map(({ status, key }) => `${status} ${key.replace(`${cwd}/`, '')}`).sort();
}
