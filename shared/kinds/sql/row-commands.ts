import { quote } from '../../shell/quote.ts';
import { READ_CHOICE, SCRATCH, TAB } from '../common/script-commands.ts';
import type { Itemised } from '../kind.ts';
import { placeOf } from './connections.ts';
import type { Effect, SqlTarget } from './target.ts';

/** PostgreSQL's rows as items, through psql alone. It saves the tables that a statement reaches, and no others. */

/** A table is listed row by row if it has a primary key and at most this many. Any other is one item. */
const MOST_LISTED_ROWS = 50_000;
const ROW_EFFECTS: Effect['does'][] = ['delete', 'update', 'insert', 'truncate', 'count', 'set', 'call'];

/** Rows travel as text, so every script must spell values alike. */
const SETTINGS = `SET client_encoding = 'UTF8'; SET DateStyle = 'ISO, MDY'; SET IntervalStyle = 'postgres'; SET TimeZone = 'UTC'; SET extra_float_digits = 3; SET bytea_output = 'hex'; SET row_security = off; SET standard_conforming_strings = on; SET client_min_messages = 'error'`;
const USER_TABLES = `pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace WHERE n.nspname !~ '^(pg_|information_schema$)'`;
const NAME = `format('%I.%I', n.nspname, c.relname)`;
/** An expression for the primary key of the row `t`, as text. Null for a table that has none. */
const KEY = `(SELECT 'ROW(' || string_agg(format('t.%I', attname), ', ' ORDER BY attnum) || ')::text' FROM pg_index i JOIN pg_attribute a ON attrelid = indrelid AND attnum = ANY (indkey) WHERE indrelid = c.oid AND indisprimary)`;

function literal(text: string): string {
  return `'${text.replaceAll("'", "''")}'`;
}

