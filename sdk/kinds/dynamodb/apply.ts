import { tableName } from '../../../shared/kinds/dynamodb/commands.ts';
import { collected } from '../../../shared/lists.ts';
import type { Door } from '../../system/doors/door.ts';
import { attempt, type Ending } from '../common/attempt.ts';
import type { Change, Outcome, Restoring } from '../driver.ts';
import { writeItems } from './items.ts';
import type { Meta } from './scope.ts';
import { checkAccount, openTable, type Scope, tableKey } from './scope.ts';
import { SETTINGS, type SettingMeta } from './settings.ts';
import { canBecome, type Definition, settled, type Table, update } from './table.ts';

/** Items are deleted before their table, and restored after it. */
export async function* apply(
  changes: AsyncIterable<Change<Meta>>,
  door: Door,
  { scope }: Restoring<Meta, Scope>,
): AsyncIterable<Outcome> {
  const base = tableKey(scope);
  const all = await collected(changes);
  const itself = all.find(({ key }) => key === base) as Change<Definition> | undefined;
  const items = all.filter(({ key }) => key.startsWith(`${base}/`));
  const [leaving, coming] = [items.filter(({ to }) => !to), items.filter(({ to }) => to)];
  const settings = all.filter(({ key }) => key.startsWith(`${base}?`)) as Change<SettingMeta>[];
  const table = await openTable(scope, door);
  try {
    yield* writeItems(table, leaving, base.length + 1);
    if (itself) {
      const { from, to } = itself;
      const outcome = await attempt(base, () => writeTable(table, scope, itself));
      yield outcome;
      const isUsable = to && (outcome.status === 'applied' || (from && canBecome(from.meta, to.meta)));
      if (!isUsable) return yield* [...coming, ...settings].map(({ key }) => ({ ...outcome, key }));
    }
    yield* writeItems(table, coming, base.length + 1);
    for (const change of settings)
      yield attempt(change.key, () => writeSetting(table, change.key.slice(base.length + 1), change));
  } finally {
    table.db.destroy();
  }
}

async function writeSetting(table: Table, name: string, { from, to }: Change<SettingMeta>): Promise<undefined> {
  await SETTINGS[name]?.write(table, (await settled(table))?.TableArn ?? '', to?.meta, from?.meta);
}

async function writeTable(table: Table, scope: Scope, { from, to }: Change<Definition>): Promise<Ending | undefined> {
  const { db, TableName, options } = table;
  if (from && to && canBecome(from.meta, to.meta)) return void (await update(table, from.meta, to.meta));
  await settled(table);
  if (from) {
    const { Count } = await db.scan({ TableName, Limit: 1, ConsistentRead: true, Select: 'COUNT' }, options);
    if (Count) return { status: to ? 'conflict' : 'kept', detail: 'the table holds later items' };
    await db.deleteTable({ TableName }, options);
    await settled(table);
  }
  if (to === undefined) return undefined;
  const { DeletionProtectionEnabled, ...unprotected } = to.meta;
  await db.createTable({ ...unprotected, TableName: tableName(TableName) }, options);
  const made = await settled(table);
  try {
    checkAccount(scope, made ?? {});
  } catch (error) {
    // Only an existing table reveals the credentials' account. It was the wrong one, so delete the table again.
    await db.deleteTable({ TableName: tableName(TableName) }, options);
    throw error;
  }
  if (DeletionProtectionEnabled) await update(table, unprotected, to.meta);
  return undefined;
}
