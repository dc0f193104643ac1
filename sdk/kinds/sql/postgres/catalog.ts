import { inBatches } from '../../../../shared/lists.ts';
import type { Catalog, Counter, ForeignKey, Session, Table, Trigger } from '../dialect.ts';
import { idOf } from '../items.ts';
import { LOCKED, objects, RELATIONS, string } from './spelling.ts';

type Path = string[];

const columnNames = (table: string, numbers: string): string => `ARRAY(
  SELECT attname FROM unnest(${numbers}) WITH ORDINALITY AS k (number, place)
  JOIN pg_attribute ON attrelid = ${table} AND attnum = number ORDER BY place)`;

/** Sizes come from the files, which takes a lock on each table, so a table that is locked counts by its statistics. */
const TABLES = `WITH ${RELATIONS} SELECT path,
  CASE relkind WHEN 'r' THEN 'table' WHEN 'p' THEN 'parent' WHEN 'f' THEN 'foreign' ELSE 'view' END AS kind,
  NOT pg_table_is_visible(r.oid) AS "offPath",
  ARRAY(SELECT json_build_object('name', attname, 'type', '', 'generated', attgenerated <> '',
      'automatic', atthasdef OR attidentity <> '',
      'plain', atttypid = ANY ('{int2,int4,int8,text,varchar,uuid}'::regtype[]))
    FROM pg_attribute WHERE attrelid = r.oid AND attnum > 0 AND NOT attisdropped ORDER BY attnum) AS columns,
  coalesce((SELECT ${columnNames('r.oid', 'conkey')} FROM pg_constraint WHERE conrelid = r.oid AND contype = 'p'), '{}') AS key,
  EXISTS (SELECT FROM pg_index WHERE indrelid = r.oid AND (indisunique OR indisexclusion) AND NOT indisprimary) AS "otherUnique",
  ARRAY(SELECT to_json(c.path) FROM pg_inherits JOIN relations c ON c.oid = inhrelid WHERE inhparent = r.oid) AS children,
  ARRAY(SELECT attname FROM pg_attribute WHERE relkind = 'p' AND attrelid = r.oid AND attnum > 0
    AND EXISTS (SELECT FROM pg_partitioned_table WHERE partrelid = r.oid AND (attnum = ANY (partattrs) OR partexprs IS NOT NULL))
  ) AS steering,
  row_security_active(r.oid) AS screened,
  NOT (has_table_privilege(r.oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE')) AS denied,
  CASE WHEN r.oid IN (${LOCKED}) THEN relpages * 8192.0
    ELSE coalesce(pg_table_size(r.oid), 0) END AS bytes
FROM relations r WHERE relkind IN ('r', 'p', 'f', 'v', 'm')`;

const action = (column: string): string =>
  `CASE WHEN ${column} = 'c' THEN 'cascade' WHEN ${column} IN ('n', 'd') THEN 'set' END`;

const FOREIGN_KEYS = `WITH ${RELATIONS} SELECT c.path AS child, p.path AS parent, convalidated AS enforced,
  ${columnNames('conrelid', 'conkey')} AS columns, ${columnNames('confrelid', 'confkey')} AS "references",
  ${action('confdeltype')} AS "onDelete", ${action('confupdtype')} AS "onUpdate"
FROM pg_constraint JOIN relations c ON c.oid = conrelid JOIN relations p ON p.oid = confrelid
WHERE contype = 'f' AND conparentid = 0`;

/** A rule counts as a trigger with an unknown body. PostgreSQL's own triggers only set a column of their row. */
const TRIGGERS = `WITH ${RELATIONS}, firing AS (
  SELECT tgrelid AS relation, 'TRIGGER' AS kind, tgname AS own, tgenabled AS state,
    ARRAY(SELECT event FROM (VALUES (4, 'insert'), (8, 'delete'), (16, 'update'), (32, 'truncate')) AS e (bit, event)
      WHERE tgtype & bit > 0) AS events,
    CASE WHEN lanname = 'plpgsql' THEN prosrc WHEN proname ~ '^(tsvector_update_trigger|moddatetime$)' THEN '' END AS body
  FROM pg_trigger JOIN pg_proc p ON p.oid = tgfoid JOIN pg_language l ON l.oid = prolang WHERE NOT tgisinternal
  UNION ALL
  SELECT ev_class, 'RULE', rulename, ev_enabled, ARRAY['insert', 'update', 'delete'], NULL FROM pg_rewrite WHERE ev_type <> '1')
SELECT own AS name, path AS "table", events, body,
  CASE WHEN state = 'A' OR (state = 'R') = (current_setting('session_replication_role') = 'replica')
    THEN format('ALTER TABLE %s DISABLE %s %I;', name, kind, own) END AS pause,
  format('ALTER TABLE %s ENABLE %s %s %I;', name, CASE state WHEN 'A' THEN 'ALWAYS' WHEN 'R' THEN 'REPLICA' END, kind, own) AS resume
FROM firing JOIN relations r ON r.oid = relation WHERE state <> 'D'`;

