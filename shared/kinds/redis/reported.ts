import type { Effect } from '../../protocol/planning/effect.ts';
import { nothingPlanned, plannedLogin, savedTargets, serverKey, withReference } from '../common/reported.ts';
import type { Planned, WatchedCall } from '../kind.ts';
import type { RedisConnection, RedisTarget } from './target.ts';

/** Saves the database that a watched program may write to, unless the call has saved it whole already. */
export function reportedRedis(effect: Effect, call: WatchedCall): Planned | undefined {
  if (effect.does !== 'database' || effect.engine !== 'redis') return undefined;
  const { address, database, user, password, settings: { tls, cacert, cert, key } = {} } = effect;
  const connection = withReference<RedisConnection>(call, {
    client: 'redis-cli',
    ...('socket' in address ? address : { host: address.host, port: String(address.port) }),
    ...(tls && { tls: { ...(cacert && { cacert }), ...(cert && { cert }), ...(key && { key }) } }),
    ...(user && { user }),
    ...(password && { password }),
  });
  // A step that expects only removals takes a new key for someone else's.
  const isSaved = savedTargets<RedisTarget>(call, 'redis').some(
    ({ connection: earlier, databases, onlyRemoves }) =>
      serverOf(earlier) === serverOf(connection) && !onlyRemoves && (!databases || databases[database ?? ''] === true),
  );
  if (isSaved || (database !== undefined && !/^\d+$/.test(database))) return nothingPlanned();
  const target: RedisTarget = { connection, ...(database && { databases: { [database]: true } }) };
  return plannedLogin(effect, { kind: 'redis', target });
}

function serverOf({ host = 'localhost', port = '6379', socket }: RedisConnection): string {
  return serverKey(socket === undefined ? { host, port: Number(port) } : { socket });
}
