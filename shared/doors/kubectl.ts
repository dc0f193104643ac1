import type { KubeAccess, KubectlHop } from '../protocol/servers/kubectl.ts';
import { hostIn, withVariables } from './engine.ts';

/** kubectl's command line, with the options and variables that select its cluster. */
export function kubectlClient({ options, env }: KubeAccess): string[] {
  return withVariables(env, ['kubectl', ...options]);
}

/** What goes before a program to run it in a pod, with its input and no terminal. */
export function podArguments({ access, pod, container }: KubectlHop): string[] {
  return [...kubectlClient(access), 'exec', '-i', '-q', pod, ...(container ? ['-c', container] : []), '--'];
}

/** The names by which a call knows its cluster. */
export function clusterHosts({ options }: KubeAccess): string[] {
  return options.flatMap((value, at) => {
    const option = options[at - 1];
    return option === '--server' ? [hostIn(value)] : option === '--context' || option === '--cluster' ? [value] : [];
  });
}
