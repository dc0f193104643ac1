import path from 'node:path';
import type { FileEffect } from '../../../shared/protocol/planning/effect.ts';
import { child, isWithin, parent, physical } from '../../system/disk/paths.ts';
import { userHome } from '../../system/home.ts';
import type { Context } from '../context.ts';

const TEMPORARY = ['/tmp', '/var/tmp', '/private/var/folders'];
const SYSTEM = ['/dev', '/proc', '/sys', '/run/lock', '/run/user', '/var/cache', '/var/lib/dpkg/tmp.ci'];
/** In the home folder: what tools download, and download again if it is gone. */
const CACHES = [
  ...[
    '.cache',
    'Library/Caches',
    '.npm',
    '.local/share/pnpm/store',
    'Library/pnpm/store',
    '.bun/install',
    '.yarn/berry',
  ],
  ...['go/pkg', '.cargo/registry', '.cargo/git', '.cargo/.global-cache', '.cargo/.package-cache', '.m2/repository'],
  ...['.gradle/daemon', '.nuget/packages', '.config/configstore'],
  ...['Temp', 'npm-cache', 'pip/cache', 'pnpm/store', 'go-build'].map((name) => `AppData/Local/${name}`),
];
const CACHE_VARIABLES = ['TMPDIR', 'XDG_CACHE_HOME', 'XDG_RUNTIME_DIR', 'GOCACHE', 'GOMODCACHE', 'npm_config_cache'];
/** Below one of the home folder's dot folders: what a program keeps for itself, and rewrites whenever it runs. */
const HOUSEKEEPING = /^(?:\.[^/]+|Library)\/(?:[^/]+\/){0,3}?(?:caches?|logs?|telemetry|te?mp)(?=\/)/i;
/** In unregret's own folder: what no backup could bring back. */
const IRREPLACEABLE = ['spool', 'accounts', 'service', 'config.json'];

/** The places in which a change costs no backup. The longest prefix of a path decides. */
export class Ignored {
  readonly prefixes = new Map<string, boolean>();
  readonly #home: string;
  readonly #ownFolder: string;
  readonly #projects: string[];

  /** `named` are the paths that were saved before the call. They are watched wherever they lie. */
  constructor({ env, workspace, account }: Pick<Context, 'env' | 'workspace' | 'account'>, named: string[] = []) {
    this.#home = physical(userHome(env));
    this.#ownFolder = physical(account.ownFolder);
    this.#projects = [workspace.root, ...workspace.protect].map((folder) => physical(folder));
    const inUse = [this.#home, ...this.#projects];
    const temporary = TEMPORARY.map((folder) => physical(folder));
    // A folder in /tmp that holds the home folder or the project is in use as a lasting place.
    const around = temporary.flatMap((top) =>
      inUse.flatMap((folder) =>
        isWithin(parent(folder), top) ? child(top, path.relative(top, folder).split('/')[0] ?? '') : [],
      ),
    );
    const moved = CACHE_VARIABLES.flatMap((name) => (env[name]?.startsWith('/') ? physical(env[name]) : []));
    for (const folder of around) this.prefixes.set(folder, false);
    for (const folder of [...temporary, ...SYSTEM, ...CACHES.map((name) => child(this.#home, name)), ...moved])
      this.prefixes.set(folder, true);
    for (const folder of [...inUse, this.#ownFolder]) this.prefixes.set(folder, false);
    for (const name of ['cache', 'watch']) this.prefixes.set(child(this.#ownFolder, name), true);
    for (const path of named) {
      if (this.prefixes.has(path) || this.isOwn(path) || SYSTEM.some((folder) => isWithin(path, folder))) continue;
      if (this.housekeepingAround(child(path, '*'))) this.#projects.push(path);
      if (this.has(path)) this.prefixes.set(path, false);
    }
  }

  /** The watched folders that lie below an ignored one. */
  watchedBelow(folder: string): string[] {
    return [...this.prefixes].flatMap(([path, ignored]) => (!ignored && isWithin(path, folder) ? path : []));
  }

  has(file: string): boolean {
    for (let above = file; above !== '/'; above = parent(above)) {
      const ignored = this.prefixes.get(above);
      if (ignored !== undefined) return ignored;
    }
    return false;
  }

  /** The folder of a program's housekeeping that holds this path, if there is one. */
  housekeepingAround(file: string): string | undefined {
    if (!isWithin(file, this.#home) || this.#projects.some((root) => root !== this.#home && isWithin(file, root)))
      return undefined;
    const [folder] = HOUSEKEEPING.exec(path.relative(this.#home, file)) ?? [];
    return folder && child(this.#home, folder);
  }

  isOwn(file: string): boolean {
    return isWithin(file, this.#ownFolder);
  }

  /** Whether an effect would destroy backups or their keys. */
  endangersBackups({ does, path: file, recursive }: FileEffect): boolean {
    if (does === 'create' || does === 'attributes') return false;
    if (recursive && isWithin(this.#ownFolder, file)) return true;
    return IRREPLACEABLE.some((name) => isWithin(file, child(this.#ownFolder, name)));
  }
}
