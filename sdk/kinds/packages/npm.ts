import fs from 'node:fs';
import path from 'node:path';
import type { NpmTarget } from '../../../shared/kinds/packages/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { listFolder } from '../../system/own-files.ts';
import { findProgram, jsonIn, mayAsk, realPath } from './disk.ts';
import { filesInPackage } from './edits.ts';
import { type Environment, type Installed, type Manager, type Package, succeed } from './manager.ts';
import { PLACE, REMOVE } from './node-modules.ts';

interface Manifest {
  name: string;
  version: string;
  dependencies: Record<string, string>;
  peerDependencies: Record<string, string>;
  workspaces: unknown;
}

interface Lock {
  packages: Record<string, { version?: string; resolved?: string }>;
}

const NESTED = '/node_modules/';
const QUIET = ['--no-update-notifier', '--no-audit', '--no-fund', '--loglevel=error'];

export async function npmFolders({ global, folder, options }: NpmTarget, door: Door): Promise<Environment[]> {
  if (global)
    return [{ manager: 'npm-global', folder: realPath(folder ?? (await globalPrefix(door))), options: options.flat() }];
  const folders = [realPath(folder ?? door.cwd)];
  // A member of a workspace has most of its packages in the project above it.
  for (let above = folders[0] as string; above !== '/' && folders.length < 2; ) {
    above = path.dirname(above);
    if (jsonIn<Manifest>(path.join(above, 'package.json'))?.workspaces) folders.push(above);
  }
  return folders.map((each) => ({ manager: 'npm', folder: each, options: options.flat() }));
}

/**
 * A project's packages, each by its path below `node_modules`. `npm install` would bring the whole tree into line with
 * the manifest and so undo later work; npm only fetches each package here, and then builds it.
 */
export const npm: Manager = {
  list({ folder }) {
    const locks = ['node_modules/.package-lock.json', 'npm-shrinkwrap.json', 'package-lock.json'].map(
      (name) => jsonIn<Lock>(path.join(folder, name))?.packages,
    );
    return installedIn(path.join(folder, 'node_modules'), '', true).map((one) => {
      const entries = locks.map((packages) => packages?.[`node_modules/${one.name}`]);
      const origin = entries.find((entry) => entry?.resolved && entry.version === one.meta.version)?.resolved;
      return origin && !one.meta.editable ? { ...one, meta: { ...one.meta, origin } } : one;
    });
  },

  async install({ folder, options = [] }, packages, door) {
    const stage = 'node_modules/.unregret-stage';
    const inProject = (...argv: string[]): Promise<string> => succeed(door, argv, { cwd: folder });
    const fetched = packages.filter(({ meta }) => !meta.editable);
    await inProject('sh', '-ec', 'rm -rf "$0"; mkdir -p "$0"', stage);
    try {
      const destination = `--pack-destination=${path.join(folder, stage)}`;
      if (fetched.length > 0)
        await inProject('npm', 'pack', ...QUIET, ...options, destination, '--', ...fetched.map(spec));
      const pairs = packages.flatMap((one) => [
        folderOf(one.name),
        one.meta.editable ? `link:${one.meta.source}` : tarball(one),
      ]);
      await inProject('sh', '-ec', PLACE, 'sh', stage, ...pairs);
    } finally {
      await inProject('rm', '-rf', stage);
    }
    const names = packages.map(({ name }) => name);
    await inProject('npm', 'rebuild', ...QUIET, ...options, '--', ...new Set(names.map(lastName))).catch(
      async (error) => {
        // As npm does, remove a package whose install script fails. Otherwise it would read back as restored.
        if (names.length === 1) await inProject('sh', '-ec', REMOVE, 'sh', ...names.map(folderOf));
        throw error;
      },
    );
  },

  async remove({ folder }, names, door) {
    await succeed(door, ['sh', '-ec', REMOVE, 'sh', ...names.map(folderOf)], { cwd: folder });
  },

  byHand: ({ folder }, wanted) => ['npm', 'install', '--no-save', '--prefix', folder, spec(wanted)],
};

