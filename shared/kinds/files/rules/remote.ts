import { literalOf } from '../../../pattern.ts';
import { type Arg, after, glob, isLiteral, prefixOf } from '../../../shell/arg.ts';
import type { Invocation } from '../../../shell/rules/rule.ts';
import type { Location } from './location.ts';

const HOST = /^((?:[^/:@]+@)?(?:\[[^\]/]+\]|[^/:]+)):/;

export function isRemote(arg: Arg): boolean {
  return HOST.test(prefixOf(arg));
}

/**
 * Reads an operand of rsync or scp, which may be `host:path`. When that is out of ssh's reach, reports a gap instead.
 * `options` are ssh's, and `undefined` if the command goes another way.
 */
export function locate(
  run: Invocation,
  arg: Arg,
  options: string[] | undefined,
  destroys: boolean,
): Location | undefined {
  const [spelled, host] = HOST.exec(prefixOf(arg)) ?? [];
  if (spelled === undefined || host === undefined) return { path: arg };
  const rest = after(arg, spelled.length);
  const start = prefixOf(rest);
  // `host::module` and `rsync://host` are daemons. `~user` and `$NAME` are for the other machine's shell to expand.
  if (!options || /^(:|\/\/|~[^/])|[$`]/.test(start)) {
    const why = `${run.program} writes to ${host} in a way that no backup can follow`;
    run.opaque(why);
    if (destroys) run.gap('unreachable', why, true);
    return undefined;
  }
  const fromHome = after(rest, /^~\/*/.exec(start)?.[0].length ?? 0);
  const path = isLiteral(fromHome) ? (literalOf(fromHome || '.') ?? glob(fromHome)) : fromHome;
  return { path, hops: [{ via: 'ssh', host: host.replace(/[[\]]/g, ''), options }] };
}
