import type { Session } from '../dialect.ts';

export function name(identifier: string): string {
  return `"${identifier.replaceAll('"', '""')}"`;
}

/** The escaped form means the same under every setting. */
export function string(text: string): string {
  return `E'${text.replace(/['\\]/g, '$&$&')}'`;
}

/** Every relation outside the system's schemas, with its name as a path. */
export const RELATIONS = `relations AS (
  SELECT c.*, ARRAY[n.nspname, c.relname]::text[] AS path, format('%I.%I', n.nspname, c.relname) AS name
  FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
  WHERE n.nspname !~ '^pg_' AND n.nspname <> 'information_schema')`;

/** The relations that another session has locked against readers, or waits to. */
export const LOCKED = `SELECT relation FROM pg_locks WHERE mode = 'AccessExclusiveLock' AND relation IS NOT NULL
  AND pid IS DISTINCT FROM pg_backend_pid() AND database = (SELECT oid FROM pg_database WHERE datname = current_database())`;

/** The rows of a query as objects, without the fields that are NULL. */
export async function objects<T>(session: Session, query: string): Promise<T[]> {
  const rows = await session.select(['json_strip_nulls(to_json(found))'], `FROM (${query}) AS found`);
  return rows.map(([json = '']) => JSON.parse(json));
}