/** Shell patterns as one regular expression, which PostgreSQL and `grep -E` read alike. */
export function expressionOf(patterns: readonly string[]): string {
  const translate = (part: string): string => {
    if (part === '*' || part === '?') return part === '*' ? '.*' : '.';
    if (part.length > 2) return part.replace(/^\[!/, '[^');
    return (part.at(-1) as string).replace(/[.*+?^${}()|[\]\\]/, '\\$&');
  };
  return `^(${patterns.map((pattern) => pattern.replace(/\[[!^]?.(?:\[:\w+:\]|[^\]])*\]|\\?./gs, translate)).join('|')})$`;
}

export function changesOnlyRows({ effects, allBut }: SqlTarget): boolean {
  return !allBut && effects.some((one) => 'table' in one) && effects.every(({ does }) => ROW_EFFECTS.includes(does));
}

/**
 * Defines `saved`: the tables that are named, and those that foreign keys and partitions lead to. A trigger, a rule or
 * a function may write anywhere, so with one of those it is all tables.
 */
function savedTables({ effects }: SqlTarget, never: readonly string[]): string {
  const names = (list: string[]): string => `ANY (ARRAY[${list.map(literal).join(', ')}]::name[])`;
  const tables = effects.flatMap((effect) => ('table' in effect ? (effect.table.at(-1) ?? []) : []));
  const functions = effects.flatMap((effect) => (effect.does === 'call' ? effect.names : []));
  const follows = effects.some(({ does }) => does === 'truncate')
    ? 'true'
    : `confdeltype::text || confupdtype::text ~ '[cnd]'`;
  const pattern = literal(expressionOf(never));
  return `WITH RECURSIVE edges (a, b) AS (SELECT confrelid, conrelid FROM pg_constraint WHERE contype = 'f' AND ${follows} UNION SELECT inhparent, inhrelid FROM pg_inherits),
reached (id) AS (SELECT c.oid FROM ${USER_TABLES} AND c.relname = ${names(tables)} UNION SELECT b FROM edges JOIN reached ON a = id),
saved AS (SELECT ${NAME} AS name, ${KEY} AS key, c.oid IN (TABLE reached) AS named, has_table_privilege(c.oid, 'SELECT') AS readable,
  ${never.length > 0 ? `c.relname ~* ${pattern} OR n.nspname || '.' || c.relname ~* ${pattern}` : 'false'} AS never
FROM ${USER_TABLES} AND c.relkind = 'r' AND (c.oid IN (TABLE reached)
  OR EXISTS (SELECT FROM pg_trigger WHERE tgrelid IN (TABLE reached) AND NOT tgisinternal)
  OR EXISTS (SELECT FROM pg_rewrite WHERE ev_class IN (TABLE reached))
  OR EXISTS (SELECT FROM pg_proc WHERE proname = ${names(functions)} AND provolatile = 'v' AND pronamespace <> 'pg_catalog'::regnamespace)))`;
}

/** For each table, a query that prints its lines. The pins are the server, and the tables that were listed by row. */
function listing(place: string): string {
  const sum = `count(*) || '.' || coalesce(sum(('x' || left(md5(ROW(t.*)::text), 15))::bit(60)::bigint), 0)`;
  return String.raw`SELECT CASE WHEN NOT readable THEN format('SELECT %L', '!unreadable' || mark || E'\t' || label)
WHEN never THEN format($q$SELECT %L || count(*) || %L FROM ONLY %s$q$, '!excluded' || mark, E'\t' || label, name)
ELSE format($q$WITH way AS (SELECT %s AS by_row)
  SELECT %L FROM way WHERE by_row
  UNION ALL SELECT md5(ROW(t.*)::text) || %L || replace(%s, chr(10), chr(1)) FROM ONLY %s t WHERE (TABLE way)
  UNION ALL SELECT ${sum} || %L FROM ONLY %5$s t WHERE NOT (TABLE way) HAVING NOT (TABLE way)$q$,
  CASE WHEN key IS NULL OR NOT named THEN 'false'
    WHEN :'pins' <> '' THEN (name = ANY (string_to_array(:'pins', chr(10))))::text
    ELSE format('(SELECT count(*) FROM (SELECT FROM ONLY %s LIMIT ${MOST_LISTED_ROWS + 1}) some_rows) <= ${MOST_LISTED_ROWS}', name) END,
  E'#\t' || name, E'\t' || label || '/', coalesce(key, 'NULL'), name, E'\t' || label) END
FROM (SELECT *, ${literal(place)} || name AS label, CASE WHEN named THEN ':' ELSE '?' END AS mark FROM saved) tables
UNION ALL SELECT CASE WHEN :'pins' = '' OR server = ANY (string_to_array(:'pins', chr(10))) THEN format('SELECT %L', E'#\t' || server)
  ELSE format('DO %L', format('BEGIN RAISE %L, %L; END', 'the variables now lead to %, and not to the database that was saved', server)) END
FROM format('%s:%s/%s', :'HOST', :'PORT', :'DBNAME') server \gexec`;
}

/** Lines of COPY: a table's name and one of its rows, or `#` and a sequence's position. */
const DUMP = String.raw`SELECT format('COPY (SELECT %L, ROW(t.*)::text FROM ONLY %s t) TO STDOUT', name, name) FROM saved WHERE readable AND NOT never
UNION ALL SELECT $q$COPY (SELECT '#', format('%s %I.%I', last_value, schemaname, sequencename) FROM pg_sequences WHERE last_value IS NOT NULL) TO STDOUT$q$ \gexec`;

/**
 * Writes the chosen rows in one statement, so that foreign keys are checked at its end, and with triggers off where the
 * user may. It is rolled back if the server changed any other row along with them.
 */
function reverting(place: string): string {
  const columns = (spelled: string, more = ''): string =>
    `(SELECT string_agg(format('${spelled}', attname), ', ' ORDER BY attnum) FROM pg_attribute WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND attgenerated = ''${more})`;
  const settable = ` AND attidentity <> 'a'`;
  return `DO $undo$ DECLARE r record; g record; wanted text; written bigint := 0; more bigint;
  deletes text[]; updates text[]; inserts text[]; enables text[] := '{}'; statement text;
BEGIN
  CREATE TEMP TABLE chosen AS SELECT substr(line, length(${literal(place)}) + 1) AS key FROM unregret_saved WHERE name = '';
  FOR r IN SELECT c.oid, ${NAME} AS name, ${KEY} AS key, ${columns('%I')} AS columns, ${columns('(o.v).%I')} AS saved,
    ${columns('%I', settable)} AS set_columns, ${columns('(o.v).%I', settable)} AS set_saved
    FROM ${USER_TABLES} AND c.relkind = 'r' AND EXISTS (SELECT FROM chosen WHERE starts_with(key || '/', ${NAME} || '/'))
  LOOP
    wanted := CASE WHEN r.name IN (TABLE chosen) THEN 'true' ELSE format('%L || replace(%s, chr(10), chr(1)) IN (TABLE chosen)', r.name || '/', r.key) END;
    r.key := coalesce(r.key, 'NULL::text');
    EXECUTE format('CREATE TEMP TABLE old_%s AS SELECT %s AS k, s.v FROM (SELECT line::%s AS v FROM unregret_saved WHERE name = %L OFFSET 0) s, LATERAL (SELECT (s.v).*) t WHERE %s', r.oid, r.key, r.name, r.name, wanted);
    EXECUTE format('ANALYZE old_%s', r.oid);
    FOR g IN SELECT tgname FROM pg_trigger WHERE tgrelid = r.oid AND NOT tgisinternal AND tgenabled = 'O' LOOP BEGIN
      EXECUTE format('ALTER TABLE ONLY %s DISABLE TRIGGER %I', r.name, g.tgname);
      enables := enables || format('ALTER TABLE ONLY %s ENABLE TRIGGER %I', r.name, g.tgname);
    EXCEPTION WHEN insufficient_privilege THEN NULL; END; END LOOP;
    deletes := deletes || format('DELETE FROM ONLY %s t WHERE %s AND NOT EXISTS (SELECT FROM old_%s o WHERE o.k = %s)', r.name, wanted, r.oid, r.key);
    IF r.set_columns IS NOT NULL THEN
      updates := updates || format('UPDATE ONLY %s t SET (%s) = ROW(%s) FROM old_%s o WHERE o.k = %s AND ROW(t.*)::text <> o.v::text', r.name, r.set_columns, r.set_saved, r.oid, r.key);
    END IF;
    inserts := inserts || format('INSERT INTO %s (%s) OVERRIDING SYSTEM VALUE SELECT %s FROM old_%s o WHERE NOT EXISTS (SELECT FROM ONLY %1$s t WHERE o.k = %5$s)', r.name, r.columns, r.saved, r.oid, r.key);
  END LOOP;
  IF deletes IS NULL THEN RAISE 'its table is gone'; END IF;
  SELECT 'WITH ' || string_agg(format('w%s AS (%s RETURNING 1)', at, one), ', ' ORDER BY at) || ' SELECT ' || string_agg(format('(SELECT count(*) FROM w%s)', at), ' + ' ORDER BY at)
    INTO statement FROM unnest(deletes || updates || inserts) WITH ORDINALITY AS writes (one, at);
  EXECUTE statement INTO written;
  SET CONSTRAINTS ALL IMMEDIATE;
  SELECT sum(n_tup_ins + n_tup_upd + n_tup_del) - written INTO more FROM pg_stat_xact_user_tables WHERE schemaname !~ '^pg_';
  IF more > 0 THEN RAISE 'it would change % other rows too, through a foreign key or a trigger', more; END IF;
  FOREACH statement IN ARRAY enables LOOP EXECUTE statement; END LOOP;
  PERFORM setval(id, last) FROM (SELECT to_regclass(substr(line, strpos(line, ' ') + 1)) AS id, split_part(line, ' ', 1)::bigint AS last FROM unregret_saved WHERE name = '#' OFFSET 0) s
    WHERE CASE WHEN has_sequence_privilege(id, 'UPDATE') AND EXISTS (SELECT FROM pg_depend WHERE objid = id AND to_regclass('old_' || refobjid) IS NOT NULL)
    THEN last > coalesce(pg_sequence_last_value(id), 0) END;
END $undo$`;
}

/** `psql` gives a line that logs in and passes these further arguments. */
export function rowCommands(
  target: SqlTarget,
  never: readonly string[],
  psql: (...args: string[]) => string,
): Itemised {
  const place = `${placeOf(target.connection)}/`;
  const start = psql('-c', SETTINGS, '-c', 'BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY');
  const read = (query: string): string =>
    `printf '%s\\n' ${quote(`${savedTables(target, never)}\n${query}`)} | ${start}`;
  const load = 'CREATE TEMP TABLE unregret_saved (name text, line text)';
  const statements = [SETTINGS, load, 'COPY unregret_saved FROM STDIN', reverting(place)];
  return {
    list: `pins=$(sed -n 's/^#${TAB}//p')\n${read(listing(place))} -v "pins=$pins" -f -`,
    command: `${read(DUMP)} -f -`,
    revert: String.raw`${SCRATCH}
${READ_CHOICE}
cr=$(printf '\r'); cut -f2- "$t/chosen" | sed "s/[\\\\${TAB}$cr]/\\\\&/g; s/^/${TAB}/" | cat - "$t/saved" | ${psql('-1', ...statements.flatMap((one) => ['-c', one]))}`,
  };
}
