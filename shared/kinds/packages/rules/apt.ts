import { type Arg, isLiteral, show, textOf } from '../../../shell/arg.ts';
import { type Options, parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { recordVersions } from './step.ts';

const OPTIONS = {
  purge: '--purge',
  autoRemove: '--auto-remove --autoremove',
  setting: '-o= --option=',
  valued: '-t= --target-release= -c= --config-file= -a=',
};
type AptOptions = Options<keyof typeof OPTIONS>;

const REMOVES = /^(auto-?)?(remove|purge)$/;
const INSTALLS = /^(install|reinstall|upgrade|dist-upgrade|full-upgrade|build-dep|satisfy)$/;
const PACKAGE = /^[a-z0-9][a-z0-9+.-]+(:\w+)?$/;
/** Where a package by custom keeps what its scripts and its daemon write. */
const CUSTOMARY_FOLDERS = ['/etc', '/etc/default', '/var/lib', '/var/log', '/var/spool'];

const read = (args: readonly Arg[]): AptOptions => parseOptions(args, OPTIONS, { exact: true });
const verbOf = (args: readonly Arg[]): string => textOf(read(args).operands[0]) ?? '';

export const apt: Rule = {
  programs: ['apt', 'apt-get'],
  claims: (args) => REMOVES.test(verbOf(args)) || INSTALLS.test(verbOf(args)),
  apply(run) {
    const options = read(run.args);
    const verb = verbOf(run.args);
    const otherRoot = options.values('setting').some((setting) => /^(Root)?Dir(=|::State)/i.test(show(setting)));
    recordVersions(run, otherRoot ? undefined : { manager: 'apt' }, REMOVES.test(verb));
    if (!otherRoot && REMOVES.test(verb) && (options.has('purge') || verb.endsWith('purge'))) purge(run, options);
  },
};

/** A purge also takes configuration files, and whatever each package's `postrm` script removes. */
function purge(run: Invocation, options: AptOptions): void {
  const named = options.operands.slice(1).map((word) => (isLiteral(word) ? word : word.pattern));
  const automatic = options.has('autoRemove') || verbOf(run.args).startsWith('auto');
  // Only apt knows which packages go with the named ones.
  const simulation = named.every(isLiteral)
    ? run.systemOutput([
        'apt-get',
        '-s',
        '-o',
        'Dir::Log::Planner=',
        ...(automatic ? ['--auto-remove'] : []),
        'purge',
        '--',
        ...named,
      ])
    : undefined;
  if (simulation === undefined) {
    run.gap(
      'unsupported',
      `${run.program} may purge more packages than it names, and their files were not saved`,
      false,
    );
  }
  const purged = Array.from(simulation?.matchAll(/^Purg (\S+)/gm) ?? [], ([, name]) => name);
  const names = [...new Set([...named, ...purged])].filter(isLiteral).filter((name) => PACKAGE.test(name));
  for (const name of names) {
    for (const folder of CUSTOMARY_FOLDERS) run.mention(`${folder}/${name.replace(/:.*/, '')}`);
  }

  const format = `\${binary:Package}\\n\${Conffiles}\\n`;
  const listing = names.length > 0 ? run.systemOutput(['dpkg-query', '-W', '-f', format, ...names]) : '';
  for (const line of listing?.split('\n') ?? []) {
    const [, file] = /^ (\/.*) (?:[\da-f]{32}|newconffile)/.exec(line) ?? [];
    if (file !== undefined) run.change(file, { destroys: true });
    const script = PACKAGE.test(line) ? run.read(`/var/lib/dpkg/info/${line}.postrm`) : undefined;
    if (script && /^#!.*\b(ba|da)?sh\b/.test(script)) {
      run.script(script, { args: ['postrm', 'purge'], cwd: '/', stored: true, maybe: true });
    }
  }
}