/** A function that is not volatile cannot write. Nor do those of the extensions that make random values. */
const WRITERS = `FROM pg_proc p WHERE provolatile = 'v' AND pronamespace <> 'pg_catalog'::regnamespace AND NOT EXISTS (
  SELECT FROM pg_depend JOIN pg_extension e ON e.oid = refobjid
  WHERE classid = 'pg_proc'::regclass AND objid = p.oid AND extname IN ('pgcrypto', 'uuid-ossp'))`;

const SEQUENCES = `WITH ${RELATIONS} SELECT path, name, seqincrement::text AS step, ARRAY(
    SELECT DISTINCT jsonb_build_object('table', t.path, 'column', attname) FROM (
      SELECT refobjid, refobjsubid FROM pg_depend
      WHERE classid = 'pg_class'::regclass AND objid = s.oid AND deptype IN ('a', 'i')
      UNION SELECT adrelid, adnum FROM pg_depend JOIN pg_attrdef d ON d.oid = objid
      WHERE classid = 'pg_attrdef'::regclass AND refclassid = 'pg_class'::regclass AND refobjid = s.oid
    ) AS users JOIN relations t ON t.oid = refobjid JOIN pg_attribute ON attrelid = t.oid AND attnum = refobjsubid) AS feeds,
  has_table_privilege(s.oid, 'SELECT') AND has_schema_privilege(relnamespace, 'USAGE') AS readable,
  s.oid IN (${LOCKED}) AS locked
FROM relations s JOIN pg_sequence ON seqrelid = s.oid`;

export async function catalog(session: Session): Promise<Catalog> {
  const tables = await objects<Omit<Table, 'id' | 'children'> & { children: Path[] }>(session, TABLES);
  const keys = await objects<Omit<ForeignKey, 'child' | 'parent'> & { child: Path; parent: Path }>(
    session,
    FOREIGN_KEYS,
  );
  const triggers = await objects<Omit<Trigger, 'table'> & { table: Path }>(session, TRIGGERS);
  return {
    tables: new Map(
      tables.map((table) => [idOf(table.path), { ...table, id: idOf(table.path), children: table.children.map(idOf) }]),
    ),
    foreignKeys: keys.map((key) => ({ ...key, child: idOf(key.child), parent: idOf(key.parent) })),
    triggers: triggers.map((trigger) => ({ ...trigger, table: idOf(trigger.table) })),
    writers: new Set((await session.select(['lower(proname)'], WRITERS)).flat()),
  };
}

export async function counters(session: Session, skipped?: (id: string) => void): Promise<Counter[]> {
  type Sequence = {
    path: Path;
    name: string;
    step: string;
    readable: boolean;
    locked: boolean;
    feeds: { table: Path; column: string }[];
  };
  const all = (await objects<Sequence>(session, SEQUENCES)).filter(({ readable }) => readable);
  for (const { path, locked } of all) if (locked) skipped?.(idOf(path));
  const sequences = all.filter(({ locked }) => !locked);
  const positions: string[][] = [];
  for (const batch of inBatches(sequences, 200)) {
    const queries = batch.map(({ name }) => session.dialect.select(['last_value', 'is_called::text'], `FROM ${name}`));
    positions.push(...(await session.run(queries.join('\n'))));
  }
  return sequences.map(({ path, name, step, feeds }, at) => {
    const [last = '', called] = positions[at] ?? [];
    const used = String(BigInt(last) - (called === 'true' ? 0n : BigInt(step)));
    const restore = `DO ${string(`BEGIN PERFORM setval(${string(name)}, '${last}', ${called}); END`)};`;
    return {
      id: idOf(path),
      position: { used, restore, ...(step.startsWith('-') && { descends: true }) },
      feeds: feeds.map(({ table, column }) => ({ table: idOf(table), column })),
    };
  });
}
