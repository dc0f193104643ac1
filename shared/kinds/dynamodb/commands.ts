import { isNeverTable } from '../../privacy/never.ts';
import { quote } from '../../shell/quote.ts';
import { definingAws, IN_TEMPORARY_FOLDER } from '../common/client-commands.ts';
import { failing } from '../common/script-commands.ts';
import type { KindCommands } from '../kind.ts';
import type { DynamoTarget } from './target.ts';

const INDEX = 'IndexName:IndexName,KeySchema:KeySchema,Projection:Projection';
const ifAny = (list: string, shape: string): string => `(${list} && ${list}[].{${shape}}) || \`null\``;
/** The table's definition for `create-table`. It uses on-demand billing, which suits any load. */
const DEFINITION = `Table.{${[
  `GlobalSecondaryIndexes:${ifAny('GlobalSecondaryIndexes', INDEX)}`,
  `LocalSecondaryIndexes:${ifAny('LocalSecondaryIndexes', INDEX)}`,
  'StreamSpecification:StreamSpecification,AttributeDefinitions:AttributeDefinitions,KeySchema:KeySchema',
  "BillingMode:'PAY_PER_REQUEST'",
].join()}}`;
const ITEMS_A_BATCH = 25;

export function tableName(table: string): string {
  return table.replace(/^arn:.*:table\//, '');
}

/** Prints the items at stake, each as one line of JSON. */
function listing({ table, items = [] }: DynamoTarget): string[] {
  const at = `--table-name ${quote(table)} --consistent-read`;
  if (items === true) return [`a dynamodb scan ${at} --query 'Items[].[to_string(@)]' --output text`];
  return [
    `names=$(a dynamodb describe-table --table-name ${quote(table)} --query 'Table.KeySchema[].[AttributeName]' --output text)`,
    ...items.flatMap((item) => {
      const cases = Object.entries(item).map(
        ([name, value]) =>
          `${quote(name)}) printf '%s\\n' ${quote(`${JSON.stringify(name)}:${JSON.stringify(value)}`)};;`,
      );
      return [
        `k=$(printf '%s\\n' "$names" | while IFS= read -r name; do case $name in ${cases.map((one) => `(${one}`).join(' ')} esac; done | paste -sd, -)`,
        `a dynamodb get-item ${at} --key "{$k}" --query '[Item][?@].[to_string(@)]' --output text`,
      ];
    }),
  ];
}

export const dynamodb: KindCommands<DynamoTarget> = {
  kind: 'dynamodb',
  name: ({ table }) => `dynamodb://${tableName(table)}`,
  guard: ({ table }, { tables }) =>
    isNeverTable(tables, [tableName(table)]) ? failing(`${table} is never captured, by policy`) : undefined,
  command: (target) =>
    [
      IN_TEMPORARY_FOLDER,
      ...definingAws(target.connection),
      `unless ResourceNotFound a dynamodb describe-table --table-name ${quote(target.table)} --query ${quote(DEFINITION)} >"$d/table"`,
      '[ -s "$d/table" ] || exit 0',
      `grep -v '": null,$' "$d/table" | tr -d '\\n'; echo`,
      ...(target.items ? listing(target) : []),
    ].join('\n'),
  restore({ connection, table }) {
    const at = `--table-name ${quote(tableName(table))}`;
    return [
      IN_TEMPORARY_FOLDER,
      ...definingAws(connection),
      'IFS= read -r definition || exit 0',
      `unless ResourceInUse a dynamodb create-table ${at} --cli-input-json "$definition" >/dev/null`,
      `a dynamodb wait table-exists ${at}`,
      `sed -n 's/^{.*/{"PutRequest":{"Item":&}}/p' | split -a 6 -l ${ITEMS_A_BATCH} - "$d/batch."`,
      'for f in "$d"/batch.*; do [ -f "$f" ] || continue',
      `  { printf '{%s:[' ${quote(JSON.stringify(tableName(table)))}; paste -sd, "$f"; echo ']}'; } >"$d/left"`,
      '  while grep -q PutRequest "$d/left"; do mv "$d/left" "$d/sent"',
      '    a dynamodb batch-write-item --request-items "file://$d/sent" --query UnprocessedItems >"$d/left"',
      '  done',
      'done',
    ].join('\n');
  },
};
