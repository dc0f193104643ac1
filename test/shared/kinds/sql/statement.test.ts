import { describe, expect, it } from 'vitest';
import { addressOfUrl } from '../../../../shared/kinds/mongodb/address.ts';
import { connectionOfName, connectionOfUrl } from '../../../../shared/kinds/sql/connections.ts';
import { readDotenv } from '../../../../shared/kinds/sql/dotenv.ts';
import { steadyExpression } from '../../../../shared/kinds/sql/predicate.ts';
import { readRoutine } from '../../../../shared/kinds/sql/routine.ts';
import { readStatement } from '../../../../shared/kinds/sql/statement.ts';
import { statementsOf, textOf } from '../../../../shared/kinds/sql/tokens.ts';
import type { Engine } from '../../../../shared/protocol/servers/database.ts';

/** Each effect as `does table [condition]`, and `?` for a doubt. */
function read(sql: string, engine: Engine = 'postgres'): string {
  const readings = statementsOf(sql, engine).map((tokens) => readStatement(tokens, engine));
  const words = readings.flatMap(({ effects, databases = [], doubt }) => [
    ...effects.map((effect) =>
      [effect.does, effect.table?.join('.'), effect.filter && `[${effect.filter.where}]`].filter(Boolean).join(' '),
    ),
    ...databases.map((name) => `database ${name}`),
    ...(doubt ? ['?'] : []),
  ]);
  return words.join('; ');
}

describe('splitting a script', () => {
  it.each<[Engine, string, string[]]>([
    ['postgres', "\ufeffa ';' -- ;\r\n; b /* /* ; */ ; */ c", ["a ';'", 'b c']],
    ['postgres', String.raw`a '\'; b E'\';'; c $x$;$$;$x$`, [String.raw`a '\'`, String.raw`b E'\';'`, 'c $x$;$$;$x$']],
    ['postgres', "copy t from stdin;\n1\tit's\n\\.\nb", ['copy t from stdin', 'b']],
    ['mysql', "a '\\';' # ;\n; b --1; /*!50001 c */", ["a '\\';'", 'b --1', 'c']],
    ['sqlite', '.mode csv\na [;] `;`;\n.quit', ['.mode csv', 'a [;] `;`', '.quit']],
  ])('%s: %j', (engine, script, expected) => {
    expect(statementsOf(script, engine).map(textOf)).toEqual(expected);
  });
});

