import { matchesRef } from '../../../shared/kinds/git/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { openDoor } from '../../system/doors/open.ts';
import { addressesOf } from './address.ts';
import { listConfig } from './config.ts';
import { asLines, Git, type Location, open, withoutPassword } from './program.ts';

/** Git settings for transport and authentication. */
const TRANSPORT = /^(?:http|credential|ssh|protocol|safe)\.|^core\.(?:sshcommand|askpass|gitproxy)$/;

/** A remote, as the user's repository knows it. Its addresses hold no password: that is looked up at each use. */
export interface Remote extends Location {
  name: string;
  addresses: string[];
}

/** A connection to a remote, with the settings and credentials of the user's repository, which it never writes to. */
export class Connection {
  private constructor(
    private readonly door: Door,
    private readonly remote: Remote,
    readonly local: Git | undefined,
    private readonly known: string[],
  ) {}

  static async to(remote: Remote, door: Door): Promise<Connection> {
    const local = await open(door, remote);
    return new Connection(door, remote, local, local ? await addressesOf(local, remote.name, remote) : []);
  }

  withPassword(address: string): string {
    return this.known.find((known) => withoutPassword(known) === address) ?? address;
  }

  /** The remote's refs that match, with their ids. */
  async list(address: string, patterns: string[]): Promise<Map<string, string>> {
    const kinds = [...new Set(patterns.map((pattern) => /^refs\/(heads|tags)\//.exec(pattern)?.[1]))];
    const only = kinds.includes(undefined) ? [] : kinds.map((kind) => `--${kind}`);
    const git = this.local ?? new Git(this.door, ['-C', '/']);
    const lines = await git.lines(['ls-remote', '--refs', ...only, '--', this.withPassword(address)]);
    const pairs = lines.map((line) => line.split('\t').reverse() as [string, string]);
    return new Map(pairs.filter(([name]) => matchesRef(patterns, name)));
  }

  /** An empty repository that borrows the user's objects, so that only what they lack is fetched. */
  async mirror(): Promise<Mirror> {
    const { door, local, remote } = this;
    const settings = local ? await listConfig(local, []) : [];
    const shape = await local?.lines(['rev-parse', '--show-object-format', '--is-shallow-repository']);
    // Don't borrow from a shallow or partial clone, whose missing history the mirror would inherit.
    const whole = shape?.[1] === 'false' && !settings.some(([name]) => /\.(?:promisor|partialclone)$/.test(name));
    const made = await door.run(['sh', '-c', 'mktemp -d "${TMPDIR:-/tmp}/unregret-git.XXXXXX"']);
    if (made.status !== 0) throw new Error(`no temporary folder could be made: ${made.stderr.trim()}`);
    const folder = made.stdout.toString().trim();
    const env: Record<string, string> = local ? settingsAsEnv(settings.filter(([name]) => TRANSPORT.test(name))) : {};
    if (whole) env.GIT_ALTERNATE_OBJECT_DIRECTORIES = JSON.stringify(`${remote.commonDir}/objects`);
    const mirror = new Mirror(new Git(door, ['-C', folder, '--git-dir=.'], env), folder);
    try {
      await mirror.git.text(['init', '-q', '--bare', '--template=', `--object-format=${shape?.[0] ?? 'sha1'}`]);
      return mirror;
    } catch (error) {
      await mirror.remove();
      throw error;
    }
  }
}

/** A temporary repository. */
export class Mirror {
  #fetches = 0;

  constructor(
    readonly git: Git,
    private readonly folder: string,
  ) {}

  /** Takes full names, and patterns that end in `*`. */
  async fetch(address: string, names: string[]): Promise<void> {
    if (names.length === 0) return;
    const into = `refs/fetched/${this.#fetches++}`;
    const input = asLines(names.map((name) => `+${name}:${into}/${name}`));
    await this.git.text(['fetch', '-q', '--no-tags', '--no-recurse-submodules', '--stdin', '--', address], { input });
  }

  /** Uses a new door, because the original may have been aborted at its deadline. */
  async remove(): Promise<void> {
    const { hops, env, cwd } = this.git.door;
    await openDoor({ hops, env, cwd }).run(['rm', '-rf', '--', this.folder]);
  }
}

/** Git settings as variables that replace every configuration file, so no address is rewritten or header doubled. */
function settingsAsEnv(settings: [string, string][]): Record<string, string> {
  const pairs = settings.flatMap(([name, value], at) => [
    [`GIT_CONFIG_KEY_${at}`, name],
    [`GIT_CONFIG_VALUE_${at}`, value],
  ]);
  const noFiles = { GIT_CONFIG_GLOBAL: '/dev/null', GIT_CONFIG_NOSYSTEM: '1' };
  return { ...Object.fromEntries(pairs), GIT_CONFIG_COUNT: String(settings.length), ...noFiles };
}
