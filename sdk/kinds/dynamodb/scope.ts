import { DynamoDB, type TableDescription } from '@aws-sdk/client-dynamodb';
import { tableName } from '../../../shared/kinds/dynamodb/commands.ts';
import { DynamoTarget } from '../../../shared/kinds/dynamodb/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { GapError } from '../../system/gap-error.ts';
import {
  admitEndpoint,
  clientSettings,
  type Endpoint,
  pinEndpoint,
  refuseHops,
  requestOptions,
} from '../common/aws/endpoint.ts';
import { credentialsOf, type Login, pinLogin } from '../common/aws/login.ts';
import { isNeverTable } from '../common/table-limits.ts';
import type { Limits } from '../driver.ts';
import { namesGiven } from './attributes.ts';
import type { SettingMeta } from './settings.ts';
import { type Definition, describe, keySchemaOf, type Table } from './table.ts';

/** An item of the table has only its content. */
export type Meta = Definition | SettingMeta | null;

export interface Scope {
  endpoint: Endpoint;
  login?: Login;
  /** The table, as the call names it. */
  table: string;
  /** Identifies the account, since the credentials of an undo may be another account's. */
  arn?: string;
  /** By their names, or `true` for all. */
  items: string[] | true;
  settings: boolean;
}

export async function resolve(given: unknown, door: Door, limits: Limits): Promise<Scope> {
  refuseHops(door);
  const { connection, table, items = [], settings = false } = DynamoTarget.parse(given);
  const endpoint = pinEndpoint(connection, 'dynamodb', door);
  admitEndpoint(endpoint, 'dynamodb', limits);
  if (isNeverTable(limits.never.tables, [tableName(table)])) {
    throw new GapError('excluded', `policy never captures the table ${tableName(table)}`);
  }
  const login = connection.unsigned ? undefined : pinLogin(connection, door, limits);
  const scope: Scope = { endpoint, login, table, items: true, settings };
  const client = await openTable(scope, door);
  const found = await describe(client).finally(() => client.db.destroy());
  // The table doesn't exist yet, so everything in it afterwards is the call's work.
  if (found === undefined) return scope;
  const schema = keySchemaOf(found);
  const names = items === true || [...new Set(items.flatMap((item) => namesGiven(item, schema)))];
  return { ...scope, arn: found.TableArn, items: names };
}

export async function openTable({ endpoint, login, table }: Scope, door: Door): Promise<Table> {
  const settings = clientSettings(endpoint, login && (await credentialsOf(login, door)));
  const db = new DynamoDB({ ...settings, accountIdEndpointMode: 'disabled', endpointDiscoveryEnabled: false });
  return { db, TableName: table, options: requestOptions(door) };
}

export function checkAccount({ arn }: Scope, { TableArn }: TableDescription): void {
  if (arn && TableArn !== arn) throw new Error(`these credentials lead to ${TableArn}, and the call changed ${arn}`);
}

/** Items are `TABLE`, `TABLE/NAME` and `TABLE?SETTING`. */
export function tableKey({ endpoint: { url, region }, table }: Scope): string {
  return `${url ?? 'dynamodb:/'}/${region}/${tableName(table)}`;
}

export function narrow(scope: Scope, keys: string[]): Scope {
  const base = tableKey(scope);
  const items = keys.flatMap((key) => (key.startsWith(`${base}/`) ? [key.slice(base.length + 1)] : []));
  return { ...scope, items, settings: keys.some((key) => key.startsWith(`${base}?`)) };
}

export function covers(scope: Scope, key: string): boolean {
  const { items, settings } = narrow(scope, [key]);
  const [name] = items as string[];
  if (name !== undefined) return scope.items === true || scope.items.includes(name);
  return settings ? scope.settings : key === tableKey(scope);
}
