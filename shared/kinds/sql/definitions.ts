import type { Cursor } from './cursor.ts';
import type { Effect } from './target.ts';
import { namesOf } from './writes.ts';

/** The kinds of object whose definitions a backup holds. */
const KINDS = 'table view index sequence trigger function procedure routine type domain schema extension policy rule';
const OTHER_KINDS = `database role user group tablespace publication subscription server foreign event statistics system
  owned aggregate operator cast collation language search large`.replace(/\s+/g, ' ');

const ANYTHING: Effect[] = [{ does: 'anything' }];

/** What CREATE, ALTER or DROP does, once that word is passed. `undefined` for objects that no backup holds. */
export function definition(verb: string, sql: Cursor): Effect[] | undefined {
  const modifiers = sql.until(`${KINDS} ${OTHER_KINDS} privileges`).map(({ is }) => is);
  const kind = sql.next ?? '';
  if (kind === 'privileges') return [{ does: 'define' }];
  if (!KINDS.split(' ').includes(kind)) return undefined;
  sql.take(kind);
  if (!sql.take('if exists')) sql.take('if not exists');

  if (kind === 'table') return table(verb, sql, modifiers.includes('replace'));
  if (kind === 'sequence') return [{ does: 'define' }, { does: 'count' }];
  if (kind === 'index' || kind === 'policy') return [{ does: 'define' }];
  // These statements may drop columns or whole tables anywhere, or change how values are read.
  const reaches = verb === 'drop' ? sql.has('cascade') : verb === 'alter' && sql.has('rename attribute update');
  if (reaches && !['view', 'trigger', 'rule'].includes(kind)) return ANYTHING;
  return [{ does: 'define', rewires: verb !== 'drop' && !['type', 'domain', 'schema'].includes(kind) }];
}

function table(verb: string, sql: Cursor, replaces: boolean): Effect[] | undefined {
  if (verb === 'drop') return namesOf(sql)?.map((name) => ({ does: 'drop', table: name }));
  sql.take('only');
  const name = sql.name();
  if (!name) return undefined;
  if (verb === 'create') {
    return replaces ? [{ does: 'drop', table: name }] : [{ does: 'define', rewires: sql.has('of inherits') }];
  }
  if (sql.has('exchange')) return ANYTHING;
  const define: Effect = { does: 'define', rewires: sql.has('references rename attach inherit enable schema') };
  const actions = sql.list();
  const renames = actions.flatMap(({ tokens }) => renamed(sql.over(tokens)));
  const keepsRows = sql.engine !== 'sqlite' && actions.every(keepsEveryRow);
  return keepsRows ? [define] : [{ does: 'alter', table: name, ...(renames.length > 0 && { renames }) }, define];
}

/** `RENAME COLUMN a TO b`, or MySQL's `CHANGE a b INT`. */
function renamed(action: Cursor): [string, string][] {
  const [verb] = action.skip('rename change');
  action.take('column');
  const [old] = action.name() ?? [];
  const [now] = (verb === 'change' || (verb === 'rename' && action.take('to')) ? action.name() : []) ?? [];
  return old !== undefined && now !== undefined && old !== now ? [[old, now]] : [];
}

function keepsEveryRow(action: Cursor): boolean {
  // Undo drops a new column with its values, but a new key changes how rows are identified.
  if (action.take('add')) return !action.has('primary unique');
  // Once its default is gone, only the rows tell a new column's first values from later work.
  if (action.take('alter')) return !action.has('type expression identity generated drop');
  return ['owner', 'enable', 'disable', 'force', 'no', 'validate', 'replica', 'cluster'].includes(action.next ?? '');
}
