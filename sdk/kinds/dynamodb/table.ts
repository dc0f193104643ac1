import type {
  CreateTableInput,
  DynamoDB,
  GlobalSecondaryIndex,
  TableDescription,
  UpdateTableInput,
} from '@aws-sdk/client-dynamodb';
import { canonical, equal } from '../common/aws/canonical.ts';
import { ascending } from '../common/items.ts';
import { until } from '../common/retry.ts';
import type { KeySchema } from './attributes.ts';

const LONGEST_WAIT_SECONDS = 30 * 60;

/** A client for one table. */
export interface Table {
  db: DynamoDB;
  TableName: string;
  options: { abortSignal: AbortSignal };
}

export type Definition = Omit<CreateTableInput, 'TableName'>;

export async function describe({ db, TableName, options }: Table): Promise<TableDescription | undefined> {
  try {
    return (await db.describeTable({ TableName }, options)).Table;
  } catch (error) {
    if ((error as Error).name !== 'ResourceNotFoundException') throw error;
    return undefined;
  }
}

export function keySchemaOf({ KeySchema = [], AttributeDefinitions = [] }: TableDescription | Definition): KeySchema {
  return KeySchema.map(({ AttributeName: name = '' }) => [
    name,
    AttributeDefinitions.find(({ AttributeName }) => AttributeName === name)?.AttributeType ?? 'S',
  ]);
}

/** A table as `CreateTable` takes it. */
export function definitionOf(table: TableDescription): Definition {
  const onDemand = table.BillingModeSummary?.BillingMode === 'PAY_PER_REQUEST';
  const capacity = (of: Pick<TableDescription, 'ProvisionedThroughput' | 'OnDemandThroughput'>): object => {
    if (onDemand) return { OnDemandThroughput: of.OnDemandThroughput };
    const { ReadCapacityUnits, WriteCapacityUnits } = of.ProvisionedThroughput ?? {};
    return { ProvisionedThroughput: { ReadCapacityUnits, WriteCapacityUnits } };
  };
  const indexes = (all: TableDescription['GlobalSecondaryIndexes'], global: boolean): object[] | undefined => {
    const present = (all ?? [])
      .filter(({ IndexStatus }) => IndexStatus !== 'DELETING')
      .sort((a, b) => ascending(a.IndexName ?? '', b.IndexName ?? ''))
      .map(({ IndexName, KeySchema, Projection, ...rest }) => ({
        IndexName,
        KeySchema,
        Projection,
        ...(global && capacity(rest)),
      }));
    return present.length > 0 ? present : undefined;
  };
  const { SSEDescription: encryption, StreamSpecification: stream, TableClassSummary: summary } = table;
  return canonical({
    AttributeDefinitions: table.AttributeDefinitions?.toSorted((a, b) =>
      ascending(a.AttributeName ?? '', b.AttributeName ?? ''),
    ),
    KeySchema: table.KeySchema,
    BillingMode: onDemand ? 'PAY_PER_REQUEST' : 'PROVISIONED',
    ...capacity(table),
    GlobalSecondaryIndexes: indexes(table.GlobalSecondaryIndexes, true),
    LocalSecondaryIndexes: indexes(table.LocalSecondaryIndexes, false),
    StreamSpecification: stream?.StreamEnabled ? stream : undefined,
    SSESpecification:
      encryption?.SSEType === 'KMS'
        ? { Enabled: true, SSEType: 'KMS', KMSMasterKeyId: encryption.KMSMasterKeyArn }
        : undefined,
    TableClass: summary?.TableClass === 'STANDARD' ? undefined : summary?.TableClass,
    DeletionProtectionEnabled: table.DeletionProtectionEnabled || undefined,
  });
}

