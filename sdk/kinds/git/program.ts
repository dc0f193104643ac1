import { nameFromBytes, nameToBytes } from '../../../shared/format/names.ts';
import { type GitPlace, placeOptions } from '../../../shared/kinds/git/target.ts';
import type { Door, Finished, RunOptions } from '../../system/doors/door.ts';
import { system } from '../../system/os/index.ts';

/** Disables the programs that the repository names, and automatic housekeeping. */
const SETTINGS = ['core.fsmonitor=false', 'core.hooksPath=/dev/null', 'gc.auto=0', 'maintenance.auto=false'];
const ENV = {
  GIT_OPTIONAL_LOCKS: '0',
  GIT_NO_LAZY_FETCH: '1',
  GIT_NO_REPLACE_OBJECTS: '1',
  GIT_TERMINAL_PROMPT: '0',
  GCM_INTERACTIVE: 'never',
  LC_ALL: 'C',
};
/** Variables that could redirect git away from a pinned repository. */
const MISLEADING = /^GIT_(?:DIR|COMMON_DIR|WORK_TREE|INDEX_FILE|NAMESPACE|CONFIG|OBJECT_DIRECTORY|\w+_PATHSPECS)$/;

/** Where a repository is. `gitDir` holds HEAD and the index, and `commonDir` what all its worktrees share. */
export interface Location {
  gitDir: string;
  commonDir: string;
  workTree?: string;
}

type Options = Pick<RunOptions, 'env' | 'input'>;

/** The git program, aimed at one repository beyond a door. */
export class Git {
  readonly #start: string[];

  constructor(
    readonly door: Door,
    options: readonly string[],
    private readonly env: Record<string, string> = {},
    unset: readonly string[] = Object.keys(door.env).filter((name) => MISLEADING.test(name)),
  ) {
    const clearing = unset.length > 0 ? ['env', ...unset.flatMap((name) => ['-u', name])] : [];
    this.#start = [...clearing, 'git', ...SETTINGS.flatMap((setting) => ['-c', setting]), ...options];
  }

  static at(door: Door, { gitDir, workTree }: Location): Git {
    return new Git(door, placeOptions({ cwd: workTree ?? gitDir, gitDir, workTree }));
  }

  try(args: readonly string[], { env, input }: Options = {}): Promise<Finished> {
    return this.door.run([...this.#start, ...args], { env: { ...ENV, ...this.env, ...env }, input });
  }

  async text(args: readonly string[], options?: Options): Promise<string> {
    const finished = await this.try(args, options);
    if (finished.status !== 0) throw failure(args[0], finished);
    return nameFromBytes(finished.stdout);
  }

  async lines(args: readonly string[], options?: Options): Promise<string[]> {
    return (await this.text(args, options)).split('\n').filter(Boolean);
  }

  /** Runs a query that prints one line. `undefined` if it fails or prints nothing. */
  async answer(args: readonly string[]): Promise<string | undefined> {
    const { status, stdout } = await this.try(args);
    return (status === 0 && nameFromBytes(stdout).replace(/\n$/, '')) || undefined;
  }

  stream(args: readonly string[], { input }: Options = {}): AsyncIterable<Buffer> {
    return this.door.stream([...this.#start, ...args], { env: { ...ENV, ...this.env }, input });
  }

  /** The ids of those revisions that name an object which is there. */
  async existing(revisions: readonly string[]): Promise<string[]> {
    if (revisions.length === 0) return [];
    const found = await this.lines(['cat-file', '--batch-check=%(objectname)'], { input: asLines(revisions) });
    return found.filter((line) => /^[0-9a-f]+$/.test(line));
  }
}

/** Finds the repository as the call will. There may be none. */
export async function locate(door: Door, place: GitPlace): Promise<Location | undefined> {
  const query = ['rev-parse', '--absolute-git-dir', '--path-format=absolute', '--git-common-dir', '--show-toplevel'];
  const finished = await new Git(door, placeOptions(place), {}, []).try(query);
  // Without a work tree only the last question fails.
  const [gitDir, commonDir, workTree] = nameFromBytes(finished.stdout)
    .split('\n')
    .filter(Boolean)
    .map(system.fromNative);
  if (gitDir && commonDir?.startsWith('/')) return { gitDir, commonDir, workTree };
  if (gitDir) throw new Error('git 2.31 or newer is needed');
  if (isGone(finished)) return undefined;
  throw failure('rev-parse', finished);
}

/** The repository, unless it has been removed. */
export async function open(door: Door, location: Location): Promise<Git | undefined> {
  for (const git of [Git.at(door, location), Git.at(door, { ...location, workTree: undefined })]) {
    const finished = await git.try(['rev-parse', '--git-dir']);
    if (finished.status === 0) return git;
    if (!isGone(finished)) throw failure('rev-parse', finished);
  }
  return undefined;
}

export function asLines(lines: readonly string[], end = '\n'): Uint8Array {
  return nameToBytes(lines.map((line) => line + end).join(''));
}

function isGone({ stderr }: Finished): boolean {
  return /not a git repository|cannot change to .*: (?:No such file|Not a directory)/.test(stderr);
}

function failure(command: string | undefined, { status, stderr }: Finished): Error {
  const cause = /^(?:fatal|error): (.+)/m.exec(stderr)?.[1] ?? (stderr.trim().split('\n').at(-1) || `exit ${status}`);
  return new Error(`git ${command}: ${withoutPassword(cause)}`);
}

/** Strips both user and password from HTTP addresses, since a token may be given as the user name. */
export function withoutPassword(text: string): string {
  return text.replace(/\b(https?:\/\/)[^/\s]*@/g, '$1');
}
