import { tableName } from '../../../shared/kinds/dynamodb/commands.ts';
import { hostOf } from '../common/aws/endpoint.ts';
import { isNeverTable } from '../common/table-limits.ts';
import { type Driver, sameItem } from '../driver.ts';
import { apply } from './apply.ts';
import { read } from './read.ts';
import { covers, type Meta, narrow, resolve, type Scope } from './scope.ts';

/** A table's definition, its settings and its items. An item's content is its JSON. */
export const dynamodb: Driver<unknown, Scope, Meta> = {
  kind: 'dynamodb',
  same: sameItem,
  resolve,
  narrow,
  covers,
  read,
  apply,
  hosts: ({ endpoint }) => (endpoint ? [hostOf(endpoint, 'dynamodb')] : []),

  screen({ table = '' }, { tables }) {
    const name = tableName(table);
    return () => (isNeverTable(tables, [name]) ? { name: `the table ${name}` } : undefined);
  },
};
