import type { TableDescription } from '@aws-sdk/client-dynamodb';
import { tableName } from '../../../shared/kinds/dynamodb/commands.ts';
import type { Door } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import { GapError } from '../../system/gap-error.ts';
import { statusOf } from '../common/aws/endpoint.ts';
import { contentOf } from '../common/items.ts';
import type { Item, Unread } from '../driver.ts';
import { encodeItem, fits, keyOfName, nameOf } from './attributes.ts';
import { fetchItems, scan } from './items.ts';
import { checkAccount, type Meta, openTable, type Scope, tableKey } from './scope.ts';
import { isAbsence, SETTINGS } from './settings.ts';
import { definitionOf, describe, keySchemaOf, type Table } from './table.ts';

/** Size limit for a scan, which is unordered and so is sorted in memory. */
const MOST_MEGABYTES = 256;
const MOST_BYTES = MOST_MEGABYTES * 1024 * 1024;

export async function* read(scope: Scope, door: Door): AsyncIterable<Item<Meta> | Unread> {
  const table = await openTable(scope, door);
  try {
    const found = await describe(table);
    if (found === undefined || found.TableStatus === 'DELETING') return;
    checkAccount(scope, found);
    yield { key: tableKey(scope), meta: definitionOf(found) };
    if (found.TableStatus === 'CREATING') return;
    yield* readItems(table, scope, found);
    if (scope.settings) yield* readSettings(table, tableKey(scope), found, scope.items === true);
  } finally {
    table.db.destroy();
  }
}

async function* readItems(table: Table, scope: Scope, found: TableDescription): AsyncIterable<Item<Meta>> {
  const { items } = scope;
  const schema = keySchemaOf(found);
  const tooLarge = new GapError('too-large', `the items of ${tableName(scope.table)} take over ${MOST_MEGABYTES} MiB`);
  if (items === true && (found.TableSizeBytes ?? 0) > MOST_BYTES) throw tooLarge;
  const named = items === true ? undefined : items.map(keyOfName).filter((key) => fits(key, schema));
  const pages = named ? fetchItems(table, named) : scan(table);
  // `1` and `1.0` are one key.
  const seen = new Set<string>();
  let size = 0;
  for await (const page of pages) {
    for (const item of page) {
      const [key, bytes] = [`${tableKey(scope)}/${nameOf(item, schema)}`, encodeItem(item)];
      size += bytes.length;
      if (size > MOST_BYTES) throw tooLarge;
      if (!seen.has(key)) yield { key, meta: null, content: contentOf(bytes) };
      seen.add(key);
    }
  }
}

async function* readSettings(
  table: Table,
  base: string,
  found: TableDescription,
  whole: boolean,
): AsyncIterable<Item<Meta> | Unread> {
  const left = (key: string, cause: string): Unread => ({
    key,
    gap: { code: 'unreadable', message: `${key}: ${cause}`, blocking: false },
  });
  if (found.Replicas?.length) yield left(`${base}?replicas`, 'its replicas in other regions are not saved');
  if (whole && found.StreamSpecification?.StreamEnabled)
    yield left(`${base}?stream`, "its stream's records are not saved");
  for (const [name, { read }] of Object.entries(SETTINGS)) {
    const key = `${base}?${name}`;
    try {
      const meta = await read(table, found.TableArn ?? '');
      if (meta) yield { key, meta };
      if (meta && whole && name === 'recovery')
        yield left(`${key}-history`, 'its earlier points in time are not saved');
    } catch (error) {
      if (statusOf(error) === undefined) throw error;
      if (!isAbsence(error)) yield left(key, messageOf(error));
    }
  }
}
