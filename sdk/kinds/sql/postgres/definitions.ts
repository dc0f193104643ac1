import type { Definition, Schema, Session } from '../dialect.ts';
import { idOf } from '../items.ts';
import { LOCKED, objects, RELATIONS } from './spelling.ts';

/** Excludes objects that belong to an extension, since they are restored with it. */
const own = (catalog: string, oid: string): string =>
  `NOT EXISTS (SELECT FROM pg_depend WHERE classid = '${catalog}'::regclass AND objid = ${oid} AND deptype = 'e')`;

const role = (oid: string): string => `CASE ${oid} WHEN 0 THEN 'PUBLIC' ELSE ${oid}::regrole::text END`;

const grants = (acl: string, prefix: string, on: string, columns = "''"): string => `(
  SELECT string_agg(format('%sGRANT %s%s ON %s TO %s%s;', ${prefix}, privilege_type, ${columns}, ${on}, ${role('grantee')},
    CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END), ' ' ORDER BY ordinality) FROM aclexplode(${acl}) WITH ORDINALITY)`;

const grantees = (acl: string): string =>
  `(SELECT string_agg(DISTINCT ${role('grantee')}, ', ') FROM aclexplode(${acl}))`;

const collation = (oid: string, type: string): string => `(
  SELECT format(' COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_collation c
  WHERE c.oid = ${oid} AND c.oid <> (SELECT typcollation FROM pg_type base WHERE base.oid = ${type}))`;

/** To spell a definition, the server locks its relation, and those that a view, a rule or a policy reads. */
const BUSY = `busy AS (${LOCKED}),
locked AS (SELECT relation AS oid FROM busy UNION SELECT indrelid FROM pg_index JOIN busy ON relation = indexrelid
  UNION SELECT coalesce(ev_class, polrelid) FROM pg_depend JOIN busy ON refclassid = 'pg_class'::regclass AND refobjid = relation
    LEFT JOIN pg_rewrite w ON classid = 'pg_rewrite'::regclass AND objid = w.oid
    LEFT JOIN pg_policy p ON classid = 'pg_policy'::regclass AND objid = p.oid WHERE coalesce(ev_class, polrelid) IS NOT NULL)`;

const unlessLocked = (relation: string, spelling: string): string =>
  `CASE WHEN ${relation} NOT IN (SELECT oid FROM locked) THEN ${spelling} END`;

