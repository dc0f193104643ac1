import { commandLine, quote } from '../../shell/quote.ts';
import type { KindCommands } from '../kind.ts';
import type { CondaTarget, NpmTarget, PackagesTarget, PythonTarget } from './target.ts';

/** What apt needs to put an old version back unattended, with the configuration that is there, and remove nothing. */
export const APT_INSTALL = [
  ...['env', 'DEBIAN_FRONTEND=noninteractive', 'apt-get', 'install', '--yes', '--allow-downgrades', '--no-remove'],
  ...['--no-install-recommends', '-o', 'Dpkg::Options::=--force-confold'],
];

/** Saves each manager's own list of versions, and restores by installing them. Packages added since are kept. */
export const packages: KindCommands<PackagesTarget> = {
  kind: 'packages',
  command: (target) => scripts(target)[0],
  restore: (target) => scripts(target)[1],
};

type Scripts = [command: string, restore: string];

function scripts(target: PackagesTarget): Scripts {
  switch (target.manager) {
    case 'pip':
    case 'uv':
      return python(target);
    case 'npm':
      return npm(target);
    case 'conda':
      return conda(target);
    case 'apt':
      return [
        `dpkg-query -W -f '\${db:Status-Status} \${binary:Package}=\${Version}\\n' | sed -n 's/^installed //p'`,
        `xargs ${commandLine(APT_INSTALL)}`,
      ];
  }
}

function python({ manager, programs, options }: PythonTarget): Scripts {
  const find = `for p in ${programs.map(quote).join(' ')}; do p=$(command -v "$p") && [ -f "$p" ] && break; done; [ -f "$p" ] || exit 0`;
  const pip = (verb: string): string =>
    manager === 'uv'
      ? `${find}; uv pip ${verb} --python "$p"`
      : `${find}; case \${p##*/} in pip*) set -- "$p" ;; *) set -- "$p" -m pip ;; esac; "$@" ${verb}`;
  return [pip('freeze'), `${pip('install')} ${commandLine(['--no-deps', ...options.flat(), '-r', '/dev/stdin'])}`];
}

function npm({ global, folder, options }: NpmTarget): Scripts {
  const place = [...(global ? ['--global'] : []), ...(folder === undefined ? [] : ['--prefix', folder])];
  // Each line is `path:name@version`, and more after another colon. The first is the project itself.
  const list = `${commandLine(['npm', 'ls', ...place, '--parseable', '--long'])} 2>/dev/null | sed 1d | cut -d: -f2`;
  const install = commandLine(['npm', 'install', ...place, '--no-save', ...options.flat()]);
  return [list, `set -f; set -- $(cat); [ $# = 0 ] || ${install} "$@"`];
}

function conda({ program, prefix, name, root }: CondaTarget): Scripts {
  const place = prefix === undefined ? (name === undefined ? [] : ['-n', name]) : ['-p', prefix];
  const run = (verb: string): string =>
    `${root === undefined ? '' : `MAMBA_ROOT_PREFIX=${quote(root)} `}${commandLine([program, verb, ...place])}`;
  // A URL is `CHANNEL/PLATFORM/NAME-VERSION-BUILD.conda`, and the solver takes `CHANNEL::NAME=VERSION=BUILD`.
  const spec = String.raw`s,^(.*://.*)/[^/]+/(.+)-([^-]+)-([^-]+)\.(conda|tar\.bz2)(#.*)?$,\1::\2=\3=\4,p`;
  const channels = String.raw`$(printf '%s\n' "$@" | sed 's/::.*//; s/^/--channel=/' | sort -u)`;
  const settings = `--yes --no-deps --override-channels ${channels} "$@"`;
  return [
    `${run('list')} --explicit | sed -nE ${quote(spec)}`,
    `set -f; set -- $(cat); [ $# = 0 ] || if ${run('list')} >/dev/null 2>&1; then ${run('install')} ${settings}; else ${run('create')} ${settings}; fi`,
  ];
}
