import type { Engine } from '../../protocol/servers/database.ts';
import { Cursor } from './cursor.ts';
import { definition } from './definitions.ts';
import { actsOutside, doubtfulCalls } from './functions.ts';
import type { Effect } from './target.ts';
import { identifierOf, type Token } from './tokens.ts';
import { namesOf, WRITES } from './writes.ts';

/** What a statement does. */
export interface Reading {
  /** In the database that the session uses. */
  effects: Effect[];
  /** Other databases that it makes, removes or changes as a whole. */
  databases?: string[];
  /** The statement drops those `databases`. */
  drops?: boolean;
  /** What the statement is known to destroy that no backup holds. */
  loses?: string;
  /** The database of its effects, if that is not the session's. */
  within?: string;
  /** The database that later statements use. */
  use?: string;
  /** Why the statement may do more than is listed here. */
  doubt?: string;
}

const DEEPEST = 32;
const NOTHING: Reading = { effects: [] };
const oneOf = (words: string): RegExp => new RegExp(`^(?:${words.trim().replace(/\s+/g, '|')})$`);

const QUERIES = oneOf('select values table declare');
const HARMLESS = oneOf(`show begin start commit end rollback abort savepoint release lock unlock listen unlisten fetch
  move close deallocate checkpoint analyze analyse vacuum reindex optimize check checksum flush help status warnings
  notify kill`);
const HARMLESS_SETTING = oneOf(`statement_timeout lock_timeout idle_in_transaction_session_timeout transaction
  constraints client_min_messages work_mem maintenance_work_mem application_name session_replication_role
  foreign_key_checks unique_checks sql_safe_updates autocommit`);
/** Pragmas that take an argument but store nothing. */
const PASSING_PRAGMA = oneOf(`foreign_keys defer_foreign_keys busy_timeout cache_size synchronous temp_store query_only
  table_info table_xinfo table_list index_list index_info index_xinfo foreign_key_list foreign_key_check integrity_check
  quick_check wal_checkpoint legacy_alter_table`);

/** What the server holds outside any database, by the word after DROP. */
const UNSAVED_OBJECTS = new Map([
  ['role', 'a role'],
  ['group', 'a role'],
  ['user', 'a user'],
]);

export function readStatement(tokens: readonly Token[], engine: Engine, depth = 0): Reading {
  const sql = new Cursor(tokens, engine);
  if (depth > DEEPEST || tokens.some(({ kind }) => kind === 'broken')) return unreadable('a statement');
  sql.skip('(');
  const verb = sql.next ?? '';
  sql.take(verb);
  const inner = (part: readonly Token[]): Reading => readStatement(part, engine, depth + 1);

  if (Object.hasOwn(WRITES, verb)) {
    const effects = WRITES[verb]?.(sql);
    return effects ? withCalls(effects, sql) : unreadable(`this ${verb.toUpperCase()}`);
  }
  if (QUERIES.test(verb)) return query(sql);
  // MariaDB runs a statement inside ANALYZE, SET STATEMENT and BEGIN NOT ATOMIC.
  const wraps =
    engine === 'mysql' &&
    /^(?:analyze|set|begin)$/.test(verb) &&
    sql.has('atomic statement delete update insert replace');
  if (wraps) return unreadable(`what ${verb.toUpperCase()} runs`);
  if (HARMLESS.test(verb)) return sql.has('into prepared') ? beyond(verb.toUpperCase()) : NOTHING;
  switch (verb) {
    case 'with':
      return common(sql, inner);
    case 'explain':
    case 'describe':
    case 'desc':
      if (!sql.has('analyze analyse')) return NOTHING;
      sql.group();
      sql.skip('analyze analyse verbose');
      return inner(sql.until());
    case 'create':
    case 'alter':
    case 'drop':
      return { ...define(verb, sql), within: engine === 'mysql' ? qualifierOf(sql) : undefined };
    case 'rename':
      return sql.take('user') ? beyond('RENAME USER') : reaching(renamedTables(sql), engine);
    case 'call':
      return reaching([sql.name()], engine);
    case 'do':
      return { effects: [{ does: 'anything' }] };
    case 'comment':
    case 'grant':
    case 'revoke':
      return engine === 'postgres' && sql.has('on') && !sql.has('database role tablespace')
        ? { effects: [{ does: 'define' }] }
        : beyond(verb.toUpperCase());
    case 'copy':
      return copy(sql, inner);
    case 'set':
    case 'reset':
    case 'discard':
      if (sql.has('global persist password master')) return beyond('a setting of the server');
      sql.skip('session local @');
      return HARMLESS_SETTING.test(sql.next ?? '') ? NOTHING : withCalls([{ does: 'set' }], sql);
    case 'pragma':
      return pragma(sql);
    case 'use':
      return { effects: [], use: sql.name()?.[0] };
    default:
      return unreadable(/^[a-z]{1,16}$/.test(verb) ? verb.toUpperCase() : 'a statement');
  }
}

export function unreadable(what: string): Reading {
  return { effects: [{ does: 'anything' }], doubt: `no rule can read ${what}` };
}