const SOURCES = `WITH ${RELATIONS}, ${BUSY},
schemas AS (SELECT * FROM pg_namespace n WHERE nspname !~ '^pg_' AND nspname <> 'information_schema' AND ${own('pg_namespace', 'n.oid')}),
rels AS (SELECT *, CASE relkind WHEN 'v' THEN 'VIEW' WHEN 'm' THEN 'MATERIALIZED VIEW' WHEN 'S' THEN 'SEQUENCE' ELSE 'TABLE' END AS word,
    (SELECT -count(*) FROM pg_partition_ancestors(r.oid)) AS height, array_to_string(reloptions, ', ') AS options
  FROM relations r WHERE relkind IN ('r', 'p', 'v', 'm', 'S') AND ${own('pg_class', 'r.oid')}),
attributes AS (SELECT a.*, ${unlessLocked('adrelid', 'pg_get_expr(adbin, adrelid)')} AS expression,
    concat(format_type(atttypid, atttypmod), ${collation('attcollation', 'atttypid')}) AS typed
  FROM pg_attribute a LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
  WHERE attnum > 0 AND NOT attisdropped AND attrelid IN (SELECT oid FROM relations)),
columns AS (SELECT a.*, path AS relation, path || attname::text AS path, name,
    format('ALTER TABLE %s ALTER %I', name, attname) AS altering,
    format('%I %s', attname, typed) || CASE attgenerated WHEN '' THEN ''
      ELSE format(' GENERATED ALWAYS AS (%s) %s', expression, CASE attgenerated WHEN 's' THEN 'STORED' END) END AS spelled
  FROM attributes a JOIN rels r ON r.oid = attrelid WHERE relkind IN ('r', 'p')),
sequences AS (SELECT r.*, seqtypid, deptype, refobjid, refobjsubid,
    format('INCREMENT %s MINVALUE %s MAXVALUE %s START %s CACHE %s %s CYCLE', seqincrement, seqmin, seqmax, seqstart, seqcache,
      CASE WHEN NOT seqcycle THEN 'NO' END) AS limits
  FROM rels r JOIN pg_sequence ON seqrelid = r.oid LEFT JOIN pg_depend
    ON classid = 'pg_class'::regclass AND objid = r.oid AND refclassid = classid AND deptype IN ('a', 'i')),
functions AS (SELECT p.*, p.oid::regprocedure::text AS name,
    ARRAY[nspname::text, concat(proname, '(', pg_get_function_arguments(p.oid), ') ', pg_get_function_result(p.oid))] AS path
  FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace
  WHERE pronamespace IN (SELECT oid FROM schemas) AND prokind IN ('f', 'p') AND ${own('pg_proc', 'p.oid')}),
types AS (SELECT t.*, t.oid::regtype::text AS name, ARRAY[nspname, typname]::text[] AS path
  FROM pg_type t JOIN schemas n ON n.oid = typnamespace WHERE ${own('pg_type', 't.oid')}
    AND (typtype IN ('e', 'd') OR typrelid IN (SELECT oid FROM relations WHERE relkind = 'c'))),
guarded AS (
  SELECT word, CASE word WHEN 'SEQUENCE' THEN word ELSE 'TABLE' END AS class, name, path, path AS relation, r.oid, relowner AS owner,
    coalesce(relacl, acldefault((CASE relkind WHEN 'S' THEN 's' ELSE 'r' END)::"char", relowner)) AS acl FROM rels r
  UNION ALL SELECT 'ROUTINE', 'ROUTINE', name, path, NULL, NULL, proowner, coalesce(proacl, acldefault('f', proowner)) FROM functions
  UNION ALL SELECT 'TYPE', 'TYPE', name, path, NULL, NULL, typowner, coalesce(typacl, acldefault('T', typowner)) FROM types
  UNION ALL SELECT 'SCHEMA', 'SCHEMA', quote_ident(nspname), ARRAY[nspname::text], NULL, NULL, nspowner,
    coalesce(nspacl, acldefault('n', nspowner)) FROM schemas)`;

const enabling = (
  state: string,
  what: string,
): string => `CASE WHEN ${state} <> 'O' THEN format(' ALTER TABLE ONLY %s %s %s;', name,
  CASE ${state} WHEN 'D' THEN 'DISABLE' WHEN 'A' THEN 'ENABLE ALWAYS' ELSE 'ENABLE REPLICA' END, ${what}) END`;

