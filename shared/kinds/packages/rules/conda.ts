import { type Arg, textOf } from '../../../shell/arg.ts';
import { type Options, parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import { programOf, recordVersions } from './step.ts';

const OPTIONS = {
  name: '-n= --name=',
  prefix: '-p= --prefix=',
  root: '-r= --root-prefix=',
  file: '-f= --file=',
  all: '-a --all',
  valued: '-c= --channel= --rc-file= --solver= --log-level=',
};
type CondaOptions = Options<keyof typeof OPTIONS>;

/** `create` is among them because it replaces an environment that is already there. */
const CHANGES = /^(env )?(install|update|upgrade|remove|uninstall|create)$/;

const read = (args: readonly Arg[]): CondaOptions => parseOptions(args, OPTIONS, { exact: true });

export const conda: Rule = {
  programs: ['conda', 'mamba', 'micromamba'],
  claims: (args) => CHANGES.test(verbOf(read(args))),
  apply(run) {
    const options = read(run.args);
    const verb = verbOf(options);
    const removes = /remove|uninstall/.test(verb);
    const whole = verb.endsWith('create') || verb === 'env remove' || (removes && options.has('all'));
    const [prefixArg, nameArg] = [options.value('prefix'), options.value('name')];
    const rootArg = options.value('root') ?? run.assigned.get('MAMBA_ROOT_PREFIX') ?? undefined;
    const [prefix, root] = [prefixArg, rootArg].map((path) => (path === undefined ? undefined : run.resolve(path)));
    const name = nameArg === undefined ? nameInFile(run, options) : textOf(nameArg);
    const program = programOf(run);
    const unknown = (prefixArg && !prefix) || (nameArg && !name) || (rootArg && !root);
    recordVersions(
      run,
      program && !unknown ? { manager: 'conda', program, prefix, name, root, whole } : undefined,
      removes,
    );
  },
};

function verbOf({ operands }: CondaOptions): string {
  return operands
    .slice(0, operands[0] === 'env' ? 2 : 1)
    .map(textOf)
    .join(' ');
}

function nameInFile(run: Invocation, options: CondaOptions): string | undefined {
  const file = options.value('file') ?? (/^env (update|create)$/.test(verbOf(options)) ? 'environment.yml' : '');
  if (options.has('prefix') || !/\.ya?ml$/.test(textOf(file) ?? '')) return undefined;
  return /^name:[ \t]*["']?([\w.-]+)/m.exec(run.read(file) ?? '')?.[1];
}
