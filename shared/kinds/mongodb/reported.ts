import type { Effect } from '../../protocol/planning/effect.ts';
import {
  addressText,
  nothingPlanned,
  plannedLogin,
  savedTargets,
  serverKey,
  withReference,
} from '../common/reported.ts';
import type { Planned, WatchedCall } from '../kind.ts';
import type { MongoConnection, MongoEffect, MongoTarget } from './target.ts';

/** Saves the database that a watched program may write to, unless the call has saved it whole already. */
export function reportedMongo(effect: Effect, call: WatchedCall): Planned | undefined {
  if (effect.does !== 'database' || effect.engine !== 'mongodb') return undefined;
  const { address, database, user, password, settings: options = {} } = effect;
  const isWhole = (saved: MongoEffect): boolean =>
    saved.does === 'anything' && saved.collection === undefined && (saved.database ?? database) === database;
  const isSaved = savedTargets<MongoTarget>(call, 'mongodb').some(
    ({ connection, effects }) => connection.hosts.map(serverOf).includes(serverKey(address)) && effects.some(isWhole),
  );
  if (isSaved || database === '') return nothingPlanned();
  const login = { ...(user && { user }), ...(password && { password }) };
  const connection = withReference<MongoConnection>(call, { hosts: [addressText(address)], options, ...login });
  const target: MongoTarget = { connection, effects: [{ does: 'anything', database }] };
  return plannedLogin(effect, { kind: 'mongodb', target });
}

function serverOf(place: string): string {
  const [, host, port] = /^\[?(.*?)\]?:(\d+)$/.exec(place) ?? [];
  return serverKey(host === undefined ? { socket: place } : { host, port: Number(port) });
}
