import type { ProjectDatabase } from '../../../../shared/protocol/servers/database.ts';
import type { Door } from '../../../system/doors/door.ts';
import { messageOf } from '../../../system/errors.ts';
import { isNeverTable } from '../../common/table-limits.ts';
import type { Limits } from '../../driver.ts';
import { begin } from '../connect.ts';
import { resolveSql } from './resolve.ts';

export interface DatabaseSurvey {
  /** Why nothing of the database would be saved. */
  failure?: string;
  leftOut: { table: string; code: string }[];
}

/** What a precaution would leave out of a database now. Reads no rows. */
export async function surveyDatabase(
  { connection }: ProjectDatabase,
  door: Door,
  limits: Limits,
): Promise<DatabaseSurvey> {
  try {
    const scope = await resolveSql({ connection, effects: [{ does: 'anything' }] }, door, limits);
    const session = await begin(scope.connection, door, 'probe');
    if (!session) return { failure: 'it does not exist', leftOut: [] };
    const { tables } = await session.dialect.catalog(session).finally(() => session.close());
    const leftOut = [...tables.values()].flatMap(({ id, kind, path, denied, screened }) => {
      const reasons = {
        excluded: isNeverTable(scope.never, path),
        'too-large': scope.omitted.some(({ table }) => table === id),
        unreadable: denied || screened,
      };
      const [code] = Object.entries(reasons).find(([, holds]) => holds) ?? [];
      return kind === 'table' && code ? [{ table: id, code }] : [];
    });
    return { leftOut };
  } catch (error) {
    return { failure: messageOf(error), leftOut: [] };
  }
}
