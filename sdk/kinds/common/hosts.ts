import { isLoopback, isNeverHost } from '../../../shared/privacy/hosts.ts';
import { GapError } from '../../system/gap-error.ts';
import type { Limits } from '../driver.ts';

export type HostLimits = Pick<Limits, 'remote' | 'approval'> & { never: Pick<Limits['never'], 'hosts'> };

/**
 * For a driver that reaches a server by no hop. Throws the gap `excluded` if policy keeps captures away from it, and
 * `unapproved` if the step's credentials may not go there yet.
 */
export function admitHost(host: string, limits: HostLimits): void {
  admitOwnHost(host, limits);
  limits.approval?.admit(host);
}

/**
 * Checks policy only, for a host that the user's own settings pair with its login, or whose approval is checked
 * separately.
 */
export function admitOwnHost(host: string, limits: HostLimits): void {
  admitName(host, limits);
  if (limits.remote === false && !isLoopback(host))
    throw new GapError('excluded', `policy (doors.remote) does not let a backup reach ${host}`);
}

/** Checks only `neverCapture.hosts`, for a name that may or may not be remote: a context, or a host beyond a socket. */
export function admitName(name: string, { never }: HostLimits): void {
  if (isNeverHost(never.hosts, name))
    throw new GapError('excluded', `policy (neverCapture.hosts) does not let a backup reach ${name}`);
}
