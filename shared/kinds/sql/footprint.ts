import type { Reference } from '../../protocol/servers/reference.ts';
import { type Footprint, given, hasOthers, secretsOf } from '../footprint.ts';
import { SqlTarget } from './target.ts';

const SCHEMES = { postgres: /^postgres/, mysql: /^(?:mysql|mariadb)/ };
const LITERAL = /^(?:-?\d+|'(?:[^'\\]|'')*')$/;

/** The driver checks each filter itself, so the effects matter only for the values of an `INSERT`. */
export function footprint(target: unknown): Footprint | string {
  const { connection, effects, allBut } = SqlTarget.parse(target);
  const values = effects.flatMap((effect) => (effect.does === 'insert' ? (effect.rows ?? []).flat() : []));
  if (values.some((value) => value !== null && !LITERAL.test(value))) return 'a value of its rows is no plain literal';
  if (allBut) return 'it takes every database of a server';
  const { engine, database, settings, password, login, relay, beyond } = connection;
  const indirect = Boolean(relay || beyond || (login && 'server' in login));
  if (engine === 'sqlite')
    return { way: connection, intricate: indirect || !database || hasOthers(settings), paths: given(database) };
  const { host, port, user, sslmode } = settings;
  return {
    way: connection,
    // libpq takes a database name with `=` or `://` for a whole connection string.
    intricate:
      indirect ||
      hasOthers(settings, 'host', 'port', 'user', 'sslmode', 'protocol', 'no-defaults') ||
      /^-|=|:\/\//.test(database ?? '') ||
      (host ?? database) === undefined,
    servers: host === undefined ? [] : [{ host, port, schemes: SCHEMES[engine] }],
    names: given(user, sslmode, ...(host === undefined ? [database, port] : [])),
    secrets: secretsOf({ password, login: login as Reference | undefined }),
  };
}
