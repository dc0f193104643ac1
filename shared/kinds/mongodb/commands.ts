import { isNeverTable } from '../../privacy/never.ts';
import { commandLine } from '../../shell/quote.ts';
import { passwordWord } from '../common/reference-commands.ts';
import { failing } from '../common/script-commands.ts';
import type { KindCommands } from '../kind.ts';
import { urlOf } from './address.ts';
import type { MongoConnection, MongoTarget } from './target.ts';

/** The plain form is the engine's own archive of the whole collection, database or server. */
export const mongodb: KindCommands<MongoTarget> = {
  kind: 'mongodb',
  guard({ effects }, { tables }) {
    const [{ database = '', collection } = {}] = effects;
    const isOne = collection && effects.every((one) => one.database === database && one.collection === collection);
    if (tables.length === 0 || (isOne && !isNeverTable(tables, [database, collection]))) return undefined;
    return failing('its archive may hold a collection that is never captured, by policy');
  },
  command({ connection, effects }) {
    if (connection.beyond) return undefined;
    const common = (part: 'database' | 'collection'): string | undefined =>
      effects.every((effect) => effect[part] === effects[0]?.[part]) ? effects[0]?.[part] : undefined;
    const [database, collection] = [common('database'), common('collection')];
    const narrower = collection === undefined ? [] : [`--collection=${collection}`];
    return loggedIn(connection, 'mongodump', database === undefined ? [] : [`--db=${database}`, ...narrower]);
  },
  restore: ({ connection }) => loggedIn(connection, 'mongorestore', ['--drop']),
};

/** Passes the password in a config file, so that it does not show in the process list. */
function loggedIn(connection: MongoConnection, program: string, more: string[]): string {
  const { user, srv, options } = connection;
  // With --db, the tools would look for the user there.
  const url = urlOf({ ...connection, options: { ...(user && !srv && { authSource: 'admin' }), ...options } });
  const login = user === undefined ? [] : [`--username=${user}`];
  const line = commandLine([program, '--quiet', `--uri=${url}`, ...login, '--archive', ...more]);
  const password = passwordWord(connection);
  return password ? `p=${password}; ${line} --config=/dev/fd/3 3<<END\npassword: |-\n  $p\nEND` : line;
}
