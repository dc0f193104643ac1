import { given, only } from '../../shell/rules/reader.ts';
import type { Kind } from '../kind.ts';
import { sql as commands } from './commands.ts';
import { footprint } from './footprint.ts';
import { reportedSql } from './reported.ts';
import { sqlRules } from './rules/index.ts';
import { saveDatabasesInSettings } from './rules/named-in-settings.ts';
import { merge, projectStandIns, standingDatabases } from './steps.ts';
import type { SqlTarget } from './target.ts';

export const sql: Kind = {
  rules: sqlRules,
  footprints: { sql: footprint },
  commands: [commands],
  readers: { local: { pg_restore: only('-l -v --list --verbose', given('-l --list')) } },
  merges: [merge],
  precautions: standingDatabases,
  standIns: projectStandIns,
  beforeUnknownProgram: saveDatabasesInSettings,
  reported: reportedSql,
  pathsOf({ kind, target }) {
    const { connection } = target as SqlTarget;
    return kind === 'sql' && connection.engine === 'sqlite' && connection.database ? [connection.database] : undefined;
  },
};
