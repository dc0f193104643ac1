import { type Arg, isLiteral, textOf } from '../../../shell/arg.ts';
import { type Options, parseOptions } from '../../../shell/rules/options.ts';
import type { Rule } from '../../../shell/rules/rule.ts';
import { findManifest } from '../../../tools/scripts/packages.ts';
import { changeManifests, recordVersions } from './step.ts';

const OPTIONS = {
  global: '-g --global',
  location: '--location=',
  prefix: '-C= --prefix=',
  registry: '--registry=',
  noScripts: '--ignore-scripts',
  valued: '-w= --workspace= --loglevel= --cache= --userconfig= --omit= --include= --tag=',
};

const REMOVES = /^(uninstall|unlink|remove|rm|r|un)$/;
const INSTALLS =
  /^(i|in|ins|inst|install|isntall|add|ci|clean-install|it|install-test|cit|update|up|upgrade|prune|dedupe|ddp|link|ln|audit)$/;
const MANIFESTS = ['package.json', 'package-lock.json', 'npm-shrinkwrap.json'];

const read = (args: readonly Arg[]): Options<keyof typeof OPTIONS> => parseOptions(args, OPTIONS, { exact: true });
const verbOf = (args: readonly Arg[]): string => textOf(read(args).operands[0]) ?? '';

export const npm: Rule = {
  programs: ['npm'],
  claims: (args) => REMOVES.test(verbOf(args)) || INSTALLS.test(verbOf(args)),
  apply(run) {
    const given = read(run.args);
    const verb = verbOf(run.args);
    const registry = given.value('registry');
    const options = [
      ...(isLiteral(registry) ? [['--registry', registry]] : []),
      ...(given.has('noScripts') ? [['--ignore-scripts']] : []),
    ];
    // With no package, `npm link` puts the project itself among the global ones.
    const linksItself = /^(link|ln)$/.test(verb) && given.operands.length === 1;
    const global = given.has('global') || given.value('location') === 'global' || linksItself;
    const assigned = run.assigned.get('npm_config_prefix') ?? run.assigned.get('NPM_CONFIG_PREFIX');
    const named = given.value('prefix') ?? (global ? (assigned ?? undefined) : (findManifest(run, '.')?.folder ?? '.'));
    const folder = named === undefined ? undefined : run.resolve(named);

    if (!global && folder !== undefined) changeManifests(run, folder, MANIFESTS);
    const known = named === undefined || folder !== undefined;
    recordVersions(run, known ? { manager: 'npm', global, folder, options } : undefined, REMOVES.test(verb));
  },
};
