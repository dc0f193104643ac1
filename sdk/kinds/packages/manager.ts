import type { Door, RunOptions } from '../../system/doors/door.ts';
import type { PackageFiles } from './edits.ts';

/** One place that holds packages, with what it takes to change them. It is stored in the backup. */
export type Environment = {
  manager: 'pip' | 'uv' | 'npm' | 'npm-global' | 'conda' | 'apt';
  /** `site-packages`, a project, a prefix, or `/`. */
  folder: string;
  /** The Python of pip and uv, or the conda that the call ran. */
  program?: string;
  /** For reinstalling. */
  options?: string[];
};

export type PackageMeta = {
  version: string;
  /** The file, repository or folder that it was installed from, if that was not an index. */
  source?: string;
  /** `source` is a folder whose code is used in place, so the version says nothing. */
  editable?: boolean;
  /** The URL from which an index served the package. Another source of the same version is equivalent. */
  origin?: string;
  /** The published name, if npm installed the package under an alias. */
  published?: string;
  /** apt installed the package only as a dependency. */
  automatic?: boolean;
};

export interface Package {
  name: string;
  meta: PackageMeta;
}

export interface Installed extends Package {
  /** The names of the package's required dependencies. */
  needs(): string[];
  /** The files that replacing or removing the package would delete, where people may edit them by hand. */
  files?(): PackageFiles;
}

/** One package manager. `install` and `remove` touch no other package, and throw what the tool said. */
export interface Manager {
  /** Reads the manager's own records. Runs no package code, and uses no network. */
  list(environment: Environment, door: Door): Promise<Installed[]> | Installed[];
  install(environment: Environment, packages: Package[], door: Door): Promise<void>;
  remove(environment: Environment, names: string[], door: Door): Promise<void>;
  /** What a person would type to install it. */
  byHand(environment: Environment, wanted: Package): string[];
}

const LINES_SHOWN = 3;

/** Runs a manager's command, and returns what it printed. */
export async function succeed(door: Door, argv: readonly string[], options?: RunOptions): Promise<string> {
  const { status, stdout, stderr } = await door.run(argv, options);
  if (status === 0) return stdout.toString();
  const lines = (stderr.trim() || stdout.toString()).split('\n').filter((line) => line.trim() !== '');
  const errors = lines.filter((line) => /^(E:|(npm )?error|critical)/i.test(line));
  const said = errors.length > 0 ? errors.slice(0, LINES_SHOWN) : lines.slice(-LINES_SHOWN);
  throw new Error(said.map((line) => line.trim()).join(' ') || `${argv[0]} exited with ${status}`);
}
