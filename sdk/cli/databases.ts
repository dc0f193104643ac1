import { placeOf } from '../../shared/kinds/sql/connections.ts';
import { type Context, limitsFor } from '../core/context.ts';
import { projectDatabases } from '../core/facts/databases.ts';
import { type DatabaseSurvey, surveyDatabase } from '../kinds/sql/index.ts';
import { withDeadline } from '../system/deadline.ts';
import { readableText } from '../system/disk/text-files.ts';
import { openDoor } from '../system/doors/open.ts';

export interface DatabaseNote extends DatabaseSurvey {
  place: string;
  /** The variable that names it. */
  variable: string;
  standing: boolean;
  /** For a person. */
  detail: string;
}

/** How much of each of the project's databases is saved before an opaque call. */
export function noteDatabases(context: Context): Promise<DatabaseNote[]> {
  const { cwd, env, workspace, settings } = context;
  const notes = projectDatabases(cwd, env, workspace, readableText).map(async (database) => {
    const { connection, variable, standing } = database;
    const place = placeOf(connection);
    if (!standing) {
      const detail = `${place} is on another machine, so only calls that name it save it. To save it before every call that is not fully understood, add "databases": ["${variable}"] to .unregret.json`;
      return { place, variable, standing, leftOut: [], detail };
    }
    const survey = await withDeadline(Date.now() + settings.snapshot.seconds * 1000, (signal) =>
      surveyDatabase(database, openDoor({ env, cwd, signal }), limitsFor(context, { precaution: true })),
    );
    return { place, variable, standing, ...survey, detail: `${place} ${verdictOf(survey)}` };
  });
  return Promise.all(notes);
}

function verdictOf({ failure, leftOut }: DatabaseSurvey): string {
  if (failure) return `cannot be saved now: ${failure}`;
  if (leftOut.length === 0) return 'is saved before every call that is not fully understood';
  const tables = leftOut.map(({ table, code }) => `${table} (${code})`).join(', ');
  return `is saved only in part before a call that is not fully understood. Not saved: ${tables}`;
}