/** For each type of definition, a query with the fields of a `Definition`. Names are paths, which become ids. */
const QUERIES: Record<string, string> = {
  database: `SELECT ARRAY[datname] AS path, format('DROP DATABASE %I;', datname) AS drop,
    format('CREATE DATABASE %I TEMPLATE template0 OWNER %s ENCODING %L LC_COLLATE %L LC_CTYPE %L%s;', datname, datdba::regrole,
      pg_encoding_to_char(encoding), datcollate, datctype, CASE more ->> 'datlocprovider'
        WHEN 'i' THEN format(' LOCALE_PROVIDER icu ICU_LOCALE %L', coalesce(more ->> 'datlocale', more ->> 'daticulocale'))
        WHEN 'b' THEN format(' LOCALE_PROVIDER builtin BUILTIN_LOCALE %L', more ->> 'datlocale') END) AS create
    FROM pg_database d, to_jsonb(d) AS more WHERE datname = current_database()`,

  setting: `SELECT ARRAY[${role('setrole')}, key] AS path, format('%s RESET %I;', altering, key) AS drop,
      format('%s SET %I = %s;', altering, key, CASE WHEN key = 'search_path' THEN replace(value, '""', '''''') ELSE quote_literal(value) END) AS create
    FROM pg_db_role_setting JOIN pg_database d ON d.oid = setdatabase, unnest(setconfig) AS pair,
      split_part(pair, '=', 1) AS key, substr(pair, length(key) + 2) AS value,
      format('ALTER %sDATABASE %I', CASE WHEN setrole <> 0 THEN format('ROLE %s IN ', setrole::regrole) END, datname) AS altering
    WHERE datname = current_database()
    UNION ALL SELECT ARRAY['access'], format('REVOKE ALL ON DATABASE %I FROM %s; GRANT CONNECT, TEMPORARY ON DATABASE %1$I TO PUBLIC; GRANT ALL ON DATABASE %1$I TO %3$s;',
        datname, ${grantees('datacl')}, datdba::regrole),
      format('REVOKE ALL ON DATABASE %I FROM PUBLIC, %s; %s', datname, datdba::regrole, ${grants('datacl', "''", "format('DATABASE %I', datname)")})
    FROM pg_database WHERE datname = current_database() AND datacl <> acldefault('d', datdba)`,

  schema: `SELECT ARRAY[nspname] AS path, format('CREATE SCHEMA IF NOT EXISTS %I;', nspname) AS create,
    format('DROP SCHEMA %I;', nspname) AS drop FROM schemas`,

  extension: `SELECT ARRAY[extname] AS path, format('DROP EXTENSION %I;', extname) AS drop, e.oid::int8 AS order,
    format('CREATE EXTENSION IF NOT EXISTS %I SCHEMA %s VERSION %L;', extname, extnamespace::regnamespace, extversion) AS create
    FROM pg_extension e WHERE extname <> 'plpgsql'`,

  type: `SELECT path, format('DROP TYPE %s;', name) AS drop, t.oid::int8 AS order, CASE typtype
      WHEN 'e' THEN format('CREATE TYPE %s AS ENUM (%s);', name,
        (SELECT string_agg(quote_literal(enumlabel), ', ' ORDER BY enumsortorder) FROM pg_enum WHERE enumtypid = t.oid))
      WHEN 'c' THEN format('CREATE TYPE %s AS (%s);', name,
        (SELECT string_agg(format('%I %s', attname, typed), ', ' ORDER BY attnum) FROM attributes WHERE attrelid = typrelid))
      ELSE concat('CREATE DOMAIN ', name, ' AS ', format_type(typbasetype, typtypmod), ${collation('t.typcollation', 't.typbasetype')},
        ' DEFAULT ' || pg_get_expr(typdefaultbin, 0), CASE WHEN typnotnull THEN ' NOT NULL' END, ';') END AS create
    FROM types t`,

  sequence: `SELECT path, format('CREATE SEQUENCE %s AS %s %s;', name, seqtypid::regtype, limits) AS create,
    format('ALTER SEQUENCE %s AS %s %s;', name, seqtypid::regtype, limits) AS replace, format('DROP SEQUENCE IF EXISTS %s;', name) AS drop
    FROM sequences WHERE deptype IS DISTINCT FROM 'i'`,

  ownership: `SELECT s.path, relation, attname AS column, format('ALTER SEQUENCE IF EXISTS %s OWNED BY NONE;', s.name) AS drop,
    format('ALTER SEQUENCE %s OWNED BY %s.%I;', s.name, c.name, attname) AS create
    FROM sequences s JOIN columns c ON attrelid = refobjid AND attnum = refobjsubid WHERE deptype = 'a'`,

  function: `SELECT path, made AS create, made AS replace, format('DROP ROUTINE %s;', name) AS drop, f.oid::int8 AS order
    FROM functions f, concat(pg_get_functiondef(f.oid), ';') AS made`,

  table: `SELECT path, path AS relation, partitioning AS is, format('DROP TABLE IF EXISTS %s;', name) AS drop,
    format('CREATE TABLE %s (%s)%s;', name, spelled, partitioning) AS create
    FROM rels r LEFT JOIN (SELECT attrelid, string_agg(spelled, ', ' ORDER BY attnum) AS spelled FROM columns GROUP BY 1) AS c
      ON attrelid = r.oid, concat(' PARTITION BY ' || ${unlessLocked('r.oid', 'pg_get_partkeydef(r.oid)')}) AS partitioning
    WHERE relkind IN ('r', 'p')`,

  // An inherited column comes and goes with its parent's.
  column: `SELECT path, relation, attname AS column, true AS bundled, attnum AS order, spelled AS is,
    count(*) OVER (PARTITION BY attrelid ORDER BY attnum DESC) - 1 AS following,
    CASE attinhcount WHEN 0 THEN format('ALTER TABLE %s ADD %s;', name, spelled) ELSE '' END AS create,
    CASE attinhcount WHEN 0 THEN format('ALTER TABLE %s DROP %I;', name, attname) ELSE '' END AS drop,
    CASE WHEN attinhcount > 0 THEN '' WHEN attgenerated = '' THEN format('%s DROP EXPRESSION IF EXISTS; %1$s TYPE %s USING %I::text::%s;',
      altering, typed, attname, CASE atttypid WHEN 'bit'::regtype THEN 'varbit' ELSE format_type(atttypid, -1) END) END AS replace
    FROM columns`,

  default: `SELECT path, relation, attname AS column, format('ALTER TABLE ONLY %s ALTER %I SET DEFAULT %s;', name, attname, expression) AS create,
    format('ALTER TABLE ONLY %s ALTER %I DROP DEFAULT;', name, attname) AS drop FROM columns WHERE atthasdef AND attgenerated = ''`,

  'not null': `SELECT path, relation, attname AS column, altering || ' SET NOT NULL;' AS create, altering || ' DROP NOT NULL;' AS drop
    FROM columns WHERE attnotnull`,

  identity: `SELECT c.path, relation, attname AS column, altering || ' DROP IDENTITY IF EXISTS;' AS drop,
    format('%s ADD GENERATED %s AS IDENTITY (SEQUENCE NAME %s %s);', altering,
      CASE attidentity WHEN 'a' THEN 'ALWAYS' ELSE 'BY DEFAULT' END, s.name, limits) AS create
    FROM sequences s JOIN columns c ON attrelid = refobjid AND attnum = refobjsubid WHERE deptype = 'i'`,

  view: `SELECT path, path AS relation, r.oid::int8 AS order, format('DROP %s %s;', word, name) AS drop,
    format('CREATE %s %s%s AS %s%s;', word, name, ' WITH (' || options || ')', rtrim(${unlessLocked('r.oid', 'pg_get_viewdef(r.oid)')}, ';'),
      CASE WHEN NOT relispopulated THEN ' WITH NO DATA' END) AS create,
    ARRAY(SELECT DISTINCT to_jsonb(o.path) FROM pg_rewrite w JOIN pg_depend ON classid = 'pg_rewrite'::regclass AND objid = w.oid
      JOIN relations o ON o.oid = refobjid WHERE ev_class = r.oid AND o.oid <> r.oid) AS reads
    FROM rels r WHERE relkind IN ('v', 'm')`,

  // A partition's constraints come first, and the parent's then adopt them.
  constraint: `SELECT CASE contype WHEN 'f' THEN 'foreign key' END AS type, path || conname::text AS path, path AS relation, height AS order,
      format('ALTER TABLE %s ADD CONSTRAINT %I %s;', name, conname, ${unlessLocked('r.oid', 'pg_get_constraintdef(c.oid)')}) AS create,
      format('ALTER TABLE %s DROP CONSTRAINT IF EXISTS %I;', name, conname) AS drop
    FROM pg_constraint c JOIN rels r ON r.oid = conrelid WHERE contype IN ('c', 'p', 'u', 'x') OR (contype = 'f' AND conparentid = 0)
    UNION ALL SELECT NULL, path || conname::text, NULL, 0, format('ALTER DOMAIN %s ADD CONSTRAINT %I %s;', name, conname, pg_get_constraintdef(c.oid)),
      format('ALTER DOMAIN %s DROP CONSTRAINT %I;', name, conname)
    FROM pg_constraint c JOIN types t ON t.oid = contypid WHERE contype = 'c'`,

  index: `SELECT r.path || i.relname::text AS path, r.path AS relation, height AS order, format('DROP INDEX IF EXISTS %s;', i.name) AS drop,
    replace(${unlessLocked('r.oid', 'pg_get_indexdef(i.oid)')}, ' ON ONLY ' || r.name, ' ON ' || r.name) || ';' AS create
    FROM pg_index JOIN rels r ON r.oid = indrelid JOIN relations i ON i.oid = indexrelid
    WHERE NOT EXISTS (SELECT FROM pg_constraint WHERE conindid = i.oid AND contype IN ('p', 'u', 'x'))`,

  attachment: `SELECT c.path || p.path AS path, c.path AS relation, c.height AS order,
    CASE WHEN c.relispartition THEN format('ALTER TABLE %s ATTACH PARTITION %s %s;', p.name, c.name, ${unlessLocked('c.oid', 'pg_get_expr(c.relpartbound, c.oid)')})
      ELSE format('ALTER TABLE %s INHERIT %s;', c.name, p.name) END AS create,
    format(CASE WHEN c.relispartition THEN 'ALTER TABLE %s DETACH PARTITION %s;' ELSE 'ALTER TABLE %2$s NO INHERIT %1$s;' END, p.name, c.name) AS drop
    FROM pg_inherits JOIN rels c ON c.oid = inhrelid JOIN rels p ON p.oid = inhparent`,

  trigger: `SELECT path || tgname::text AS path, path AS relation, format('DROP TRIGGER %I ON %s;', tgname, name) AS drop,
    concat(${unlessLocked('r.oid', 'pg_get_triggerdef(t.oid)')}, ';', ${enabling('tgenabled', "format('TRIGGER %I', tgname)")}) AS create
    FROM pg_trigger t JOIN relations r ON r.oid = tgrelid WHERE NOT tgisinternal AND tgparentid = 0 AND r.oid IN (SELECT oid FROM rels)`,

  rule: `SELECT path || rulename::text AS path, path AS relation, format('DROP RULE %I ON %s;', rulename, name) AS drop,
    concat(${unlessLocked('r.oid', 'pg_get_ruledef(w.oid)')}, ${enabling('ev_enabled', "format('RULE %I', rulename)")}) AS create
    FROM pg_rewrite w JOIN rels r ON r.oid = ev_class WHERE ev_type <> '1'`,

  policy: `SELECT path || polname::text AS path, path AS relation, format('DROP POLICY %I ON %s;', polname, name) AS drop,
    format('CREATE POLICY %I ON %s AS %s FOR %s TO %s%s%s;', polname, name, CASE WHEN polpermissive THEN 'PERMISSIVE' ELSE 'RESTRICTIVE' END,
      CASE polcmd WHEN 'r' THEN 'SELECT' WHEN 'a' THEN 'INSERT' WHEN 'w' THEN 'UPDATE' WHEN 'd' THEN 'DELETE' ELSE 'ALL' END,
      (SELECT string_agg(${role('member')}, ', ') FROM unnest(polroles) AS member),
      ' USING (' || ${unlessLocked('r.oid', 'pg_get_expr(polqual, r.oid)')} || ')', ' WITH CHECK (' || ${unlessLocked('r.oid', 'pg_get_expr(polwithcheck, r.oid)')} || ')') AS create
    FROM pg_policy JOIN rels r ON r.oid = polrelid`,

  options: `SELECT path || label AS path, path AS relation, format('ALTER TABLE %s %s;', name, made) AS create,
    format('ALTER TABLE %s %s;', name, undone) AS drop
    FROM rels r, LATERAL (VALUES
      ('row security', relrowsecurity, 'ENABLE ROW LEVEL SECURITY', 'DISABLE ROW LEVEL SECURITY'),
      ('forced row security', relforcerowsecurity, 'FORCE ROW LEVEL SECURITY', 'NO FORCE ROW LEVEL SECURITY'),
      ('logging', relpersistence = 'u', 'SET UNLOGGED', 'SET LOGGED'),
      ('storage', options IS NOT NULL, format('SET (%s)', options), format('RESET (%s)', regexp_replace(options, '=[^,]*', '', 'g'))),
      ('replica identity', relreplident <> 'd', 'REPLICA IDENTITY ' || CASE relreplident WHEN 'f' THEN 'FULL' WHEN 'n' THEN 'NOTHING' ELSE (
        SELECT format('USING INDEX %I', i.relname) FROM pg_index JOIN pg_class i ON i.oid = indexrelid WHERE indrelid = r.oid AND indisreplident
      ) END, 'REPLICA IDENTITY DEFAULT')) AS o (label, given, made, undone)
    WHERE relkind IN ('r', 'p') AND given AND made IS NOT NULL`,

  // Privileges are never dropped separately from their object. A recreated object may get more by default than it had.
  access: `SELECT lower(class) || path AS path, relation, '' AS drop, (class = 'SEQUENCE')::int AS order, owning || granting AS is,
      concat(owning, revoking, ', ' || (SELECT string_agg(${grantees('defaclacl')}, ', ') FROM pg_default_acl), '; ', granting) AS create,
      concat(owning, revoking, '; ', granting) AS replace, concat(revoking, ', ' || ${grantees('acl')}, ', ' || members, ';') AS clear
    FROM guarded g, format('ALTER %s %s OWNER TO %s; ', word, name, owner::regrole) AS owning,
      format('REVOKE ALL ON %s %s FROM PUBLIC, %s', class, name, owner::regrole) AS revoking,
      LATERAL (SELECT string_agg(${grants('attacl', "''", 'g.name', "format(' (%I)', attname)")}, ' ' ORDER BY attname) AS narrow,
        string_agg(${grantees('attacl')}, ', ') AS members FROM pg_attribute WHERE attrelid = g.oid AND attacl IS NOT NULL AND NOT attisdropped) AS c,
      LATERAL (SELECT concat(${grants('acl', "''", "class || ' ' || name")}, narrow) AS granting) AS s`,

  'default access': `SELECT ARRAY[defaclrole::regrole::text, defaclnamespace::regnamespace::text, class] AS path,
      format('%sREVOKE ALL ON %s FROM %s; %s', altering, class, coalesce(${grantees('defaclacl')}, 'PUBLIC'), ${grants('usual', 'altering', 'class')}) AS drop,
      format('%sREVOKE ALL ON %s FROM PUBLIC, %s; %s', altering, class, defaclrole::regrole, ${grants('defaclacl', 'altering', 'class')}) AS create
    FROM pg_default_acl, LATERAL (SELECT
      format('ALTER DEFAULT PRIVILEGES FOR ROLE %s %s', defaclrole::regrole,
        CASE WHEN defaclnamespace <> 0 THEN format('IN SCHEMA %s ', defaclnamespace::regnamespace) END) AS altering,
      CASE WHEN defaclnamespace = 0 THEN acldefault(translate(defaclobjtype::text, 'S', 's')::"char", defaclrole) END AS usual,
      CASE defaclobjtype WHEN 'r' THEN 'TABLES' WHEN 'S' THEN 'SEQUENCES' WHEN 'f' THEN 'FUNCTIONS' WHEN 'T' THEN 'TYPES' ELSE 'SCHEMAS' END AS class) AS d`,

  comment: `SELECT ARRAY[o.type, o.identity] AS path, (SELECT path FROM rels WHERE classoid = 'pg_class'::regclass AND oid = objoid) AS relation,
      format('COMMENT ON %s IS %L;', subject, description) AS create, format('COMMENT ON %s IS NULL;', subject) AS drop
    FROM pg_description, pg_identify_object(classoid, objoid, objsubid) AS o, LATERAL (SELECT CASE
      WHEN o.type LIKE '% column' THEN 'COLUMN ' || o.identity WHEN o.type = 'table constraint' THEN 'CONSTRAINT ' || o.identity
      WHEN o.type = 'domain constraint' THEN 'CONSTRAINT ' || replace(o.identity, ' on ', ' ON DOMAIN ')
      ELSE upper(replace(o.type, 'composite ', '')) || ' ' || o.identity END AS subject) AS s
    WHERE (objoid >= 16384 OR objoid IN (SELECT oid FROM schemas)) AND o.type NOT IN ('extension', 'large object')
      AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = classoid AND objid = objoid AND deptype = 'e')`,
};

