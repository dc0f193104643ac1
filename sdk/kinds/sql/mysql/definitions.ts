import type { Definition, Schema, Session } from '../dialect.ts';
import { idOf } from '../items.ts';
import { asItsClient, creation, programOf, removal, show, triggers } from './programs.ts';
import { name } from './spelling.ts';

const NAME = '`((?:[^`]|``)*)`';
const COLUMN = new RegExp(`^${NAME}`);
const KEY = new RegExp(`^(?:\\w+ )?KEY(?: ${NAME})?`);
const CONSTRAINT = new RegExp(`^CONSTRAINT ${NAME} (FOREIGN KEY)?`);

export async function definitions(session: Session): Promise<Schema> {
  const listed = (cells: string[], table: string, column: string): Promise<string[][]> =>
    session.select(cells, `FROM information_schema.${table} WHERE ${column} = DATABASE()`);
  const found: Definition[] = [];
  const unsaved = new Set<string>();
  const unread: Schema['unread'] = [];

  const schemata = await listed(['schema_name', 'default_collation_name'], 'schemata', 'schema_name');
  for (const [own = '', collation] of schemata) {
    const create = `CREATE DATABASE ${name(own)} COLLATE ${collation};`;
    found.push({ type: 'database', id: idOf([own]), create, drop: `DROP DATABASE ${name(own)};` });
  }
  for (const [own = '', type] of await listed(['table_name', 'table_type'], 'tables', 'table_schema')) {
    const [id, [text = '', ...client]] = [idOf([own]), await show(session, 'table', own)];
    if (text === '') {
      unread.push({ type: type === 'VIEW' ? 'view' : 'table', id, relation: id });
      for (const part of ['column', 'key', 'constraint'])
        unread.push({ type: part, id: `${id}.`, relation: id, prefix: true });
    } else if (type === 'BASE TABLE') found.push(...partsOf(own, text));
    else if (type !== 'VIEW') unsaved.add('sequences and system-versioned tables');
    else {
      const create = asItsClient(`${text};`, client);
      found.push({ type: 'view', id, relation: id, create, drop: removal('view', own) });
    }
  }
  const programs = [
    ...(await listed(['routine_name', 'LOWER(routine_type)'], 'routines', 'routine_schema')),
    ...(await listed(['event_name', "'event'"], 'events', 'event_schema')),
  ];
  for (const [own = '', type = ''] of programs) {
    const isPackage = type.startsWith('package');
    const program = isPackage ? undefined : await programOf(session, type, own);
    if (program) found.push({ type, id: idOf([own]), create: creation(program), drop: removal(type, own) });
    else if (isPackage) unsaved.add('packages');
    else unread.push({ type, id: idOf([own]), relation: idOf([own]) });
  }
  for (const [order, { name: own, table: relation, program }] of (await triggers(session)).entries()) {
    const drop = removal('trigger', own);
    if (program) found.push({ type: 'trigger', id: idOf([own]), relation, order, create: creation(program), drop });
    else unread.push({ type: 'trigger', id: idOf([own]), relation: idOf([own]) });
  }
  return { definitions: found, unsaved: [...unsaved], unread };
}

/** The server prints a table with a line for each column, key and constraint, and ALTER TABLE takes each as it is. */
function partsOf(table: string, text: string): Definition[] {
  const [relation, alter] = [idOf([table]), `ALTER TABLE ${name(table)}`];
  const create = text.replace(/^(\).*?) AUTO_INCREMENT=\d+/m, '$1');
  const end = create.indexOf('\n)');
  const options = create.slice(end + 2).trim();
  const drop = `DROP TABLE IF EXISTS ${name(table)};`;
  const replace = `${alter} COMMENT = '' ${options};`;
  const parts: Definition[] = [
    { type: 'table', id: relation, relation, is: options, create: `${create};`, replace, drop },
  ];

  let place = 'FIRST';
  for (const [order, line] of create.slice(0, end).split('\n').slice(1).entries()) {
    const is = line.trim().replace(/,$/, '');
    const [column, key, constraint] = [COLUMN, KEY, CONSTRAINT].map((pattern) => pattern.exec(is));
    const own = (column ?? key ?? constraint)?.[1]?.replaceAll('``', '`') ?? (key ? 'PRIMARY' : is);
    const part = { id: idOf([table, own]), relation, bundled: true, order, is, create: `${alter} ADD ${is};` };
    if (column) {
      const making = { create: `${alter} ADD ${is} ${place};`, replace: `${alter} MODIFY ${is};` };
      parts.push({ type: 'column', ...part, ...making, column: own, drop: `${alter} DROP ${name(own)};` });
      place = `AFTER ${name(own)}`;
    } else if (constraint?.[2]) {
      // A foreign key would replace the index that an earlier one made with one of its own name, unless that is named too.
      const columns = is.slice(constraint[0].length, is.indexOf(' REFERENCES '));
      const index = parts.find((each) => each.is?.startsWith('KEY ') && each.is.endsWith(`\`${columns}`));
      const again = index ? `${index.drop.slice(alter.length, -1)}, ADD ${index.is},` : '';
      const drop = `${alter} DROP FOREIGN KEY ${name(own)};`;
      parts.push({ type: 'constraint', ...part, create: `${alter}${again} ADD ${is};`, drop });
    } else {
      const what = key ? 'KEY' : 'CONSTRAINT';
      parts.push({ type: key ? 'key' : 'constraint', ...part, drop: `${alter} DROP ${what} ${name(own)};` });
    }
  }
  return parts;
}
