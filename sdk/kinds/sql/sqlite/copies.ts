import fs from 'node:fs';
import path from 'node:path';
import { placeOf } from '../../../../shared/kinds/sql/connections.ts';
import type { Door } from '../../../system/doors/door.ts';
import type { Content, Item } from '../../driver.ts';
import { parseKey, type SqlMeta } from '../items.ts';
import { readSql } from '../read/read.ts';
import type { SqlScope } from '../scope.ts';

/** The items in a saved version of a database's file, under the database's own keys. It removes `scratch` afterwards. */
export async function* readCopy(
  content: Content,
  scope: SqlScope,
  door: Door,
  scratch: string,
): AsyncIterable<Item<SqlMeta>> {
  try {
    const connection = { ...scope.connection, database: path.join(scratch, 'copy') };
    await fs.promises.writeFile(connection.database, content.open());
    const [own, copied] = [placeOf(scope.connection), placeOf(connection)];
    for await (const item of readSql({ ...scope, connection }, door)) {
      if ('gap' in item) throw new Error(item.gap.message.replaceAll(copied, own));
      yield { ...item, key: own + item.key.slice(copied.length) };
    }
  } finally {
    fs.rmSync(scratch, { recursive: true, force: true });
  }
}

/** Tells the rows in which a virtual table, such as a full-text index, keeps its data. */
export async function ofVirtualTables(scope: SqlScope, door: Door): Promise<(key: string) => boolean> {
  const prefixes: string[] = [];
  for await (const { key } of readSql({ ...scope, tables: {}, allBut: undefined, counters: [] }, door)) {
    const { name, rest } = parseKey(key);
    if (name === 'virtual table') prefixes.push(`${placeOf(scope.connection)}//rows/${rest}_`);
  }
  return (key) => prefixes.some((prefix) => key.startsWith(prefix));
}
