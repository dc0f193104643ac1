import type { Outcome } from '../../driver.ts';
import { parseKey, pathOf } from '../items.ts';

/** The tables in which Django, Rails, Prisma, Alembic, Flyway, Liquibase and their like list the migrations that ran. */
const MIGRATION_TABLE =
  /migrations?(?:_?history)?$|^(?:alembic_version|flyway_schema_history|schema_version|databasechangelog|goose_db_version|sequelizemeta)$/i;

/**
 * A migration is taken back whole or not at all. If a part of its schema stayed while the list of migrations forgot it,
 * the next `migrate` would fail. Returns a conflict for every key if `staying` holds such a part.
 */
export function unlessWholeMigration(keys: string[], staying: Outcome[]): Outcome[] | undefined {
  const obstacle = staying.find(({ key, status }) => status !== 'recreated' && parseKey(key).section === 'schema');
  const isListed = (key: string): boolean => {
    const { section, name } = parseKey(key);
    return section === 'rows' && MIGRATION_TABLE.test(pathOf(name).at(-1) ?? '');
  };
  if (!obstacle || !keys.some(isListed)) return undefined;
  const { name, rest } = parseKey(obstacle.key);
  const detail = `the migration stays whole, because ${obstacle.detail ?? `the ${name} ${rest} was changed after the call`}`;
  return keys.map((key) => ({ key, status: 'conflict', detail }));
}
