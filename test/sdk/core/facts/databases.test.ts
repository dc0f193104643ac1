import { expect, it } from 'vitest';
import { projectDatabases } from '../../../../sdk/core/facts/databases.ts';
import { placeOf } from '../../../../shared/kinds/sql/connections.ts';

const FILES: Record<string, string> = {
  '/project/api/.env': 'DATABASE_URL=postgres://u:hunter2@localhost/api\nREPORTS=postgres://far/reports',
  '/project/.env':
    'DATABASE_URL=postgres://far/root\nDB_CONNECTION=mysql\nDB_HOST=127.0.0.1\nDB_DATABASE=shop\nDB_PASSWORD=hunter3',
  '/project/.env.test': 'DATABASE_URL=postgres:///test',
  '/project/.env.production': 'DATABASE_URL=postgres://far/live',
};

it("finds a project's databases from a folder up, and never a password", () => {
  const found = projectDatabases('/project/api', {}, { root: '/project', listed: ['REPORTS'] }, (file) => FILES[file]);
  expect(found.map(({ connection, usual, standing }) => [placeOf(connection), usual, standing])).toEqual([
    ['postgres://localhost/api', true, true],
    ['mysql://127.0.0.1/shop', true, true],
    ['postgres://far/reports', false, true],
    ['postgres://far/root', false, false],
    ['postgres://localhost/test', false, true],
  ]);
  expect(found[1].connection.login).toEqual({ variable: 'DB_PASSWORD', file: '/project/.env' });
  expect(JSON.stringify(found)).not.toContain('hunter');
});
