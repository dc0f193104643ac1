import {
  allMatch,
  always,
  each,
  given,
  only,
  type Reader,
  type Readers,
  subcommands,
  unless,
  valuesOf,
} from '../../shell/rules/reader.ts';

const pipQuery = unless('--log --log-file --local-log --python');
const pip = subcommands({
  ...each('list show freeze check inspect', pipQuery),
  config: subcommands(each('list get', pipQuery)),
  cache: subcommands(each('dir info list', pipQuery)),
  index: subcommands({ versions: pipQuery }),
});

const settings = subcommands(each('get list ls', always));
const audit = only('--json --production --prod --omit= --audit-level=', ({ operands }) => operands.length === 0);

/** Queries answered from the machine's own records, so they may be run to learn what a purge would remove. */
const local: Record<string, Reader> = {
  'dpkg-query': always,
  'apt-get': only(
    '-s -q -y -o= --simulate --dry-run --yes --purge --auto-remove',
    (scan) =>
      given('-s --simulate --dry-run')(scan) &&
      allMatch(valuesOf(scan, '-o'), /^Dir::Log::Planner=$/) &&
      allMatch(scan.operands.slice(0, 1), /^(install|remove|purge|autoremove|upgrade|dist-upgrade)$/),
  ),
};

/** The subcommands of package managers and toolchains that only report. */
const other: Record<string, Reader> = {
  npm: subcommands(
    {
      ...each('ls list ll la view info show outdated explain why search root prefix whoami ping query get', always),
      config: settings,
      pkg: subcommands({ get: always }),
      audit,
    },
    '-g -s --global --silent --json --prefix=',
  ),
  pnpm: subcommands(
    { ...each('ls list ll why outdated view info root bin', always), config: settings, audit },
    '-g -r -C= -F= --global --recursive --dir= --filter=',
  ),
  // Yarn 1 runs a script for a name that only later versions know, and the other way round.
  yarn: subcommands({ ...each('why info', always), config: subcommands({ get: always }) }),
  ...each('pip pip3', pip),
  pipx: subcommands({ list: always }),
  uv: subcommands({
    pip: subcommands(each('list show freeze check tree', always)),
    ...each('python tool', subcommands(each('list dir', always))),
  }),
  poetry: subcommands({ show: always, env: subcommands(each('info list', always)) }),
  ...each(
    'conda mamba micromamba',
    subcommands({ ...each('list info search', always), env: subcommands({ list: always }) }),
  ),
  gem: subcommands(each('list info search which contents env environment', always)),
  brew: subcommands(each('list ls info search deps uses leaves config', always)),
  go: subcommands({ version: always, env: (args) => allMatch(args, /^(-json|[A-Z]\w*)$/) }),
  rustup: subcommands(each('toolchain target component', subcommands({ list: always }))),
  apt: subcommands(each('list show search policy depends rdepends', unless('-o -c --option --config-file'))),
  'apt-cache': subcommands(
    each('search show showpkg policy depends rdepends madison pkgnames', unless('-o -c -p -s --option --config-file')),
  ),
  'apt-mark': subcommands(each('showauto showmanual showhold', always)),
  dpkg: only(
    '-l -L -s -S -p -c -I --list --listfiles --status --search --contents --info --get-selections --print-architecture',
    ({ options }) => options.length > 0,
  ),
  rpm: only('-q -a -i -l -f -p -R -c -d --query --all --info --list --last --qf= --queryformat=', given('-q --query')),
  ...each(
    'yum dnf',
    subcommands(
      each('list info search provides whatprovides repolist deplist', only('-q -v --showduplicates --installed')),
    ),
  ),
  apk: subcommands(each('info list search policy', only('-a -e -L -v -W --installed'))),
  ...each('nvm pyenv rbenv', subcommands(each('ls list current version versions which', always))),
};

export const readers: Readers = { local, other };