/** Waits until the table is gone, or takes changes again. */
export async function settled(table: Table): Promise<TableDescription | undefined> {
  let found: TableDescription | undefined;
  async function isIdle(): Promise<boolean> {
    found = await describe(table);
    const states = [found?.TableStatus, ...(found?.GlobalSecondaryIndexes ?? []).map(({ IndexStatus }) => IndexStatus)];
    return !states.some((state) => /^(CREAT|UPDAT|DELET)ING$/.test(state ?? ''));
  }
  if (await until(isIdle, { seconds: LONGEST_WAIT_SECONDS, signal: table.options.abortSignal })) return found;
  throw new Error(`${table.TableName} is still busy. Run the undo again once it is not`);
}

/** A table's key and local indexes are immutable. */
export function canBecome(from: Definition, to: Definition): boolean {
  return equal(keySchemaOf(from), keySchemaOf(to)) && equal(from.LocalSecondaryIndexes, to.LocalSecondaryIndexes);
}

/** Sends one request for each difference, since DynamoDB accepts only one change at a time. */
export async function update(table: Table, from: Definition, to: Definition): Promise<void> {
  for (const request of updatesBetween(from, to)) {
    await settled(table);
    await table.db.updateTable({ TableName: table.TableName, ...request }, table.options);
  }
  await settled(table);
}

function* updatesBetween(from: Definition, to: Definition): Iterable<Omit<UpdateTableInput, 'TableName'>> {
  const differ = (...fields: (keyof Definition)[]): boolean => fields.some((field) => !equal(from[field], to[field]));
  const shape = ({ IndexName, KeySchema, Projection }: GlobalSecondaryIndex): string =>
    JSON.stringify([IndexName, KeySchema, Projection]);
  const [had, wanted] = [from.GlobalSecondaryIndexes ?? [], to.GlobalSecondaryIndexes ?? []];
  const twin = (index: GlobalSecondaryIndex, among: GlobalSecondaryIndex[]): GlobalSecondaryIndex | undefined =>
    among.find((other) => shape(other) === shape(index));

  for (const index of had)
    if (!twin(index, wanted)) yield { GlobalSecondaryIndexUpdates: [{ Delete: { IndexName: index.IndexName } }] };
  const resized = wanted
    .filter(
      (index) =>
        twin(index, had) &&
        !equal(index, twin(index, had)) &&
        (index.ProvisionedThroughput ?? index.OnDemandThroughput),
    )
    .map(({ IndexName, ProvisionedThroughput, OnDemandThroughput }) => ({
      Update: { IndexName, ProvisionedThroughput, OnDemandThroughput },
    }));
  const { BillingMode, ProvisionedThroughput, OnDemandThroughput, AttributeDefinitions } = to;
  const unlimited =
    from.OnDemandThroughput && !ProvisionedThroughput
      ? { MaxReadRequestUnits: -1, MaxWriteRequestUnits: -1 }
      : undefined;
  const capacity = {
    ...(differ('BillingMode') && { BillingMode }),
    ...(differ('ProvisionedThroughput', 'OnDemandThroughput') && {
      ProvisionedThroughput,
      OnDemandThroughput: OnDemandThroughput ?? unlimited,
    }),
    ...(resized.length > 0 && { GlobalSecondaryIndexUpdates: resized }),
  };
  if (Object.keys(capacity).length > 0) yield capacity;
  for (const Create of wanted)
    if (!twin(Create, had)) yield { AttributeDefinitions, GlobalSecondaryIndexUpdates: [{ Create }] };

  if (differ('StreamSpecification') && from.StreamSpecification)
    yield { StreamSpecification: { StreamEnabled: false } };
  if (differ('StreamSpecification') && to.StreamSpecification) yield { StreamSpecification: to.StreamSpecification };
  if (differ('SSESpecification')) yield { SSESpecification: to.SSESpecification ?? { Enabled: false } };
  if (differ('TableClass')) yield { TableClass: to.TableClass ?? 'STANDARD' };
  if (differ('DeletionProtectionEnabled')) yield { DeletionProtectionEnabled: to.DeletionProtectionEnabled ?? false };
}
