import { inBatches } from '../../../../shared/lists.ts';
import { commandLine } from '../../../../shared/shell/quote.ts';
import { baseName, child, parent } from '../../../system/disk/paths.ts';
import { batches } from '../../common/batches.ts';
import { type Entry, type Evidence, MOST_TEXT_BYTES, type Rebuildable } from '../rebuildable/evidence.ts';
import { judge, mayBeRebuildable, REBUILDABLE_NAMES, VIRTUAL_ENVIRONMENT_FILE } from '../rebuildable/index.ts';
import type { FilesScope } from '../scope/scope.ts';
import { VIRTUAL } from '../walk.ts';
import { type Listing, list } from './listing.ts';
import type { Shell } from './shell.ts';

/** Limit on fetch rounds, each one folder deeper. Beyond it, a folder is not proven rebuildable. */
const MOST_ROUNDS = 64;

/** `entries` needs GNU find. With another it prints nothing, so that nothing is left out. */
const QUERIES = String.raw`
entries() { find "$@" -maxdepth 1 -printf '%d %y %s %n %T@ %C@ ' \( -type d -readable -executable -printf r -o -true \) -printf '\0%p\0' 2>/dev/null; }
texts() { for p; do printf '%s\0' "$p"; tr -d '\000' <"$p" 2>/dev/null; printf '\0'; done; }
untracked() {
  for p; do
    top=$p; while [ -n "$top" ] && [ ! -e "$top/.git" ]; do top=$(dirname "$top"); [ "$top" != / ] || top=; done
    if [ -z "$top" ] || { files=$(git -c core.fsmonitor=false -C "$p" ls-files 2>/dev/null) && [ -z "$files" ]; }; then
      printf '%s\0' "$p"
    fi
  done
}`;

export interface JudgedListing extends Listing {
  rebuildable: Map<string, Rebuildable>;
}

/** Lists a scope beyond a door. In a folder proven rebuildable, lists only its own files. */
export async function listJudged(shell: Shell, scope: FilesScope): Promise<JudgedListing> {
  const rebuildable = await rebuildableBeyond(shell, scope);
  const own = [...rebuildable.values()].flatMap((one) => one.own).map((path) => ({ path, recursive: true }));
  // Pruning only saves time, and all the paths must fit on one command line.
  const large = [...rebuildable.keys()].filter((folder) => baseName(folder) !== '__pycache__');
  const [pruned] = batches(large, String);
  return { ...(await list(shell, [...scope.roots, ...own], pruned)), rebuildable };
}

/** Only names, times, lock files and installers' records are transferred through the door. */
async function rebuildableBeyond(shell: Shell, scope: FilesScope): Promise<Map<string, Rebuildable>> {
  const disk = new FetchedDisk(shell);
  const likely = await likelyFolders(shell, scope);
  if (likely.length > 0) await shell.fields(QUERIES);
  const folders = await shell.ask('untracked', likely);
  for (let round = 0; round < MOST_ROUNDS; round++) {
    const judged = folders.flatMap((folder): [string, Rebuildable][] => {
      const found = mayBeRebuildable(scope, folder, disk.names(folder) ?? []) && judge(disk, folder, scope.home);
      return found ? [[folder, found]] : [];
    });
    if (!(await disk.fetchMissing())) return new Map(judged);
  }
  return new Map();
}

async function likelyFolders(shell: Shell, { roots, home }: FilesScope): Promise<string[]> {
  const anyOf = (test: string, values: Iterable<string>): string[] => [
    ...['(', ...[...values].flatMap((value) => ['-o', test, value]).slice(1), ')'],
  ];
  const caches = ['.npm/_cacache', '.cache/*', 'Library/Caches/*'].map((path) => child(home, path));
  const tests = [
    ...[...anyOf('-path', VIRTUAL), '-prune', '-o', '-name', VIRTUAL_ENVIRONMENT_FILE, '-print0', '-o', '-type', 'd'],
    ...['(', ...anyOf('-name', REBUILDABLE_NAMES), '-o', ...anyOf('-path', caches), ')', '-print0', '-prune'],
  ];
  const deep = roots.flatMap(({ path, recursive, moved }) => (recursive && !moved ? path : []));
  const lines = Array.from(
    batches(deep, String),
    (batch) => `${commandLine(['find', ...batch, ...tests])} 2>/dev/null`,
  );
  const found = lines.length > 0 ? await shell.fields(lines.join('\n')) : [];
  const environments = found.filter((path) => baseName(path) === VIRTUAL_ENVIRONMENT_FILE).map(parent);
  // The bytecode in an environment is judged with it.
  const others = found.filter(
    (path) =>
      baseName(path) !== VIRTUAL_ENVIRONMENT_FILE && !environments.some((one) => path.startsWith(`${one}/lib/`)),
  );
  return [...new Set([...environments, ...others])];
}

/** Answers from what it has fetched, and notes what it lacks for the next round. */
class FetchedDisk implements Evidence {
  readonly #names = new Map<string, string[] | undefined>();
  readonly #entries = new Map<string, Entry>();
  readonly #texts = new Map<string, string | undefined>();
  #missing = { folders: [] as string[], files: [] as string[] };

  constructor(private readonly shell: Shell) {}

  names(folder: string): string[] | undefined {
    return this.#lookUp(this.#names, folder, this.#missing.folders);
  }

  entry(path: string): Entry | undefined {
    this.names(parent(path));
    return this.#entries.get(path);
  }

  text(file: string): string | undefined {
    const entry = this.entry(file);
    if (entry?.type !== 'file' || entry.size > MOST_TEXT_BYTES) return undefined;
    return this.#lookUp(this.#texts, file, this.#missing.files);
  }

  /** False if nothing was missing. */
  async fetchMissing(): Promise<boolean> {
    const { folders, files } = this.#missing;
    this.#missing = { folders: [], files: [] };
    for (const [numbers = '', path = ''] of inBatches(await this.shell.ask('entries', folders), 2)) {
      const [depth, letter, size, links, modified, changed, readable] = numbers.split(' ');
      if (depth === '0') this.#names.set(path, readable ? [] : undefined);
      else this.#names.get(parent(path))?.push(baseName(path));
      const type = letter === 'd' ? 'folder' : letter === 'f' ? 'file' : 'other';
      const times = { modified: Number(modified) * 1000, changed: Number(changed) * 1000 };
      this.#entries.set(path, { type, size: Number(size), links: Number(links), ...times });
    }
    for (const [path = '', text = ''] of inBatches(await this.shell.ask('texts', files), 2))
      this.#texts.set(path, text);
    return folders.length + files.length > 0;
  }

  #lookUp<Value>(known: Map<string, Value | undefined>, path: string, missing: string[]): Value | undefined {
    if (!known.has(path)) {
      known.set(path, undefined);
      missing.push(path);
    }
    return known.get(path);
  }
}
