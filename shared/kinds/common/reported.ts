import { isLoopback } from '../../privacy/hosts.ts';
import { isSecretName } from '../../privacy/names.ts';
import type { DatabaseEffect, DatabaseEngine, SocketAddress } from '../../protocol/planning/effect.ts';
import type { Step } from '../../protocol/planning/step.ts';
import type { Password } from '../../protocol/servers/reference.ts';
import type { Planned, WatchedCall } from '../kind.ts';
import { referring } from './references.ts';

/** What the kinds of database and mail share in planning a login that a watched program reports. */

export const ENGINE_NAMES: Record<DatabaseEngine, string> = {
  postgres: 'PostgreSQL',
  mysql: 'MySQL',
  redis: 'Redis',
  mongodb: 'MongoDB',
};

export function addressText(address: SocketAddress): string {
  if ('socket' in address) return address.socket.replace('\0', '@');
  return `${address.host.includes(':') ? `[${address.host}]` : address.host}:${address.port}`;
}

/** Equal for the addresses of one server, whichever name of this machine they use. */
export function serverKey(address: SocketAddress): string {
  return 'host' in address && isLoopback(address.host)
    ? `localhost:${address.port}`
    : addressText(address).toLowerCase();
}

/** The targets that the call has saved on this machine, by one kind's driver. */
export function savedTargets<Target>({ steps }: WatchedCall, kind: string): Target[] {
  return steps.filter((step) => step.kind === kind && !step.door?.length).map(({ target }) => target as Target);
}

/**
 * A connection with a reference in place of its password, if a dotenv file or a variable holds that. A file comes first,
 * since an undo from any shell finds it. A variable such as `USER`, which only happens to be equal, does not count.
 */
export function withReference<Connection extends Pick<Password, 'password'>>(
  { facts }: WatchedCall,
  connection: Connection,
  user?: string,
): Connection {
  const files = facts.filter(({ kind }) => kind === 'file');
  const variables = facts.filter(
    (fact) => fact.kind === 'env' && (isSecretName(fact.name) || fact.value?.includes('://')),
  );
  return referring([...files, ...variables], connection, user);
}

/** A connection tells only that the program may write, so its step is a precaution. */
export function plannedLogin(
  { engine, address, database }: DatabaseEffect,
  step: Pick<Step, 'kind' | 'target'>,
): Planned {
  const server = `${ENGINE_NAMES[engine]} at ${addressText(address)}`;
  const reason = `the call connects to ${database === undefined ? server : `the database ${database} of ${server}`}`;
  return { steps: [{ ...step, tier: 3, reason, precaution: true }], gaps: [] };
}

export function nothingPlanned(): Planned {
  return { steps: [], gaps: [] };
}