describe('what a statement does', () => {
  it.each([
    ["SELECT count(*), 'delete' FROM t WHERE lower(a) IN (1); explain delete from t; begin; show all", ''],
    ['select f(1) from t', 'call'],
    ['select public.lower(a) from t', 'call'],
    ['select lo_unlink(1)', 'call; ?'],
    ['explain (analyze) DELETE FROM ONLY App."T x" AS t WHERE t.id = 1 RETURNING *', 'delete app.T x [(t.id = 1)]'],
    [
      "delete from t where a between 1 and 2 and b < now() - interval '1 day' and c",
      'delete t [(a between 1 and 2) AND (c)]',
    ],
    ['delete from t where a = 1 and b = 2 or random() < 0.5', 'delete t'],
    ['delete from t where case when a and random() > 0 then b end', 'delete t'],
    ["delete from t where a < 'today'", 'delete t'],
    ['delete from t where id in (select id from t limit 5)', 'delete t'],
    [
      'update t set a = b is distinct from c from u where u.id = t.id',
      'update t [EXISTS (SELECT 1 FROM u WHERE (u.id = t.id))]',
    ],
    [
      'with u as (select 1), d as (delete from a where x in (table u)) update b set y = 1 where z',
      'delete a; update b',
    ],
    ['truncate table a, only b restart identity cascade', 'truncate a; truncate b'],
    ['drop table if exists a, s.b cascade', 'drop a; drop s.b'],
    ['alter table t add column c int, add constraint k check (c > 0)', 'define'],
    ['alter table t add c int, drop d', 'alter t; define'],
    ['drop type mood cascade', 'anything'],
    ['alter database a rename to "B"', 'database a; database B'],
    ['drop role r', 'define; ?'],
    ["copy t to '/tmp/f'", '?'],
    ["delete from t where a = 'never ends", 'anything; ?'],
    ['execute prepared', 'anything; ?'],
  ])('%s', (sql, expected) => expect(read(sql)).toBe(expected));

  it.each<[Engine, string, string]>([
    ['mysql', 'delete from `a``b` where x = 1 order by y limit 1', 'delete a`b [(x = 1)]'],
    ['mysql', 'delete from t where a = 1 and b || rand()', 'delete t'],
    ['mysql', 'delete from t where a = @last', 'delete t'],
    ['mysql', 'delete a from a join b using (id)', 'delete a'],
    ['mysql', 'delete from x.*, c using d.a as x left join b on b.i = x.i, c where y', 'delete d.a; delete c'],
    ['mysql', 'delete a from (a join b) join c', 'anything; ?'],
    ['mysql', 'update a, b set a.x = b.x', 'update a'],
    ['mysql', 'update a join (select 1 i) s using (i) join b set x = 1', 'update a; update b'],
    ['mysql', 'rename table a to d.a; call e.wipe()', 'anything; database d; database e'],
    ['mysql', 'set statement max_statement_time = 1 for delete from t', 'anything; ?'],
    ['mysql', 'analyze delete from t', 'anything; ?'],
    ['mysql', 'create or replace database d', 'database d'],
    ['sqlite', 'update or replace t set a = 1 where b', 'update t [(b)]; delete t'],
    ['sqlite', 'delete from t where a < date()', 'delete t'],
    ['sqlite', 'pragma foreign_keys = on; pragma table_info(t)', ''],
    ['sqlite', 'pragma writable_schema = on', 'anything; ?'],
  ])('%s: %s', (engine, sql, expected) => expect(read(sql, engine)).toBe(expected));

  it('reads deep nesting and long lists without overflowing the stack', () => {
    expect(read(`${'with a as ('.repeat(5000)}select 1${') select 1'.repeat(5000)}`)).toContain('anything');
    expect(read(`insert into t values ${'(1),'.repeat(5000)}(1)`)).toBe('insert t');
  });
});

it.each(['a; drop table t', 'a) or (b', 'f(a)', 'a \\! b', 'a -- b', "a = '\\'", 'a in (select 1 for update)', ''])(
  'a driver does not run the condition %j',
  (where) => expect(steadyExpression(where, 'postgres')).toBeUndefined(),
);

it('finds what the body of a trigger writes and sets', () => {
  const body = 'begin if new.a then new.b := 1; delete from log where id = old.id; end if; return new; end';
  const { effects, sets } = readRoutine(body, 'postgres');
  expect(effects.filter(({ does }) => does !== 'call')).toEqual([{ does: 'delete', table: ['log'] }]);
  expect(sets).toEqual(['a', 'b']);
  expect(readRoutine("begin execute 'x'; end", 'postgres').effects).toContainEqual({ does: 'anything' });
});

it('reads URLs, connection strings and dotenv files as their programs do', () => {
  expect(connectionOfUrl('postgresql+asyncpg://u:p%40:s@[::1]:6543/my%20db?sslmode=require&schema=x')).toEqual({
    engine: 'postgres',
    database: 'my db',
    password: 'p@:s',
    settings: { host: '::1', port: '6543', user: 'u', sslmode: 'require' },
  });
  for (const password of ['123/x', 'ab/x', 'a?b#c', 'p@ss/word']) {
    expect(addressOfUrl(`mongodb://u:${password}@h/db`)).toMatchObject({
      connection: { hosts: ['h:27017'], password },
      database: 'db',
    });
    expect(connectionOfUrl(`postgres://u:${password}@h/db`)).toEqual({
      engine: 'postgres',
      settings: { host: 'h', user: 'u' },
      database: 'db',
      password,
    });
  }
  expect(connectionOfName(String.raw`host = a dbname='it\'s'`)).toEqual({
    engine: 'postgres',
    database: "it's",
    settings: { host: 'a' },
  });
  const text = `\ufeffA=1 # one\r\n# B=2\r\nexport C="$A/\${HOME}"\r\nD='$A'\r\n`;
  expect(Object.fromEntries(readDotenv(text, { HOME: 'h' }))).toEqual({ A: '1', C: '1/h', D: '$A' });
});
