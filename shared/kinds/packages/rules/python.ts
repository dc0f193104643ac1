import { type Arg, isLiteral, textOf } from '../../../shell/arg.ts';
import { ancestorsOf, collapse } from '../../../shell/paths.ts';
import { type Options, parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation, Rule } from '../../../shell/rules/rule.ts';
import type { PythonTarget } from '../target.ts';
import { changeManifests, placeOf, programOf, recordVersions } from './step.ts';

/** The options of pip and uv that matter here, and those whose value could be mistaken for a subcommand. */
const OPTIONS = {
  '--index-url': '-i= --index-url= --default-index=',
  '--extra-index-url': '--extra-index-url= --index=',
  '--find-links': '-f= --find-links=',
  '--no-index': '--no-index',
  '--no-build-isolation': '--no-build-isolation',
  '--break-system-packages': '--break-system-packages',
  python: '-p= --python=',
  system: '--system',
  active: '--active',
  project: '--project= --directory=',
  elsewhere: '-t= --target= --prefix= --root=',
  dryRun: '--dry-run',
  valued: '-r= -c= -e= --cache-dir= --log= --proxy= --timeout= --retries= --cert= --config-file= --color=',
};
type PythonOptions = Options<keyof typeof OPTIONS>;

const UV_PROJECT_VERBS = new Set(['add', 'remove', 'sync', 'lock']);
/** The PATH that sudo sets. */
const SYSTEM_FOLDERS = ['/usr/local/bin', '/usr/bin'];

const read = (args: readonly Arg[]): PythonOptions => parseOptions(args, OPTIONS, { exact: true });
const verbsOf = (args: readonly Arg[]): string[] => read(args).operands.map((word) => textOf(word) ?? '');
const changes = ([verb = '']: string[]): boolean => ['install', 'uninstall', 'sync'].includes(verb);

export const pythonRules: Rule[] = [
  { programs: ['pip'], claims: (args) => changes(verbsOf(args)), apply: (run) => pip(run, run.args) },
  {
    programs: ['python', 'pypy'],
    claims: (args) => args[0] === '-m' && args[1] === 'pip' && changes(verbsOf(args.slice(2))),
    apply: (run) => pip(run, run.args.slice(2)),
  },
  {
    programs: ['uv'],
    claims(args) {
      const [verb = '', ...rest] = verbsOf(args);
      return verb === 'pip' ? changes(rest) : UV_PROJECT_VERBS.has(verb);
    },
    apply: uv,
  },
];

function pip(run: Invocation, args: readonly Arg[]): void {
  const options = read(args);
  const python = options.value('python');
  record(run, 'pip', options, python === undefined ? onPath(run, programOf(run)) : interpreters(run, python));
}

function uv(run: Invocation): void {
  const options = read(run.args);
  const start = run.resolve(options.value('project') ?? '.');
  const folders = start?.startsWith('/') ? [collapse(start), ...ancestorsOf(collapse(start)).reverse()] : [];
  const active = (name: string): string[] => (run.env(name) ? [`${run.env(name)}/bin/python`] : []);
  const python = options.value('python');

  if (options.operands[0] !== 'pip') {
    // A member of a workspace shares the lock file and the environment of the project above it.
    const projects = folders.filter((folder) => run.kindOf(`${folder}/pyproject.toml`) === 'file');
    for (const folder of projects) changeManifests(run, folder, ['pyproject.toml', 'uv.lock']);
    const name = run.env('UV_PROJECT_ENVIRONMENT') || '.venv';
    const own = projects.map((folder) => `${name.startsWith('/') ? '' : `${folder}/`}${name}/bin/python`);
    record(run, 'uv', options, [...(options.has('active') ? active('VIRTUAL_ENV') : []), ...own]);
  } else if (python !== undefined && !/^[\d.]+$/.test(textOf(python) ?? '')) {
    record(run, 'uv', options, interpreters(run, python));
  } else if (options.has('system')) record(run, 'uv', options, onPath(run, 'python3'));
  else {
    const nearby = folders.map((folder) => collapse(`${folder}/.venv/bin/python`));
    record(run, 'uv', options, [...active('VIRTUAL_ENV'), ...active('CONDA_PREFIX'), ...nearby]);
  }
}

function record(run: Invocation, manager: PythonTarget['manager'], options: PythonOptions, programs?: string[]): void {
  // With `--target` the packages are plain files in a folder that the call mentions.
  if (options.has('dryRun') || options.has('elsewhere'))
    run.opaque(`${run.program} may run the scripts of any package`);
  else {
    const removes = options.operands.slice(0, 2).some((verb) => verb === 'uninstall' || verb === 'remove');
    recordVersions(run, programs && { manager, programs, options: sources(run, options) }, removes);
  }
}

/** What `--python` may name: an environment's folder, or a program. */
function interpreters(run: Invocation, python: Arg): string[] | undefined {
  const path = run.resolve(python);
  if (path === undefined || !isLiteral(python)) return undefined;
  return [`${path}/bin/python`, ...(python.includes('/') ? [path] : (onPath(run, python) ?? []))];
}

/** The client searches the agent's PATH. What the call puts before that, as by activating, is spelled out here. */
function onPath(run: Invocation, program: string | undefined): string[] | undefined {
  if (program === undefined || program.startsWith('/')) return program === undefined ? undefined : [program];
  if (run.door.length > 0) return SYSTEM_FOLDERS.map((folder) => `${folder}/${program}`);
  const [path, environment] = ['PATH', 'VIRTUAL_ENV'].map((name) => run.assigned.get(name));
  const folders = path?.split(':') ?? (environment ? [`${environment}/bin`] : []);
  return [...folders.flatMap((folder) => run.resolve(`${folder || '.'}/${program}`) ?? []), program];
}

/** The options that say where packages come from, in the spelling that pip and uv share. */
function sources(run: Invocation, { given }: PythonOptions): string[][] {
  const assigned = [...run.assigned].flatMap(([variable, value]) => {
    const [, name] = /^(?:PIP|UV)_((?:EXTRA_)?INDEX_URL|FIND_LINKS)$/.exec(variable) ?? [];
    return name && value ? [{ name: `--${name.toLowerCase().replaceAll('_', '-')}`, value }] : [];
  });
  return [...assigned, ...given].flatMap(({ name, value }) => {
    if (!name.startsWith('--')) return [];
    const place = value === undefined ? undefined : placeOf(run, value);
    return value === undefined ? [[name]] : place === undefined ? [] : [[name, place]];
  });
}
