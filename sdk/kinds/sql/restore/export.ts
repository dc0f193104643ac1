import type { StoredItem } from '../../driver.ts';
import { DIALECTS } from '../connect.ts';
import type { Definition, Position } from '../dialect.ts';
import { parseKey, pathOf, rowOf, type SqlMeta } from '../items.ts';
import type { SqlScope } from '../scope.ts';
import { insertion } from './row-writer.ts';
import { compare } from './schema-writer.ts';

/** A backup as a script for the engine's own client: what rows need, the rows, then indexes, constraints and the rest. */
export async function* exportSql(
  { connection }: SqlScope,
  items: () => AsyncIterable<StoredItem<SqlMeta>>,
): AsyncIterable<string> {
  const dialect = DIALECTS[connection.engine];
  const definitions: Definition[] = [];
  const positions: Position[] = [];
  for await (const { key, meta } of items()) {
    const { section, name } = parseKey(key);
    if (section === 'counter') positions.push(meta as Position);
    if (section === 'schema' && name !== 'database' && name !== 'setting') definitions.push(meta as Definition);
  }
  const statements = (types: string[]): string[] =>
    definitions
      .filter(({ type, bundled }) => types.includes(type) && !bundled)
      .sort((a, b) => compare(dialect, a, b))
      .map(({ create }) => `${create}\n`);

  yield `${dialect.restoring}\n`;
  yield* statements(dialect.stages.early);
  for await (const item of items()) {
    const { section, name } = parseKey(item.key);
    if (section === 'rows') yield `${insertion(dialect, pathOf(name), [await rowOf(item)])}\n`;
  }
  yield* statements(dialect.stages.late);
  yield* positions.map(({ restore }) => `${restore}\n`);
}
