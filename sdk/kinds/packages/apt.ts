import { APT_INSTALL } from '../../../shared/kinds/packages/commands.ts';
import type { Door } from '../../system/doors/door.ts';
import { openDoor } from '../../system/doors/open.ts';
import { type Installed, type Manager, type Package, succeed } from './manager.ts';

const FIELDS = ['db:Status-Status', 'binary:Package', 'Version', 'Pre-Depends', 'Depends'];
const FORMAT = `${FIELDS.map((field) => `\${${field}}`).join('\\t')}\\n`;
/** A package of which only configuration files are left is not installed. */
const GONE = ['not-installed', 'config-files'];
const STATES = 'if [ -f /var/lib/apt/extended_states ]; then cat /var/lib/apt/extended_states; fi';

const spec = ({ name, meta }: Package): string => `${name}=${meta.version}`;
const bare = (name: string): string => name.replace(/:.*/, '');

export const apt: Manager = {
  async list(_environment, door) {
    const output = await succeed(withoutSudo(door), ['sh', '-c', `dpkg-query -W -f "$0" && ${STATES}`, FORMAT]);
    return aptIn(output);
  },

  async install(_environment, packages, door) {
    await succeed(door, [...APT_INSTALL, '--', ...packages.map(spec)]);
    const automatic = packages.filter(({ meta }) => meta.automatic).map(({ name }) => name);
    if (automatic.length > 0) await succeed(door, ['apt-mark', 'auto', '--', ...automatic]);
  },

  /** Never purge, which would delete data written since. Unlike apt, dpkg fails rather than remove more packages. */
  async remove(_environment, names, door) {
    await succeed(door, ['env', 'DEBIAN_FRONTEND=noninteractive', 'dpkg', '--remove', '--', ...names]);
  },

  byHand: (_environment, wanted) => ['apt-get', 'install', '--allow-downgrades', spec(wanted)],
};

/** The packages in dpkg's list, which apt's marks follow. */
export function aptIn(output: string): Installed[] {
  const marks = output.matchAll(/^Package: (.*)\n(?:Architecture: .*\n)?Auto-Installed: 1$/gm);
  const automatic = new Set(Array.from(marks, ([, name]) => name));
  const rows = output.split('\n').map((line) => line.split('\t'));
  const installed = rows.filter((row) => row.length === FIELDS.length && !GONE.includes(row[0] as string));
  const fullNames = new Map(installed.map(([, name = '']) => [bare(name), name]));
  return installed.map(([, name = '', version = '', ...depends]): Installed => {
    const wanted = (): string[] => depends.join().match(/(?<=^|[,|] ?)[a-z\d][a-z\d+.-]+/g) ?? [];
    const meta = { version, automatic: automatic.has(bare(name)) || undefined };
    return { name, meta, needs: () => wanted().flatMap((each) => fullNames.get(each) ?? []) };
  });
}

/** Drops `sudo`, since dpkg's records are world-readable. */
function withoutSudo({ hops, env, cwd, signal }: Door): Door {
  return openDoor({ hops: hops.slice(0, hops.findLastIndex(({ via }) => via !== 'sudo') + 1), env, cwd, signal });
}
