import { textOf } from '../../shell/arg.ts';
import type { Invocation } from '../../shell/rules/rule.ts';
import { type AwsLine, awsConnection } from '../aws/line.ts';
import { fieldOf, isObject, type Parameters, readParameters } from '../aws/parameters.ts';
import type { AwsConnection } from '../aws/target.ts';
import type { Findings } from '../common/findings.ts';
import type { DynamoTarget, KeyAttributes } from './target.ts';

/** A table that is `undefined` is known only when the call runs. */
type Stake = Pick<DynamoTarget, 'items' | 'settings'> & { table: string | undefined; adds?: boolean };

export const READS = /^(describe-|list-|get-|(scan|query|wait|batch-get-item|transact-get-items)$)/;
/** DynamoDB accepts no key value longer than this. */
const LONGEST_KEY = 4096;
const STATEMENT = /^\s*(?:(SELECT|EXISTS)\b|(INSERT\s+INTO|DELETE\s+FROM|UPDATE)\s+(?:"([^"]+)"|(\w+)))/i;

export function dynamodb(run: Invocation, line: AwsLine): void {
  const { operation = '', rest } = line;
  if (READS.test(operation)) return;
  const [name, parameters] = [`aws dynamodb ${operation}`, readParameters(run, rest)];
  judgeOperation(run, { name, operation, parameters, connect: () => awsConnection(run, line) });
}

export interface Operation {
  /** For a person. */
  name: string;
  /** As the aws CLI spells it. */
  operation: string;
  parameters: Parameters;
  connect(): AwsConnection | undefined;
}

/** Reports what one request of DynamoDB's API changes, whichever client sends it. */
export function judgeOperation(run: Findings, { name, operation, parameters, connect }: Operation): void {
  const stakes = stakesOf(operation, parameters);
  if (stakes === undefined) {
    if (operation.startsWith('delete-')) run.gap('unsupported', `${name} removes what unregret cannot save`, true);
    else run.opaque(`no rule knows ${name}`);
    return;
  }
  const enabled = fieldOf(parameters.structure('TimeToLiveSpecification'), 'Enabled');
  if (operation === 'update-time-to-live' && !/^false$/i.test(String(enabled))) {
    const table = stakes[0]?.table ?? 'the table';
    run.gap('unsupported', `the items that the new time to live of ${table} deletes later are not saved`, false);
  }
  const connection = connect();
  for (const { table, adds, ...stake } of byTable(stakes)) {
    const reason = `${name} changes ${table ?? 'a table that is known only when it runs'}`;
    if (connection && table)
      run.step({ kind: 'dynamodb', target: { connection, table, ...stake }, reason, precaution: adds });
    else run.gap('unresolved', table ? `${reason}, on a server that is known only when it runs` : reason, !adds);
  }
}

function stakesOf(operation: string, { text, structure }: Parameters): Stake[] | undefined {
  const table = textOf(text('TableName') ?? text('ResourceArn'));
  switch (operation) {
    case 'delete-table':
      return [{ table, items: true, settings: true }];
    case 'create-table':
      return [{ table, adds: true }];
    case 'update-table':
      return [{ table }];
    case 'tag-resource':
    case 'untag-resource':
    case 'update-time-to-live':
    case 'update-continuous-backups':
    case 'put-resource-policy':
    case 'delete-resource-policy':
      return [{ table, settings: true }];
    case 'put-item':
      return [itemOf(table, structure('Item'))];
    case 'update-item':
    case 'delete-item':
      return [itemOf(table, structure('Key'))];
    case 'batch-write-item': {
      const tables = structure('RequestItems');
      if (!isObject(tables)) return [{ table: undefined }];
      return Object.entries(tables).flatMap(([name, requests]) => each(requests).map((one) => writeOf(one, name)));
    }
    case 'transact-write-items':
      return each(structure('TransactItems')).flatMap((one) => (fieldOf(one, 'ConditionCheck') ? [] : writeOf(one)));
    case 'execute-statement':
      return statementOf(text('Statement'));
    case 'batch-execute-statement':
    case 'execute-transaction':
      return each(structure('Statements') ?? structure('TransactStatements')).flatMap((one) =>
        statementOf(fieldOf(one, 'Statement')),
      );
    default:
      return undefined;
  }
}

function each(list: unknown): unknown[] {
  return Array.isArray(list) ? list : [undefined];
}

/** A request such as `{ PutRequest: { Item } }` or `{ Delete: { TableName, Key } }`. */
function writeOf(request: unknown, table?: string): Stake {
  const [write] = isObject(request) ? Object.values(request) : [];
  const named = fieldOf(write, 'TableName');
  return itemOf(typeof named === 'string' ? named : table, fieldOf(write, 'Item') ?? fieldOf(write, 'Key'));
}

function itemOf(table: string | undefined, item: unknown): Stake {
  if (!isObject(item)) return { table, items: true };
  const attributes = Object.entries(item).flatMap(([name, value]) =>
    ['S', 'N', 'B'].flatMap((type) => {
      const text = fieldOf(value, type);
      return typeof text === 'string' && text.length <= LONGEST_KEY ? [[name, { [type]: text }]] : [];
    }),
  );
  return { table, items: [Object.fromEntries(attributes) as KeyAttributes] };
}

function statementOf(statement: unknown): Stake[] {
  const [, reads, verb = '', quoted, bare] = STATEMENT.exec(typeof statement === 'string' ? statement : '') ?? [];
  return reads ? [] : [{ table: quoted ?? bare, items: true, adds: /^insert/i.test(verb) }];
}

function byTable(stakes: Stake[]): Stake[] {
  const tables = new Map<string | undefined, Stake>();
  for (const stake of stakes) {
    const earlier = tables.get(stake.table);
    if (!earlier) tables.set(stake.table, stake);
    else if (Array.isArray(earlier.items) && Array.isArray(stake.items)) earlier.items.push(...stake.items);
    else tables.set(stake.table, { table: stake.table, items: true, adds: earlier.adds && stake.adds });
  }
  return [...tables.values()];
}
