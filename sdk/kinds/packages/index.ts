import { PackagesTarget } from '../../../shared/kinds/packages/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { isFar } from '../../system/doors/door.ts';
import { GapError } from '../../system/gap-error.ts';
import type { Driver } from '../driver.ts';
import { apt } from './apt.ts';
import { conda, condaPrefixes } from './conda.ts';
import type { Environment, Manager, PackageMeta } from './manager.ts';
import { npm, npmFolders, npmGlobal } from './npm.ts';
import { python } from './python.ts';
import { pythonSites } from './python-sites.ts';
import { revert, samePackage } from './revert.ts';

interface Scope {
  /** In the order in which they are put back. */
  environments: Environment[];
}

const MANAGERS: Record<Environment['manager'], Manager> = {
  pip: python,
  uv: python,
  npm,
  'npm-global': npmGlobal,
  conda,
  apt,
};

/** Installed packages, by environment and name. A backup holds versions and sources, and undo installs them again. */
export const packages: Driver<unknown, Scope, PackageMeta> = {
  kind: 'packages',
  same: (a, b) => samePackage(a.meta, b.meta),
  covers: (scope, key) => environmentOf(key, scope) !== undefined,
  overwrites: ({ environments }) =>
    environments.flatMap(({ manager, folder }) =>
      manager === 'npm' ? `${folder}/node_modules` : manager === 'pip' || manager === 'uv' ? folder : [],
    ),

  describe(key, scope) {
    const environment = environmentOf(key, scope);
    if (environment === undefined) return key;
    const { manager, folder } = environment;
    return `${key.slice(prefixOf(environment).length)} (${manager === 'apt' ? manager : `${manager}, ${folder}`})`;
  },

  async resolve(target, door) {
    return { environments: await environmentsOf(PackagesTarget.parse(target), door) };
  },

  async *read({ environments }, door) {
    for (const environment of environments) {
      // An interrupted install can leave two records of one package.
      const installed = await MANAGERS[environment.manager].list(environment, door);
      for (const [name, meta] of new Map(installed.map(({ name, meta }) => [name, meta]))) {
        yield { key: prefixOf(environment) + name, meta };
      }
    }
  },

  async *apply(changes, door, { scope, saved, ended }) {
    const batch: [key: string, meta: PackageMeta | undefined][] = [];
    for await (const { key, to } of changes) {
      if (environmentOf(key, scope)) batch.push([key, to?.meta]);
      else yield { key, status: 'failed', detail: 'it lies outside what the backup was made of' };
    }
    for (const environment of scope.environments) {
      const prefix = prefixOf(environment);
      const own = batch.filter(([key]) => key.startsWith(prefix));
      if (own.length === 0) continue;
      const wanted = new Map(own.map(([key, meta]) => [key.slice(prefix.length), meta]));
      const endings = await revert({
        manager: MANAGERS[environment.manager],
        environment,
        door,
        wanted,
        ended,
        saved: async (name) => (await saved(prefix + name))?.meta,
      });
      for (const name of wanted.keys()) yield { key: prefix + name, status: 'applied', ...endings.get(name) };
    }
  },
};

function environmentsOf(target: PackagesTarget, door: Door): Promise<Environment[]> | Environment[] {
  if (target.manager === 'apt') return [{ manager: 'apt', folder: '/' }];
  if (isFar(door)) {
    throw new GapError('unsupported', `the packages of ${target.manager} are recorded only on this machine`);
  }
  if (target.manager === 'conda') return condaPrefixes(target, door);
  return target.manager === 'npm' ? npmFolders(target, door) : pythonSites(target, door);
}

/** A double slash, which no real path has, ends the environment's part of a key. pip and uv share their packages. */
function prefixOf({ manager, folder }: Environment): string {
  return `${manager === 'uv' ? 'pip' : manager}:${folder === '/' ? '' : folder}//`;
}

function environmentOf(key: string, { environments }: Scope): Environment | undefined {
  return environments.find((environment) => key.startsWith(prefixOf(environment)));
}
