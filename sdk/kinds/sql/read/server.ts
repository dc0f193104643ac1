import type { Connection } from '../../../../shared/protocol/servers/database.ts';
import type { Door } from '../../../system/doors/door.ts';
import { onServer } from '../connect.ts';
import type { SqlScope } from '../scope.ts';

/** A scope that holds nothing itself, and hands over each database of its server that the login may use. */
export function resolveServer(connection: Connection, allBut: string[], door: Door): Promise<SqlScope> {
  return onServer({ ...connection, database: '' }, door, async (session) => {
    const { current = "''", databases: [name, from] = ["''", ''] } = session.dialect;
    const [[database] = []] = await session.select([current]);
    const databases = (await session.select([name], from)).flat().filter((each) => !allBut.includes(each));
    const empty = { tables: {}, schema: false, counters: [], omitted: [], never: [] };
    return { ...empty, connection: { ...connection, database }, databases };
  });
}