/** A statement that may do anything where these objects are. To MySQL a qualifier is a database. */
function reaching(names: (string[] | undefined)[], engine: Engine): Reading {
  const databases = names.flatMap((name) => (engine === 'mysql' && name?.length === 2 ? name.slice(0, 1) : []));
  return { effects: databases.length < names.length ? [{ does: 'anything' }] : [], databases };
}

function renamedTables(sql: Cursor): (string[] | undefined)[] {
  sql.skip('table tables if exists');
  return sql.list().flatMap((pair) => {
    const old = pair.name();
    pair.until('to');
    return [old, pair.take('to') ? pair.name() : undefined];
  });
}

function beyond(what: string): Reading {
  return { effects: [], doubt: `no backup holds what ${what} changes` };
}

function withCalls(effects: Effect[], { tokens, engine }: Cursor): Reading {
  const names = doubtfulCalls(tokens, engine);
  const outside = names.find(actsOutside);
  const loses = names.some((name) => /^lo_(?:unlink|put|truncate(?:64)?)$/.test(name)) ? 'large objects' : undefined;
  const first: Effect[] = [];
  if (names.some((name) => name === 'setval' || name === 'nextval')) first.push({ does: 'count' });
  if (names.includes('set_config')) first.push({ does: 'set' });
  // SQLite has no stored functions.
  if (names.length > 0 && engine !== 'sqlite') first.push({ does: 'call', names });
  return { effects: [...first, ...effects], doubt: outside && beyond(`${outside}()`).doubt, loses };
}

function query(sql: Cursor): Reading {
  if (sql.has('outfile dumpfile')) return beyond('INTO OUTFILE');
  return withCalls(sql.has('into') ? [{ does: sql.engine === 'postgres' ? 'define' : 'set' }] : [], sql);
}

/** WITH. A condition may name one of its queries, which a capture does not have, so none is kept. */
function common(sql: Cursor, inner: (part: readonly Token[]) => Reading): Reading {
  const parts: Reading[] = [];
  do {
    sql.until('as');
    sql.skip('as not materialized');
    parts.push(inner(sql.group() ?? []));
  } while (sql.take(','));
  parts.push(inner(sql.until()));
  return {
    effects: unfiltered(parts.flatMap(({ effects }) => effects)),
    doubt: parts.find(({ doubt }) => doubt)?.doubt,
    loses: parts.find(({ loses }) => loses)?.loses,
  };
}

export function unfiltered(effects: readonly Effect[]): Effect[] {
  return effects.map((effect) => ('filter' in effect ? { ...effect, filter: undefined } : effect));
}

function define(verb: string, sql: Cursor): Reading {
  if (sql.engine === 'mysql' && /^(?:database|schema)$/.test(sql.tokens[3]?.is ?? '')) sql.take('or replace');
  // A table's query may have a WITH that writes.
  if (verb === 'create' && sql.has('table') && sql.has('returning')) return { effects: [{ does: 'anything' }] };
  if (sql.take('database') || (sql.engine === 'mysql' && sql.take('schema'))) {
    if (!sql.take('if exists')) sql.take('if not exists');
    const names = [sql.name(), ...(sql.take('rename to') ? [sql.name()] : [])].map((name) => name?.[0]);
    const drops = verb === 'drop' || undefined;
    return names.every((name) => name !== undefined)
      ? { effects: [], databases: names, drops }
      : unreadable('a statement');
  }
  const loses = verb === 'drop' && !sql.has('mapping') ? UNSAVED_OBJECTS.get(sql.next ?? '') : undefined;
  const effects = definition(verb, sql);
  if (effects) return verb === 'create' && !sql.has('select') ? { effects } : withCalls(effects, sql);
  const { doubt } = beyond(`this ${verb.toUpperCase()}`);
  return { effects: [{ does: sql.has('owned cascade') ? 'anything' : 'define' }], doubt, loses };
}

/** The database that qualifies the object of one of MySQL's definitions, if any does. */
function qualifierOf({ tokens, engine }: Cursor): string | undefined {
  const head = new Cursor(tokens, engine).until('( as for');
  const isSubject = (at: number): boolean =>
    /^(?:table|view|function|procedure|trigger|exists|on)$/.test(head[at - 1]?.is ?? '');
  return identifierOf(
    head.find((_, at) => isSubject(at) && head[at + 1]?.is === '.'),
    engine,
  );
}

function copy(sql: Cursor, inner: (part: readonly Token[]) => Reading): Reading {
  const source = sql.group();
  const table = source ? undefined : namesOf(sql.over(sql.until('( from to')))?.[0];
  sql.group();
  const reading = source ? inner(source) : NOTHING;
  if (sql.take('to')) return sql.next === 'stdout' ? reading : { ...reading, doubt: beyond('COPY TO').doubt };
  return table && !sql.has('program') ? { effects: [{ does: 'insert', table }] } : unreadable('this COPY');
}

function pragma(sql: Cursor): Reading {
  const name = sql.name()?.at(-1)?.toLowerCase() ?? '';
  if (sql.next === undefined || PASSING_PRAGMA.test(name)) return NOTHING;
  if (name === 'user_version' || name === 'application_id') return { effects: [{ does: 'define' }] };
  return name === 'journal_mode' ? { effects: [{ does: 'set' }] } : unreadable(`PRAGMA ${name}`);
}
