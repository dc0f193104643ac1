import type { HttpAccess } from '../../../shared/kinds/http/target.ts';
import { admitHost } from '../common/hosts.ts';
import type { Approval } from '../driver.ts';

/** The policy on hosts when the backup was made. Applies to redirects too. */
export interface Reach {
  never: string[];
  remote: boolean;
}

/** Throws unless policy, and the call's `approval`, let a capture read from this address, by the route that the call takes. */
export function checkReach(
  { hostname }: URL,
  { transport = [] }: HttpAccess,
  { never, remote }: Reach,
  approval?: Approval,
): void {
  const routed = transport.flatMap(({ option, value = '' }) =>
    ['proxy', 'resolve', 'connect-to'].includes(option)
      ? (value.replace(/^\w+:\/\//, '').match(/\[[^\]]*\]|[^:,/]+/g) ?? []).filter((part) => /\D/.test(part))
      : [],
  );
  const local = transport.some(({ option }) => option === 'unix-socket');
  for (const host of [hostname, ...routed])
    admitHost(host, { never: { hosts: never }, remote: remote || local, approval });
}