/** Where to find the kinds of object that have no query above. */
const UNSAVED: Record<string, [catalog: string, condition?: string]> = {
  aggregates: ['pg_proc', "prokind IN ('a', 'w')"],
  casts: ['pg_cast'],
  collations: ['pg_collation'],
  'event triggers': ['pg_event_trigger'],
  'extended statistics': ['pg_statistic_ext'],
  'foreign servers and tables': ['pg_foreign_server'],
  'large objects': ['pg_largeobject_metadata'],
  operators: ['pg_operator'],
  publications: ['pg_publication'],
  'range types': ['pg_type', "typtype = 'r'"],
  'text search configurations': ['pg_ts_config'],
};

type Found = Omit<Definition, 'id' | 'relation' | 'reads'> & {
  path: string[];
  relation?: string[];
  reads?: string[][];
};

export async function definitions(session: Session): Promise<Schema> {
  // With an empty search path, the server spells every name in full.
  const [[searchPath = ''] = []] = await session.select(["quote_literal(current_setting('search_path'))"]);
  await session.run("SET LOCAL search_path = '';");
  const queries = Object.entries(QUERIES).map(
    ([type, query]) => `SELECT '${type}' AS usual, to_json(q) AS fields FROM (${query}) AS q`,
  );
  const locks = "SELECT 'locked', json_build_object('path', path) FROM relations JOIN locked USING (oid)";
  const all = `${SOURCES} ${[...queries, locks].join(' UNION ALL ')}`;
  const found = (await objects<{ usual: string; fields: Found }>(session, all)).map(
    ({ usual, fields: { type = usual, path, relation, reads, ...rest } }): Definition => ({
      type,
      id: idOf(path),
      ...rest,
      ...(relation && { relation: idOf(relation) }),
      ...(reads && { reads: reads.map(idOf) }),
    }),
  );
  const others = Object.entries(UNSAVED).map(
    ([label, [catalog, condition = 'true']]) =>
      `SELECT '${label}' AS label, sum(o.oid::int8) AS oids FROM ${catalog} o
      WHERE o.oid >= 16384 AND ${condition} AND ${own(catalog, 'o.oid')} HAVING count(*) > 0`,
  );
  const unsaved = await session.select(
    ['label', 'oids'],
    `FROM (${others.join(' UNION ALL ')}) AS others ORDER BY label`,
  );
  await session.select([`set_config('search_path', ${searchPath}, true)`]);

  const locked = new Set(found.filter(({ type }) => type === 'locked').map(({ id }) => id));
  const labels = unsaved.map(([label = '']) => label);
  return {
    definitions: found.filter(({ type, relation = '' }) => type !== 'locked' && !locked.has(relation)),
    unread: found.flatMap(({ type, id, relation = '' }) =>
      locked.has(relation) ? [{ type, id, relation, locked: true }] : [],
    ),
    unsaved: labels,
    // What is written into a large object does not show in any catalog that every user may read.
    stamp: labels.includes('large objects') ? undefined : String(unsaved),
  };
}
