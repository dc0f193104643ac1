import type { Cursor } from './cursor.ts';
import { steadyPart } from './predicate.ts';
import type { Effect, Filter } from './target.ts';
import { identifierOf, type Token, textOf } from './tokens.ts';

const MOST_ROWS = 1000;
const MODIFIERS = 'low_priority high_priority delayed quick ignore or rollback abort fail replace only';
const CLAUSES = 'set using where returning order limit join inner left right cross natural straight_join partition';

/** What a statement that writes rows does, once its first word is passed. `undefined` if it cannot be read. */
export const WRITES: Record<string, (sql: Cursor) => Effect[] | undefined> = {
  delete(sql) {
    sql.skip(MODIFIERS);
    const plain = sql.take('from');
    if (sql.engine === 'mysql') {
      const ahead = sql.ahead();
      const targets = ahead.until(plain ? 'using where order returning' : 'from');
      if (ahead.take(plain ? 'using' : 'from')) {
        const names = sql
          .over(targets)
          .list()
          .map(({ tokens }) => tokens.filter(({ is }) => is !== '.' && is !== '*'));
        const written = names.map((name) => identifierOf(name.at(-1), sql.engine));
        return joinedTables(sql.over(ahead.until('where')), written)?.map((table) => ({ does: 'delete', table }));
      }
    }
    const target = plain ? targetOf(sql) : undefined;
    if (!target) return undefined;
    const joined = sql.take('using') ? sql.until('where returning') : [];
    if (![undefined, 'where', 'returning', 'order', 'limit'].includes(sql.next)) return undefined;
    return [{ does: 'delete', table: target.table, filter: filterOf(sql, joined, target.alias) }];
  },

  update(sql) {
    const replaces = sql.skip(MODIFIERS).includes('replace');
    const ahead = sql.ahead();
    const target = targetOf(sql);
    if (!target || !sql.take('set')) return sql.engine === 'mysql' ? joinedUpdate(ahead) : undefined;
    const { table, alias } = target;
    const columns = assigned(sql.over(sql.until('from where returning order limit')));
    const joined = sql.take('from') ? sql.until('where returning') : [];
    const update: Effect = { does: 'update', table, columns, filter: filterOf(sql, joined, alias) };
    return replaces ? [update, { does: 'delete', table }] : [update];
  },

  insert: (sql) => insert(sql, sql.skip(MODIFIERS).includes('replace')),
  replace: (sql) => insert(sql, true),

  merge(sql) {
    sql.skip('into only');
    const table = sql.name();
    return table && (['delete', 'update', 'insert'] as const).map((does) => ({ does, table }));
  },

  truncate(sql) {
    sql.take('table');
    const tables = namesOf(sql);
    return tables?.map((table) => ({ does: 'truncate', table }));
  },
};

/** MySQL's `UPDATE a JOIN b ON … SET a.x = b.x`. */
function joinedUpdate(sql: Cursor): Effect[] | undefined {
  const sources = sql.over(sql.until('set'));
  const names = sql.take('set') ? namesOf(sql.over(sql.until('where'))) : undefined;
  const tables =
    names &&
    joinedTables(
      sources,
      names.map((name) => name.at(-2)),
    );
  return tables?.map((table) => ({ does: 'update', table, columns: names?.flat() }));
}

/** The tables of a join that go by one of these names or aliases. `undefined` among them stands for any. */
function joinedTables(sql: Cursor, written: (string | undefined)[]): string[][] | undefined {
  const wanted = written.map((name) => name?.toLowerCase());
  const tables: string[][] = [];
  do {
    const source = sql.over(sql.until(', join straight_join'));
    const inside = source.group();
    if (inside?.[0]?.is === 'select') continue;
    const table = inside ? undefined : source.name();
    if (!table) return undefined;
    if (source.take('partition')) source.group();
    source.take('as');
    const names = [undefined, table.at(-1), source.name()?.[0] ?? table.at(-1)];
    if (names.some((name) => wanted.includes(name?.toLowerCase()))) tables.push(table);
  } while (sql.skip(', join straight_join').length > 0);
  return tables.length > 0 ? tables : undefined;
}

/** The name at the start of each member of a list. */
export function namesOf(sql: Cursor): string[][] | undefined {
  const names = sql.list().map((member) => member.skip('only') && member.name());
  return names.every((name) => name !== undefined) ? names : undefined;
}

function targetOf(sql: Cursor): { table: string[]; alias?: string } | undefined {
  sql.take('only');
  const table = sql.name();
  sql.skip('* as');
  return table && { table, alias: CLAUSES.split(' ').includes(sql.next ?? 'set') ? undefined : sql.name()?.[0] };
}

function filterOf(sql: Cursor, joined: Token[], alias: string | undefined): Filter | undefined {
  if (!sql.take('where')) return undefined;
  // Without its ORDER BY and LIMIT, a statement matches the same rows or more.
  const own = steadyPart(sql.until('returning order limit'), sql.engine);
  if (own === undefined || joined.length === 0) return own === undefined ? undefined : { where: own, alias };
  return { where: `EXISTS (SELECT 1 FROM ${textOf(joined)} WHERE ${own})`, alias };
}

/** The columns on the left of `a = 1, (b, c) = (2, 3)`. A qualifier or a field counts as one, which does no harm. */
function assigned(sql: Cursor): string[] | undefined {
  const names = sql.list().flatMap((member) => {
    const group = member.group();
    return group ? (namesOf(sql.over(group)) ?? [undefined]) : [member.name()];
  });
  return names.every((name) => name !== undefined) ? names.flat() : undefined;
}

function insert(sql: Cursor, replaces: boolean): Effect[] | undefined {
  sql.skip(`${MODIFIERS} into`);
  const table = sql.name();
  if (!table) return undefined;
  if (sql.take('as')) sql.name();
  const group = sql.group();
  const columns = group && namesOf(sql.over(group))?.map((name) => name.at(-1) as string);
  sql.skip('overriding system');
  const rows = sql.skip('values value').length > 0 && (columns || !group) ? literalRows(sql) : undefined;

  const updates = sql.tokens.flatMap(({ is }, at) =>
    is === 'update' && ['do', 'key'].includes(sql.tokens[at - 1]?.is ?? '') ? [at] : [],
  );
  // Only SQLite allows several such clauses.
  const clause = sql.over(updates.length === 1 ? sql.tokens.slice((updates[0] as number) + 1) : []);
  clause.take('set');
  const upsert = updates.length > 0 ? { columns: assigned(sql.over(clause.until('where returning'))) } : undefined;
  return [{ does: 'insert', table, columns, rows, clash: replaces ? 'delete' : upsert }];
}

function literalRows(sql: Cursor): (string | null)[][] | undefined {
  const rows: (string | null)[][] = [];
  do {
    const row = sql.group();
    if (!row || rows.length === MOST_ROWS) return undefined;
    const values = sql.over(row).list();
    rows.push(values.map(({ tokens }) => literalOf(textOf(tokens))));
  } while (sql.take(','));
  return [undefined, 'on', 'returning', 'as'].includes(sql.next) ? rows : undefined;
}

/** The text, if it is an integer or a short string that every engine reads in one way. */
export function literalOf(text: string): string | null {
  return text.length <= 256 && /^(?:-?\d+|'(?:[^'\\\r\0]|'')*')$/.test(text) ? text : null;
}
