import { SqlTarget } from '../../../shared/kinds/sql/target.ts';
import { amongPaths } from '../common/screens.ts';
import { isNeverTable } from '../common/table-limits.ts';
import type { Driver } from '../driver.ts';
import { foldSql } from './fold.ts';
import { countItem, mergeSql, parseKey, pathOf, type SqlMeta, sameSql, textOfItem } from './items.ts';
import { readSql } from './read/read.ts';
import { resolveSql } from './read/resolve.ts';
import { applySql } from './restore/apply.ts';
import { exportSql } from './restore/export.ts';
import { coversKey, mayCause, narrowScope, type SqlScope } from './scope.ts';
import { keysOfTable } from './table-names.ts';

export { type DatabaseSurvey, surveyDatabase } from './read/survey.ts';
export { ofVirtualTables, readCopy } from './sqlite/copies.ts';

/** PostgreSQL, MySQL and SQLite: rows by key, definitions by name, and where each sequence stands. */
export const sql: Driver<unknown, SqlScope, SqlMeta> = {
  kind: 'sql',
  ordered: true,
  resolve: (target, door, limits) => resolveSql(SqlTarget.parse(target), door, limits),
  read: readSql,
  same: sameSql,
  merge: mergeSql,
  narrow: narrowScope,
  covers: coversKey,
  mayCause,
  text: textOfItem,
  count: countItem,
  keysNamed: keysOfTable,
  fold: foldSql,
  dump: { name: 'backup.sql', write: exportSql },

  async *apply(changes, door, from) {
    yield* await applySql(changes, from, door);
  },

  handOver({ connection, elsewhere = [], databases = [], standing }) {
    const reached = elsewhere.map(({ database, effects }) => ({
      kind: 'sql',
      target: { connection: { ...connection, database }, effects, indirect: true } satisfies SqlTarget,
      reason: `a foreign key, a trigger or a stored program of ${connection.database} may write to ${database}`,
      precaution: standing,
    }));
    const listed = databases.map((database) => ({
      kind: 'sql',
      target: { connection: { ...connection, database }, effects: [{ does: 'anything' }] } satisfies SqlTarget,
      reason: `the call connects to the server of the database ${database}`,
      precaution: true,
    }));
    return reached.length + listed.length > 0 ? { gaps: [], steps: [...reached, ...listed] } : undefined;
  },

  screen({ connection }, { paths, tables }) {
    const file = connection?.engine === 'sqlite' ? amongPaths(paths)(connection.database) : undefined;
    return (key) => {
      if (key === undefined) return file;
      const { section, name } = parseKey(key);
      if (section !== 'rows' || !isNeverTable(tables, pathOf(name))) return undefined;
      const head = `//rows/${name}/`;
      const prefix = key.slice(0, key.indexOf(head) + head.length);
      return { name: `the table ${name}`, range: { key: prefix, unread: 'prefix' } };
    };
  },

  livesIn: ({ connection: { engine, database = '' } }) =>
    engine === 'sqlite' ? ['', '-wal', '-shm', '-journal'].map((suffix) => database + suffix) : [],

  /** As paths, so that `--only shop/public.orders` takes one table. */
  describe(key, { connection }) {
    const { section, name, rest } = parseKey(key);
    const database = connection.database?.split('/').at(-1);
    if (section === 'rows') return [database, name, ...(rest ? [rest] : [])].join('/');
    if (name === 'others' && section === 'schema') return `${database}/objects that no backup holds`;
    return section === 'counter' ? `${database}/sequence position ${name}` : `${database}/${name} ${rest}`;
  },
};
