import { bytesOf } from '../common/items.ts';
import { mergeFields } from '../common/merge.ts';
import { type Counted, type SavedItem, type StoredItem, sameItem } from '../driver.ts';
import type { Definition, Position } from './dialect.ts';

/** Each column's value as an SQL literal. */
export type Row = Record<string, string>;

/** Beside its columns, a row's `meta` may have SQLite's `rowid` under this name, which no column can have. */
export const ROWID = '\0rowid';

/** A row, a definition or a position, as its key says. A very large row has its values in its content. */
export type SqlMeta = Row | Definition | Position;

/** After the database's place, a key is `counter/ID`, `rows/TABLE/KEY` or `schema/TYPE/ID`. */
export type Section = 'counter' | 'rows' | 'schema';

const KEY = /\/\/(counter|rows|schema)\/([^/]*)\/?(.*)$/s;
/** JavaScript orders text by UTF-16 and the engines by UTF-8. They agree on all below this character. */
const HIGH = '\ud7ff';

/** A name with its qualifiers as one word, with no slash in it. */
export function idOf(path: readonly string[]): string {
  return path.map((part) => part.replace(/[%./]/g, (mark) => `%${mark.charCodeAt(0).toString(16)}`)).join('.');
}

export function pathOf(id: string): string[] {
  return id.split('.').map((part) => part.replace(/%(..)/g, (_, hex) => String.fromCharCode(Number.parseInt(hex, 16))));
}

/** A place contains `//` only in its scheme, so the next `//` ends it. */
export function keyOf(place: string, section: Section, name: string, rest?: string): string {
  const tail = rest?.replace(/[\ud7ff-\u{10ffff}]/gu, (high) => HIGH + hexOf(high));
  return `${place}//${section}/${name}${tail === undefined ? '' : `/${tail}`}`;
}

export function parseKey(key: string): { section: Section; name: string; rest: string } {
  const [, section = 'schema', name = '', tail = ''] = KEY.exec(key.replace(/^\w+:\/\//, '')) ?? [];
  const rest = tail.replace(/\ud7ff(.{6})/g, (_, hex) => String.fromCodePoint(Number.parseInt(hex, 16)));
  return { section: section as Section, name, rest };
}

function hexOf(character: string): string {
  return (character.codePointAt(0) as number).toString(16).padStart(6, '0');
}

/** Without the `rowid`, which is never compared, because VACUUM changes it. */
export function cellsOf(meta: SqlMeta): Row {
  const { [ROWID]: _, ...cells } = meta as Row;
  return cells;
}

export async function rowOf({ meta, content }: StoredItem<SqlMeta>): Promise<Row> {
  return content ? JSON.parse(String(await bytesOf(content))) : cellsOf(meta);
}

export function sameRow(a: Row, b: Row): boolean {
  const columns = Object.keys(a);
  return columns.length === Object.keys(b).length && columns.every((column) => a[column] === b[column]);
}

export function sameSql(a: SavedItem<SqlMeta>, b: SavedItem<SqlMeta>): boolean {
  if (sameItem(a, b)) return true;
  const { section } = parseKey(a.key);
  if (section === 'rows') return a.content?.digest === b.content?.digest && sameRow(cellsOf(a.meta), cellsOf(b.meta));
  const essence = ({ is, create }: Definition): string => is ?? create;
  return section === 'schema' && essence(a.meta as Definition) === essence(b.meta as Definition);
}

export function textOfItem(key: string, meta: SqlMeta): string {
  const { section } = parseKey(key);
  if (section === 'counter') return `last value: ${(meta as Position).used}\n`;
  if (section === 'schema') return `${(meta as Definition).create}\n`;
  const lines = Object.entries(cellsOf(meta)).map(([column, value]) => `${column} = ${value}\n`);
  return lines.join('');
}

/** The other definitions, such as defaults and grants, mostly come and go with one of these. */
const MAJOR_DEFINITIONS = [
  'database',
  'schema',
  'table',
  'column',
  'index',
  'view',
  'function',
  'procedure',
  'trigger',
];

export function countItem(key: string): Counted {
  const { section, name } = parseKey(key);
  if (section === 'rows') return { noun: 'row', within: pathOf(name.replace(/^(?:public|main)\./, '')).join('.') };
  if (section === 'counter') return { noun: 'sequence position', minor: true };
  return MAJOR_DEFINITIONS.includes(name) ? { noun: name } : { noun: 'definition', minor: true };
}

/** Whether a sequence at `a` has given values that one at `b` has not. */
export function isBeyond(a: Position, b: Position): boolean {
  return b.descends ? BigInt(a.used) < BigInt(b.used) : BigInt(a.used) > BigInt(b.used);
}

/** A row keeps the columns that were changed since. A sequence that was used since never goes back. */
export function mergeSql(
  before: SavedItem<SqlMeta>,
  after: SavedItem<SqlMeta>,
  now: SavedItem<SqlMeta>,
): SavedItem<SqlMeta> | undefined {
  const { section } = parseKey(now.key);
  if (section === 'counter') return isBeyond(before.meta as Position, now.meta as Position) ? before : now;
  if (section === 'schema' || before.content || after.content || now.content) return undefined;

  const cells = ({ meta }: SavedItem<SqlMeta>): Map<string, string> => new Map(Object.entries(cellsOf(meta)));
  const [old, left, present] = [cells(before), cells(after), cells(now)];
  // An undo that was cut off may have made a dropped column again, and not yet filled it.
  for (const column of old.keys()) if (!left.has(column) && present.get(column) === 'NULL') left.set(column, 'NULL');
  const merged = mergeFields([old, left, present]);
  return merged && { ...now, meta: Object.fromEntries(merged) };
}
