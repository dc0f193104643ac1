import { readStatement } from './statement.ts';
import { statementsOf } from './tokens.ts';

/** What starts every read that is sent through an MCP server's own SQL tool. */
export const READ_ONLY = 'SET TRANSACTION READ ONLY;';

/** Sent first, because in MySQL `READ_ONLY` would apply to the connection's next statement, whoever sends it. */
export const WHICH_ENGINE = 'SELECT version()';

/** Allowed settings: those that affect how values are read, and timeouts. */
const SETTINGS =
  /^(?:client_encoding|client_min_messages|standard_conforming_strings|datestyle|intervalstyle|extra_float_digits|bytea_output|timezone|jit|search_path|\w+_timeout)$/;

/** Whether some PostgreSQL is one query, in a transaction that cannot write, with nothing that acts outside it. */
export function isRelayedRead(text: string): boolean {
  if (!text.startsWith(READ_ONLY)) return text === WHICH_ENGINE;
  const statements = statementsOf(text.slice(READ_ONLY.length), 'postgres');
  const query = statements.pop();
  const onlySettings = statements.every(
    ([set, local, name]) => set?.is === 'set' && local?.is === 'local' && SETTINGS.test(name?.is ?? ''),
  );
  return onlySettings && query?.[0]?.is === 'select' && readStatement(query, 'postgres').doubt === undefined;
}
