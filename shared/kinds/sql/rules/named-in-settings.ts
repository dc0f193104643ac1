import type { Invocation } from '../../../shell/rules/rule.ts';
import { referring } from '../../common/references.ts';
import { placeOf } from '../connections.ts';
import { isOnThisMachine } from '../project.ts';
import * as tools from './tool-settings.ts';

/** The programs that run a project's code, and the tools whose settings such code loads, each with a file that shows its use. */
const RUNTIMES: { programs: RegExp; finders: Record<string, tools.Finder> }[] = [
  {
    programs: /^(?:(?:python|pypy|ipython)[\d.]*|pytest|tox|nox|coverage|celery|flask|django-admin|.*\.py)$/,
    finders: { 'manage.py': tools.django, 'alembic.ini': tools.alembic, 'config.py': tools.flask },
  },
  { programs: /^(?:ruby|rails|rake|rspec|.*\.rb)$/, finders: { 'config/database.yml': tools.rails } },
  {
    programs: /^(?:node|nodejs|tsx|ts-node|bun|jest|vitest|mocha)$/,
    finders: {
      'knexfile.js': tools.knex,
      'knexfile.ts': tools.knex,
      'drizzle.config.ts': tools.drizzle,
      'config/config.json': tools.sequelize,
    },
  },
];

/** Before a project's own code runs, a database on this machine that its settings name is saved like one that `.env` names. */
export function saveDatabasesInSettings(run: Invocation): void {
  const { finders } = RUNTIMES.find(({ programs }) => programs.test(run.program)) ?? {};
  if (finders === undefined || run.textOnly || run.door.length > 0) return;
  const project = new tools.Project(run);
  // Only `manage.py` is known to take a tool's options. Python's own `-c` is not Alembic's.
  const candidates = project.words.some((word) => word.endsWith('manage.py'))
    ? tools.django(project)
    : Object.entries(finders).flatMap(([file, find]) =>
        run.kindOf(file) === 'file' ? find(new tools.Project(run, [])) : [],
      );
  for (const connection of candidates) {
    if (!connection?.database || connection.database === ':memory:') continue;
    if (run.databases()?.some((each) => placeOf(each.connection) === placeOf(connection))) continue;
    if (connection.engine === 'sqlite') run.mention(connection.database);
    else if (isOnThisMachine(connection)) {
      run.step({
        kind: 'sql',
        target: { connection: referring(run.facts, connection), effects: [{ does: 'anything' }] },
        reason: `${run.program} may change the database that the project's settings name`,
        precaution: true,
      });
    }
  }
}
