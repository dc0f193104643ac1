import type { Policy } from '../protocol/backups/policy.ts';
import type { Hop } from '../protocol/planning/step.ts';
import { commandLine } from '../shell/quote.ts';
import { containerArguments, engineHosts } from './engine.ts';
import { clusterHosts, podArguments } from './kubectl.ts';
import { sshArguments, sshRefusal } from './ssh.ts';

/** Each ssh hop quotes the command again, which triples its quotes. */
const MOST_HOPS = 6;

/** The arguments that run `argv` beyond these hops. Captures are non-interactive, so no hop may ask for a password. */
export function through(hops: readonly Hop[], argv: readonly string[]): readonly string[] {
  return hops.reduceRight(wrap, argv);
}

/** The reason why a capture may not use these hops, if there is one. */
export function refusal(hops: readonly Hop[]): string | undefined {
  if (hops.length > MOST_HOPS) return `the way to it takes more than ${MOST_HOPS} hops`;
  return hops
    .map((hop) => {
      if (hop.via === 'unknown') return `the way to its ${hop.what} is known only when the call runs`;
      return hop.via === 'ssh' ? sshRefusal(hop) : undefined;
    })
    .find(Boolean);
}

/** The policy setting that forbids a hop, if any. Access to a container engine counts as root access. */
export function closedBy(hop: Hop, doors: Policy['doors']): keyof Policy['doors'] | undefined {
  if (isOwnServer(hop)) return undefined;
  if ((hop.via === 'sudo' || hop.via === 'container') && !doors.privileged) return 'privileged';
  const stays = hop.via === 'sudo' || (hop.via === 'container' && engineHosts(hop.engine).length === 0);
  return stays || doors.remote ? undefined : 'remote';
}

/** The host names to check against `neverCapture.hosts`: the one that the call uses, and any that stands in for it. */
export function hostsOf(hop: Hop): string[] {
  if (hop.via === 'container') return [hop.container, ...engineHosts(hop.engine)];
  if (hop.via === 'kubectl') return [hop.pod.replace(/^.*\//, ''), ...clusterHosts(hop.access)];
  if (!('host' in hop)) return [];
  const options = hop.via === 'ssh' ? hop.options : [];
  const others = options.flatMap((option) => /^(?:-o)?\s*hostname[\s=]+"?([^\s"]+)/i.exec(option)?.[1] ?? []);
  return [hop.host.replace(/^.*@/, ''), ...others];
}

/** Where a hop leads, as the call names it. */
export function destinationOf(hop: Hop): string | undefined {
  if (hop.via === 'container') return hop.container;
  return hop.via === 'kubectl' ? hop.pod : 'host' in hop ? hop.host : undefined;
}

/** An MCP server that is a program of this user's on this machine. No policy closes that door. */
export function isOwnServer(hop: Hop): boolean {
  return hop.via === 'mcp' && 'argv' in hop.server;
}

function wrap(argv: readonly string[], hop: Hop): readonly string[] {
  switch (hop.via) {
    case 'sudo':
      return ['sudo', '-n', ...(hop.user === undefined ? [] : ['-u', hop.user]), '--', ...argv];
    case 'mcp':
      throw new Error('no program can be run through an MCP server');
    case 'unknown':
      throw new Error(refusal([hop]));
    case 'container':
      return [...containerArguments(hop), ...argv];
    case 'kubectl':
      return [...podArguments(hop), ...argv];
    case 'ssh':
      return [...sshArguments(hop), commandLine(argv)];
  }
}
