import fs from 'node:fs';
import path from 'node:path';
import type { CondaTarget } from '../../../shared/kinds/packages/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { listFolder } from '../../system/own-files.ts';
import { textIn } from '../common/config-files.ts';
import { text } from '../common/json.ts';
import { findProgram, jsonIn, realPath } from './disk.ts';
import { type Environment, type Installed, type Manager, type Package, succeed } from './manager.ts';
import { sitesIn } from './python-sites.ts';

/** A file in `conda-meta`. */
interface CondaRecord {
  name: string;
  version: string;
  build: string;
  url: string;
  depends: string[];
}

const exists = (prefix: string): boolean => fs.existsSync(path.join(prefix, 'conda-meta'));

/** A name may stand for several environments, and all are recorded: undo touches only what changed. */
export function condaPrefixes(target: CondaTarget, door: Door): Environment[] {
  const { env } = door;
  const hinted = target.program === 'conda' ? env.CONDA_EXE : env.MAMBA_EXE;
  // In an activated shell the name is a function, and the program need not be on the PATH.
  const program = findProgram(target.program, door) ?? hinted ?? target.program;
  const home = env.HOME ?? '/';
  const roots = [
    target.root ?? env.MAMBA_ROOT_PREFIX,
    path.isAbsolute(program) ? path.resolve(realPath(program), '../..') : undefined,
    ...['micromamba', '.local/share/mamba', '.conda'].map((folder) => path.join(home, folder)),
  ].filter((root) => root !== undefined);

  const named = (name: string): string[] => [
    ...[env.CONDA_ENVS_PATH, env.CONDA_ENVS_DIRS]
      .flatMap((list) => list?.split(':') ?? [])
      .map((envs) => path.join(envs, name)),
    ...roots.map((root) => path.join(root, 'envs', name)),
    ...(textIn(path.join(home, '.conda/environments.txt'))?.split('\n') ?? []).filter((one) =>
      one.endsWith(`/${name}`),
    ),
  ];
  const { prefix = target.name === undefined ? env.CONDA_PREFIX : undefined, name = 'base' } = target;
  const candidates = prefix ? [prefix] : name === 'base' ? roots : named(name);
  return [...new Set(candidates.filter(exists).map(realPath))].flatMap((folder) => [
    { manager: 'conda', folder, program },
    ...(target.whole ? sitesIn(folder, { manager: 'pip', program: path.join(folder, 'bin/python') }) : []),
  ]);
}

/** conda, mamba and micromamba, which keep the same records. A version here is `VERSION=BUILD`. */
export const conda: Manager = {
  list({ folder }) {
    const records = path.join(folder, 'conda-meta');
    return listFolder(records).flatMap((file): Installed[] => {
      const record = file.endsWith('.json') ? jsonIn<CondaRecord>(path.join(records, file)) : undefined;
      const { name, version, build, url, depends } = record ?? {};
      if (name === undefined) return [];
      const meta = { version: `${version}=${build}`, origin: text(url).split('/').slice(0, -2).join('/') || undefined };
      return [{ name, meta, needs: () => [depends ?? []].flat().map((spec) => text(spec).replace(/[^\w.-].*/, '')) }];
    });
  },
  async install(environment, packages, door) {
    await succeed(door, installing(environment, packages));
  },
  async remove({ program = 'conda', folder }, names, door) {
    await succeed(door, [program, 'remove', '--yes', '--prefix', folder, '--force', ...names]);
  },
  byHand: (environment, wanted) => installing(environment, [wanted]),
};

function installing({ program = 'conda', folder }: Environment, packages: Package[]): string[] {
  const channels = [...new Set(packages.flatMap(({ meta }) => (meta.origin ? [`--channel=${meta.origin}`] : [])))];
  return [
    ...[program, exists(folder) ? 'install' : 'create', '--yes', '--prefix', folder, '--no-deps'],
    ...(channels.length > 0 ? ['--override-channels', '--no-channel-priority', ...channels] : []),
    ...packages.map(({ name, meta }) => `${name}=${meta.version}`),
  ];
}
