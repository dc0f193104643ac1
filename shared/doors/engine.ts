import { isLoopback } from '../privacy/hosts.ts';
import type { ComposeProject, ContainerHop, Engine, PlainVariables } from '../protocol/servers/engine.ts';

/** `argv` with these variables set or removed, whatever the environment holds by then. */
export function withVariables(variables: PlainVariables, argv: readonly string[]): string[] {
  const entries = Object.entries(variables);
  const removed = entries.flatMap(([name, value]) => (value === null ? ['-u', name] : []));
  const set = entries.flatMap(([name, value]) => (value === null ? [] : [`${name}=${value}`]));
  return entries.length > 0 ? ['env', ...removed, ...set, ...argv] : [...argv];
}

/** The client's command line, with the options and variables that select its engine. */
export function engineClient({ client, options, env }: Engine): string[] {
  return withVariables(env, [client, ...options]);
}

/** Compose, aimed at a project from any folder. */
export function composeClient(engine: Engine, { program, folder, options, env }: ComposeProject): string[] {
  const start = program ? [program, ...engine.options] : [engine.client, ...engine.options, 'compose'];
  const argv = withVariables({ ...engine.env, ...env }, [...start, ...options]);
  return ['sh', '-c', 'cd -- "$0" && exec "$@"', folder, ...argv];
}

/** What goes before a program to run it in a container, with its input and no terminal. */
export function containerArguments({ engine, compose, container, options }: ContainerHop): string[] {
  const start = compose ? [...composeClient(engine, compose), 'exec', '-T'] : [...engineClient(engine), 'exec', '-i'];
  return [...start, ...options, container];
}

/** The other machines that an engine may be on: the host of an address, or the name of a context or connection. */
export function engineHosts({ options, env }: Engine): string[] {
  const chosen = options.filter((_, at) => /^--(?:host|url|context|connection)$/.test(options[at - 1] ?? ''));
  const inherited = [env.DOCKER_HOST ?? env.DOCKER_CONTEXT, env.CONTAINER_HOST ?? env.CONTAINER_CONNECTION];
  return (chosen.length > 0 ? chosen : inherited).flatMap((place) => {
    if (!place || /^(?:unix|npipe|fd):\/\//.test(place)) return [];
    const host = hostIn(place);
    return isLoopback(host) || LOCAL.test(host) ? [] : [host];
  });
}

/** The contexts that the usual desktop engines make for themselves. */
const LOCAL = /^(?:|default|desktop-linux|rootless|colima|orbstack|rancher-desktop)$/;

/** The host of `tcp://me@host:2376/path`, of which only `host` is needed. */
export function hostIn(address: string): string {
  const [, bracketed, plain = ''] = /^(?:\w+:\/\/)?(?:[^/@]*@)?(?:\[([^\]]*)\]|([^:/]*))/.exec(address) ?? [];
  return bracketed ?? plain;
}
