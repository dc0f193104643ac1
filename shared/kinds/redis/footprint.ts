import { type Footprint, given, hasOthers, secretsOf } from '../footprint.ts';
import { RedisTarget } from './target.ts';

export function footprint(target: unknown): Footprint {
  const { connection } = RedisTarget.parse(target);
  const { host, port, socket, tls, user, beyond } = connection;
  return {
    way: connection,
    intricate: beyond !== undefined || hasOthers(tls) || (host ?? socket ?? port) === undefined,
    servers: host === undefined ? [] : [{ host, port, schemes: tls ? /^(?:redis|valkey)s$/ : /^(?:redis|valkey)$/ }],
    names: given(user, socket, host === undefined ? port : undefined),
    secrets: secretsOf(connection),
  };
}
