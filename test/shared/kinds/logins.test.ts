import { expect, test } from 'vitest';
import { planOn } from '../../support/planner.ts';

const stops = (command: string) =>
  planOn(command).gaps.some(({ code, blocking }) => code === 'unsupported' && blocking);

test.each([
  'psql shop -c "DROP ROLE app"',
  'psql shop -c "select 1; drop user if exists app"',
  `mysql -e "DROP USER 'app'@'%'"`,
  'dropuser -h db app',
  'redis-cli acl deluser app',
  `mongosh shop --eval 'db.dropUser("app")'`,
  `mongosh --eval 'db.getSiblingDB("admin").dropAllRoles()'`,
])('%s destroys what no backup holds', (command) => {
  expect(stops(command)).toBe(true);
});

test.each(['psql shop -c "CREATE ROLE app"', 'psql shop -c "DROP TABLE role"', 'dropuser --help'])(
  '%s is not stopped',
  (command) => {
    expect(stops(command)).toBe(false);
  },
);
