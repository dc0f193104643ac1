import { isSecretName } from '../../../privacy/names.ts';
import type { ComposeProject, Engine } from '../../../protocol/servers/engine.ts';
import { type Arg, textOf } from '../../../shell/arg.ts';
import { type Option, parseOptions } from '../../../shell/rules/options.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import { mayRunProgram } from '../../../shell/steering.ts';
import { pinned, repeated } from '../../common/route.ts';

export const CLIENTS = ['docker', 'podman', 'docker-compose', 'podman-compose'];

/** Options that choose the endpoint, the identity or the storage. A capture needs them too. */
const ROUTE = {
  config: '--config=',
  context: '--context=',
  host: '--host= -H=',
  tls: '--tls[=]',
  verify: '--tlsverify[=]',
  authority: '--tlscacert=',
  certificate: '--tlscert=',
  key: '--tlskey=',
  connection: '--connection=',
  url: '--url=',
  identity: '--identity=',
  remote: '--remote[=] -r',
  root: '--root=',
  runroot: '--runroot=',
  images: '--imagestore=',
  volumes: '--volumepath=',
  temporary: '--tmpdir=',
  driver: '--storage-driver=',
  cgroups: '--cgroup-manager=',
  events: '--events-backend=',
};
const FILES = 'config authority certificate key identity root runroot images volumes temporary'.split(' ');

const GLOBAL = {
  ...ROUTE,
  /** A context to docker, and a connection to podman. */
  short: '-c=',
  /** Options that name a program for the client to run. A capture precedes the permission prompt, so it uses none. */
  active: '--runtime= --runtime-flag= --conmon= --hooks-dir= --module= --network-cmd-path= --storage-opt= --ssh=',
  other: '-D --debug -l= --log-level= --noout --syslog',
};

const PROJECT = {
  file: '--file= -f=',
  name: '--project-name= -p=',
  folder: '--project-directory=',
  envFile: '--env-file=',
  profile: '--profile=',
  compatibility: '--compatibility',
};
const COMPOSE = {
  ...ROUTE,
  ...PROJECT,
  dryRun: '--dry-run',
  other: '--all-resources --ansi= --no-ansi --parallel= --progress= --verbose --log-level=',
};

const VARIABLES = {
  docker: ['DOCKER_HOST', 'DOCKER_CONTEXT'],
  podman: ['CONTAINER_HOST', 'CONTAINER_CONNECTION'],
};
/** Variables that matter but seldom differ between shells, so they are recorded only when set. */
const RARE_VARIABLES = {
  docker: ['DOCKER_CONFIG', 'DOCKER_CERT_PATH', 'DOCKER_TLS', 'DOCKER_TLS_VERIFY'],
  podman: ['CONTAINER_SSHKEY', 'CONTAINERS_CONF', 'CONTAINERS_STORAGE_CONF'],
};
/** Variables that point to settings which can name a plug-in, a runtime or a credential helper. */
const CONFIGURING = ['DOCKER_CONFIG', 'CONTAINERS_CONF', 'CONTAINERS_STORAGE_CONF'];
const CHOOSES_COMPOSE = /^(?:PODMAN_COMPOSE_PROVIDER|CONTAINERS_\w+|DOCKER_CLI_\w+)$/;
const PROJECT_VARIABLES = ['COMPOSE_FILE', 'COMPOSE_PROJECT_NAME', 'COMPOSE_PROFILES', 'COMPOSE_ENV_FILES'];

/** A command line of a container client, cut where its subcommand starts. */
export interface ClientCall {
  /** The client's own options. */
  global: readonly Option<string>[];
  /** Compose's own options, if the subcommand is one of Compose. */
  compose?: readonly Option<string>[];
  /** The subcommand and what follows it. */
  words: readonly Arg[];
  unknown: readonly string[];
}

export function splitClient(program: string, args: readonly Arg[]): ClientCall {
  const settings = { stopAtOperand: true, exact: true };
  const standalone = program.endsWith('-compose');
  const outer = parseOptions(standalone ? ['compose', ...args] : args, GLOBAL, settings);
  const short = program === 'podman' ? 'connection' : 'context';
  const global = outer.given.map((option) => (option.name === 'short' ? { ...option, name: short } : option));
  if (outer.operands[0] !== 'compose') return { global, words: outer.operands, unknown: outer.unknown };
  const { given, operands, unknown } = parseOptions(outer.operands.slice(1), COMPOSE, settings);
  return { global: [...global, ...given], compose: given, words: operands, unknown: [...outer.unknown, ...unknown] };
}

/** The engine that a run of a client reaches. `undefined` if that is not known, or if no capture may go that way. */
export function engineOf(run: Invocation, { global }: ClientCall): Engine | undefined {
  const client = run.program.startsWith('podman') ? 'podman' : 'docker';
  const options = repeated<string>(run, global, ROUTE, FILES);
  const [usual, rare] = [pinned(run, VARIABLES[client]), pinned(run, RARE_VARIABLES[client])];
  const picksPrograms =
    global.some(({ name }) => name === 'active' || name === 'config') ||
    CONFIGURING.some((name) => run.assigned.get(name));
  if (!options || !usual || !rare || picksPrograms) return undefined;
  const env = { ...usual, ...Object.fromEntries(Object.entries(rare).filter(([, value]) => value !== null)) };
  const named = options.includes('--context') || options.includes('--host');
  if (client === 'podman' || named || env.DOCKER_HOST !== null || env.DOCKER_CONTEXT !== null)
    return { client, options, env };

  const file = configFile(run, global);
  if (file === undefined) return { client, options, env };
  if (run.changed(file)) return undefined;
  // The config file also holds logins, so only the current context becomes a fact.
  const current = run.systemOutput(['grep', '-o', '"currentContext" *: *"[^"]*"', file]);
  const context = current === undefined ? null : (/"([^"]+)"\s*$/.exec(current.split(':')[1] ?? '')?.[1] ?? 'default');
  return { client, options, env: { ...env, DOCKER_CONTEXT: context } };
}

/** Where docker keeps the name of its current context. */
export function configFile(run: Invocation, global: ClientCall['global']): string | undefined {
  const given = textOf(global.findLast(({ name }) => name === 'config')?.value) ?? run.env('DOCKER_CONFIG');
  const home = given ? undefined : run.env('HOME');
  return given ? run.resolve(`${given}/config.json`) : home ? `${home}/.docker/config.json` : undefined;
}

/** The project that a run of Compose works on. `undefined` if that is known only when it runs. */
export function projectOf(run: Invocation, { compose = [] }: ClientCall): ComposeProject | undefined {
  const options = repeated<string>(run, compose, PROJECT);
  // Compose files may use any variable. Secrets that the call sets are skipped, as they determine no name.
  const own = [...run.assigned.keys()].filter((name) => /^[A-Za-z_]\w*$/.test(name) && !isSecretName(name));
  const known = own.filter(
    (name) => run.assigned.get(name) !== undefined && !mayRunProgram(name) && !CHOOSES_COMPOSE.test(name),
  );
  const env = pinned(run, [...PROJECT_VARIABLES, ...known]);
  const fromInput = compose.some(({ name, value }) => name === 'file' && value === '-');
  if (!options || !env || fromInput || run.cwd === undefined) return undefined;
  const program = run.program === 'docker-compose' || run.program === 'podman-compose' ? run.program : undefined;
  return { ...(program && { program }), folder: run.cwd, options, env };
}
