import { collapse } from '../../../../shared/shell/paths.ts';
import { commandLine } from '../../../../shared/shell/quote.ts';
import { baseName, child, parent } from '../../../system/disk/paths.ts';
import { type Evidence, type Owner, ownPaths, type Rebuildable } from './evidence.ts';

/** Expected top-level names. With any other, the folder may be a project in which `python -m venv .` was run. */
const USUAL_NAME = /^(?:bin|lib|lib64|include|share|etc|man|log|tmp|pyvenv\.cfg|CACHEDIR\.TAG|\..*)$/;
const LOCKS = { 'uv.lock': 'uv sync', 'poetry.lock': 'poetry install', 'Pipfile.lock': 'pipenv sync' };

/** What an installer recorded of a file. */
interface Recorded {
  size: string;
  installed: number;
}

/**
 * A virtual environment's packages that came from an index, as far as their files match the installer's `RECORD`.
 * The environment's own few files are saved, so that after an undo it can install them.
 */
export function virtualEnvironment(disk: Evidence, folder: string): Rebuildable | undefined {
  if (!disk.names(folder)?.every((name) => USUAL_NAME.test(name))) return undefined;
  const below = (at: string): string[] => (disk.names(at) ?? []).map((name) => child(at, name));
  const packages = below(`${folder}/lib`)
    .flatMap((library) => below(`${library}/site-packages`))
    .filter((path) => path.endsWith('.dist-info') && !disk.entry(`${path}/direct_url.json`));
  const recorded = new Map(packages.flatMap((info) => recordOf(disk, info)));
  if (recorded.size === 0) return undefined;

  const own = ownPaths(disk, folder, (path, name): Owner => {
    const source = `${parent(parent(path))}/${name.split('.', 1)[0]}.py`;
    if (name.endsWith('.pyc') && baseName(parent(path)) === '__pycache__' && disk.entry(source)) return 'tool';
    const [entry, record] = [disk.entry(path), recorded.get(path)];
    if (entry?.type === 'folder') return 'mixed';
    const intact = entry && record && entry.modified <= record.installed && ['', `${entry.size}`].includes(record.size);
    return intact ? 'tool' : 'person';
  });
  return { how: `\`${commandFor(disk, folder, packages)}\` in ${parent(folder)} installs it again`, own };
}

/** A line is `path,hash,size`, and the record is written last. */
function recordOf(disk: Evidence, info: string): [path: string, Recorded][] {
  const installed = disk.entry(`${info}/RECORD`)?.modified ?? 0;
  return Array.from(
    disk.text(`${info}/RECORD`)?.matchAll(/^([^",\r\n]+),[^,\r\n]*,(\d*)/gm) ?? [],
    ([, name, size = '']) => [collapse(`${parent(info)}/${name}`), { size, installed }],
  );
}

/** Packages that were asked for, and that no lock file names, are given with their versions. */
function commandFor(disk: Evidence, folder: string, packages: string[]): string {
  const [lock, sync] = Object.entries(LOCKS).find(([name]) => disk.entry(child(parent(folder), name))) ?? [];
  const plain = (name: string): string => name.toLowerCase().replace(/[-_.]+/g, '-');
  const locked = new Set(((lock && disk.text(child(parent(folder), lock))) ?? '').split(/[^\w.-]+/).map(plain));
  const requested = packages.filter((info) => disk.entry(`${info}/REQUESTED`));
  const pins = (requested.length > 0 ? requested : packages)
    .map((info) => baseName(info).replace(/\.dist-info$/, ''))
    .filter((pin) => !locked.has(plain(pin.replace(/-[^-]*$/, ''))))
    .map((pin) => pin.replace(/-(?=[^-]*$)/, '=='))
    .sort();
  const python = [`${baseName(folder)}/bin/python`, '-m'];
  const byPip = [commandLine([...python, 'ensurepip']), commandLine([...python, 'pip', 'install', ...pins])];
  return [...(sync ? [sync] : []), ...(pins.length > 0 ? byPip : [])].join(' && ');
}
