import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { listFolder } from '../../system/own-files.ts';
import { textIn } from '../common/config-files.ts';
import { jsonIn } from './disk.ts';
import type { PackageFiles } from './edits.ts';
import { type Environment, type Installed, type Manager, type Package, type PackageMeta, succeed } from './manager.ts';

/** `direct_url.json`, which an installer leaves for a package that came from no index. */
interface DirectUrl {
  url: string;
  subdirectory: string;
  dir_info: { editable?: boolean };
  vcs_info: { vcs: string; commit_id: string };
}

const RECORD = /^([^-]+)-([^-]+)(?:-py[^-]*)?\.(?:dist|egg)-info$/;

/** pip and uv, which keep the same records. */
export const python: Manager = {
  list({ folder }) {
    return listFolder(folder).flatMap((entry): Installed[] => {
      const record = path.join(folder, entry);
      if (entry.endsWith('.egg-link')) {
        const source = pathToFileURL(path.resolve(folder, textIn(record)?.split('\n')[0] ?? '')).href;
        return [
          { name: normal(path.parse(entry).name), meta: { version: '', source, editable: true }, needs: () => [] },
        ];
      }
      // pip sets a package aside under a name that starts with a tilde, and may leave that behind.
      const [, name, version] = entry.startsWith('~') ? [] : (RECORD.exec(entry) ?? []);
      if (name === undefined || version === undefined) return [];
      const meta = { version, ...sourceOf(record) };
      return [{ name: normal(name), meta, needs: () => requirements(record), files: () => filesOf(record) }];
    });
  },

  async install(environment, packages, door) {
    const argv = [...installing(environment), ...packages.flatMap(requirement)];
    await succeed(door, argv, { cwd: startFolder(environment) });
  },

  async remove(environment, names, door) {
    const options = (environment.options ?? []).filter((option) => option === '--break-system-packages');
    const yes = environment.manager === 'pip' ? ['--yes'] : [];
    await succeed(door, [...command(environment, 'uninstall'), ...yes, ...options, '--', ...names], { cwd: '/' });
  },

  byHand: (environment, wanted) => [...installing(environment), ...requirement(wanted)],
};

/** Omits bytecode, which Python regenerates. */
function filesOf(record: string): PackageFiles {
  const names = textIn(path.join(record, 'RECORD'))?.match(/^[^",\r\n]+(?<!\.pyc)(?=,)/gm) ?? [];
  return { folder: record, files: names.map((name) => path.resolve(record, '..', name)) };
}

function command({ manager, program = 'python3' }: Environment, verb: string): string[] {
  return manager === 'uv' ? ['uv', 'pip', verb, '--python', program] : [program, '-m', 'pip', verb];
}

function installing(environment: Environment): string[] {
  const quiet = environment.manager === 'pip' ? ['--disable-pip-version-check'] : [];
  return [
    ...command(environment, 'install'),
    '--no-deps',
    '--force-reinstall',
    ...quiet,
    ...(environment.options ?? []),
  ];
}

/** uv reads its indexes from the project that holds the environment. pip would import that project's `pip.py`. */
function startFolder({ manager, program = '/' }: Environment): string {
  return manager === 'uv' ? path.resolve(program, '../../..') : '/';
}

function requirement({ name, meta: { version, source, editable } }: Package): string[] {
  if (source === undefined) return [`${name}==${version}`];
  return editable ? ['--editable', source] : [`${name} @ ${source}`];
}

function sourceOf(record: string): Omit<PackageMeta, 'version'> {
  const { url, subdirectory, dir_info, vcs_info } = jsonIn<DirectUrl>(path.join(record, 'direct_url.json')) ?? {};
  // Ignore the source of a package that conda installed: it names a folder on the build machine.
  if (typeof url !== 'string' || textIn(path.join(record, 'INSTALLER'))?.trim() === 'conda') return {};
  const pinned = vcs_info ? `${vcs_info.vcs}+${url}@${vcs_info.commit_id}` : url;
  return {
    source: subdirectory ? `${pinned}#subdirectory=${subdirectory}` : pinned,
    editable: dir_info?.editable || undefined,
  };
}

function requirements(record: string): string[] {
  const [head = ''] = (textIn(path.join(record, 'METADATA')) ?? '').split(/\r?\n\r?\n/, 1);
  const lines = [...head.matchAll(/^Requires-Dist: *([\w.-]+)(.*)/gm)].filter(([line]) => !/\bextra *==/.test(line));
  return lines.map(([, name]) => normal(name as string));
}

function normal(name: string): string {
  return name.toLowerCase().replace(/[-_.]+/g, '-');
}