/** Each global package has its dependencies to itself, and npm does not record where it came from. */
export const npmGlobal: Manager = {
  list: ({ folder }) => installedIn(path.join(folder, 'lib/node_modules'), '', false),
  async install(environment, packages, door) {
    await succeed(door, [...installingGlobally(environment, packages), ...QUIET], { cwd: '/' });
  },
  async remove({ folder }, names, door) {
    await succeed(door, ['npm', 'uninstall', '--global', '--prefix', folder, ...QUIET, '--', ...names], { cwd: '/' });
  },
  byHand: (environment, wanted) => installingGlobally(environment, [wanted]),
};

function installingGlobally({ folder, options = [] }: Environment, packages: Package[]): string[] {
  const specs = packages.map((one) => {
    const { source, published } = one.meta;
    if (source !== undefined) return path.resolve(folder, 'lib/node_modules', one.name, '..', source);
    return published ? `${one.name}@npm:${spec(one)}` : spec(one);
  });
  return ['npm', 'install', '--global', '--prefix', folder, ...options, ...specs];
}

async function globalPrefix(door: Door): Promise<string> {
  const program = findProgram('npm', door);
  if (program === undefined || !mayAsk(program, door)) throw new Error('the npm on the PATH is not the system’s');
  return (await succeed(door, [program, 'prefix', '--global', '--logs-max=0', ...QUIET], { cwd: '/' })).trim();
}

function installedIn(modules: string, above: string, nested: boolean): Installed[] {
  const visible = (folder: string): string[] => listFolder(folder).filter((name) => !name.startsWith('.'));
  const names = visible(modules).flatMap((name) =>
    name.startsWith('@') ? visible(path.join(modules, name)).map((inner) => `${name}/${inner}`) : [name],
  );
  return names.flatMap((own): Installed[] => {
    const [folder, name] = [path.join(modules, own), above + own];
    if (fs.lstatSync(folder, { throwIfNoEntry: false })?.isSymbolicLink()) {
      return [{ name, meta: { version: '', source: fs.readlinkSync(folder), editable: true }, needs: () => [] }];
    }
    const manifest = jsonIn<Manifest>(path.join(folder, 'package.json'));
    if (typeof manifest?.version !== 'string') return [];
    const meta = { version: manifest.version, published: manifest.name === own ? undefined : manifest.name };
    const wanted = nested ? Object.keys({ ...manifest.dependencies, ...manifest.peerDependencies }) : [];
    // Node looks for a dependency in the package itself, and then in each one above it.
    const needs = (): string[] => {
      const owners = name.split(NESTED);
      const starts = [...owners.map((_, at) => owners.slice(0, owners.length - at).join(NESTED) + NESTED), ''];
      const root = folder.slice(0, -name.length);
      return wanted.flatMap((each) => starts.map((start) => start + each).find((at) => fs.existsSync(root + at)) ?? []);
    };
    const inner = nested ? installedIn(path.join(folder, 'node_modules'), name + NESTED, true) : [];
    return [{ name, meta, needs, files: () => ({ folder, files: filesInPackage(folder) }) }, ...inner];
  });
}

/** Rejects a name that could escape `node_modules`, whoever wrote the record. */
function folderOf(name: string): string {
  if (name.split('/').some((part) => part === '' || part.startsWith('.'))) throw new Error(`${name} is no package`);
  return `node_modules/${name}`;
}

function lastName(name: string): string {
  return name.split(NESTED).at(-1) as string;
}

function spec({ name, meta }: Package): string {
  return meta.origin ?? meta.source ?? `${meta.published ?? lastName(name)}@${meta.version}`;
}

/** The name that `npm pack` gives it. */
function tarball({ name, meta }: Package): string {
  return `${(meta.published ?? lastName(name)).replace(/^@/, '').replace('/', '-')}-${meta.version}.tgz`;
}
