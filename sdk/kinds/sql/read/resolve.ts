import { hostsOf, placeOf } from '../../../../shared/kinds/sql/connections.ts';
import { isOnThisMachine } from '../../../../shared/kinds/sql/project.ts';
import type { SqlTarget } from '../../../../shared/kinds/sql/target.ts';
import type { Connection } from '../../../../shared/protocol/servers/database.ts';
import { physical } from '../../../system/disk/paths.ts';
import { type Door, isFar } from '../../../system/doors/door.ts';
import { GapError } from '../../../system/gap-error.ts';
import { admitName } from '../../common/hosts.ts';
import { inKeyOrder } from '../../common/items.ts';
import { neverCaptured, Omissions } from '../../common/omissions.ts';
import { isNeverTable, PRECAUTION_BYTES, pastBudget, tooLarge } from '../../common/table-limits.ts';
import type { Limits } from '../../driver.ts';
import { begin, identityOf, onServer, pinned } from '../connect.ts';
import type { Catalog, Session, Table } from '../dialect.ts';
import { reachedElsewhere } from '../elsewhere.ts';
import { type SqlScope, selectionOf } from '../scope.ts';
import { Reach } from './reach.ts';
import { worthStamping } from './stamps.ts';

/** Lock timeout. A table that is locked for longer is read whole, if it is readable by then. */
const LOCK_SECONDS = 2;

export async function resolveSql(target: SqlTarget, door: Door, limits: Limits): Promise<SqlScope> {
  const connection = allowed(await pinned(target.connection, door), door, limits);
  if (target.allBut) return resolveServer(connection, target.allBut, door);
  const everything: SqlScope = {
    connection,
    tables: {},
    allBut: [],
    schema: true,
    counters: 'all',
    omitted: [],
    never: limits.never.tables,
  };
  const session = await begin(connection, door, 'probe');
  if (!session) return everything;
  try {
    const { current } = session.dialect;
    const [[database = connection.database] = []] = current ? await session.select([current]) : [];
    // With no database in use, MySQL refuses any bare name. Text that was not read may still choose one.
    if (!database && target.effects.some(({ does }) => does === 'anything'))
      throw new GapError('unresolved', 'the call names no database');
    await session.waitForLocks(LOCK_SECONDS);
    const catalog = await session.dialect.catalog(session);
    const reach = new Reach(session, catalog);
    await reach.follow(target.effects);
    const found = reach.everything ? {} : await reached(reach, catalog, session);
    const relay = connection.relay && { ...connection.relay, identity: await identityOf(session) };
    const renamed = reach.renamed.length > 0 ? reach.renamed : undefined;
    const own = {
      ...everything,
      ...found,
      renamed,
      dropped: target.effects.some((effect) => effect.does === 'anything' && effect.drops) || undefined,
      connection: { ...connection, database: database || undefined, relay },
    };
    const scope = withServer(own, reach, catalog, target);
    if (limits.maxItemBytes === undefined) return scope;
    const large = await overBudget(session, scope, catalog, Math.min(limits.maxItemBytes, PRECAUTION_BYTES));
    return { ...scope, omitted: [...scope.omitted, ...large], standing: true };
  } finally {
    await session.close();
  }
}

function allowed(connection: Connection, door: Door, limits: Limits): Connection {
  const { remote, home } = limits;
  const hosts = [...hostsOf(connection), ...(connection.relay ? [connection.relay.hop.host] : [])];
  for (const host of hosts) admitName(host, limits);
  if (remote === false && !isOnThisMachine(connection)) {
    throw new GapError('excluded', 'policy (doors.remote) does not let a backup reach another machine');
  }
  if (connection.engine !== 'sqlite') return connection;
  const spelled = connection.database ?? '';
  const database = isFar(door) ? spelled : physical(spelled);
  const gap = new Omissions({ never: neverCaptured(limits, home) }).excluded(database);
  if (gap) throw new GapError(gap.code, gap.message);
  return { ...connection, database };
}

async function reached(reach: Reach, catalog: Catalog, session: Session): Promise<Partial<SqlScope>> {
  const { tables, schema, omitted, restarted } = reach;
  const growing = [...tables].filter(([, { events }]) => events.includes('created')).map(([id]) => id);
  const drawing = new Set([...growing, ...restarted]);
  const all = reach.allCounters || schema;
  const counters = all || drawing.size === 0 ? [] : await session.dialect.counters(session);
  return {
    tables: Object.fromEntries(tables),
    allBut: schema ? [...catalog.tables.keys()] : undefined,
    schema,
    counters: all
      ? 'all'
      : counters.filter(({ feeds }) => feeds.some(({ table }) => drawing.has(table))).map(({ id }) => id),
    omitted,
  };
}

/** Adds what lies beyond one database's catalog: as another step where that can be saved, and else as a gap. */
function withServer(scope: SqlScope, reach: Reach, catalog: Catalog, { indirect }: SqlTarget): SqlScope {
  const { server } = catalog;
  if (!server) return scope;
  const all = reachedElsewhere(catalog, reach.met, reach.everything);
  const elsewhere = all.filter(({ database }) => !indirect && server.others.includes(database));
  const unknown = all
    .filter((each) => !elsewhere.includes(each))
    .map(
      ({ database }) =>
        `a foreign key, a trigger or a stored program may write to the database ${database}, which is not saved`,
    );
  if (server.hidesTriggers && reach.tables.size > 0)
    unknown.push('this user lacks the privilege TRIGGER, so what any trigger writes is not known');
  // Use placeholder names that end in a space, which no real table's can.
  const omitted = unknown.map((message, at) => ({ table: `${at} `, code: 'unresolved' as const, message }));
  return { ...scope, omitted: [...scope.omitted, ...omitted], ...(elsewhere.length > 0 && { elsewhere }) };
}

async function overBudget(
  session: Session,
  scope: SqlScope,
  catalog: Catalog,
  budget: number,
): Promise<SqlScope['omitted']> {
  const isWhole = ({ id, kind }: Table): boolean => {
    const selection = selectionOf(scope, id);
    return kind === 'table' && selection !== undefined && selection.some === undefined;
  };
  const whole = [...catalog.tables.values()].filter(isWhole);
  const sizes = pastBudget(whole, budget).length > 0 ? await session.dialect.sizes?.(session) : undefined;
  const measured = whole.map((table) => ({ ...table, bytes: sizes?.get(table.id) ?? table.bytes }));
  const large = pastBudget(measured, budget);
  const stamped = worthStamping(large.filter(({ path }) => !isNeverTable(scope.never, path)));
  return inKeyOrder(large.map((table) => ({ key: table.id, table }))).map(({ table }) => ({
    table: table.id,
    code: 'too-large',
    message: tooLarge(`the table ${table.id} of ${placeOf(scope.connection)}`, budget),
    stamped: stamped.includes(table) || undefined,
  }));
}

/** A scope that holds nothing itself, and hands over each database of its server that the login may use. */
function resolveServer(connection: Connection, allBut: string[], door: Door): Promise<SqlScope> {
  return onServer({ ...connection, database: '' }, door, async (session) => {
    const { current = "''", databases: [name, from] = ["''", ''] } = session.dialect;
    const [[database] = []] = await session.select([current]);
    const databases = (await session.select([name], from)).flat().filter((each) => !allBut.includes(each));
    const empty = { tables: {}, schema: false, counters: [], omitted: [], never: [] };
    return { ...empty, connection: { ...connection, database }, databases };
  });
}
