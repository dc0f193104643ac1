import { describe, expect, test } from 'vitest';
import { KINDS } from '../../../shared/kinds/registry.ts';
import type { DatabaseEffect, Effect, ImapEffect } from '../../../shared/protocol/planning/effect.ts';
import type { Fact } from '../../../shared/protocol/planning/fact.ts';
import type { Step } from '../../../shared/protocol/planning/step.ts';

/** Plans effects one after another, as in one call, and returns what each added. */
function planAll(effects: Effect[], facts: Fact[] = [], earlier: Step[] = []) {
  const steps = [...earlier];
  return effects.map((effect) => {
    const plans = KINDS.flatMap((kind) => kind.reported?.(effect, { facts, steps }) ?? []);
    expect(plans).toHaveLength(1);
    steps.push(...plans[0].steps);
    return plans[0];
  });
}

const counts = (...args: Parameters<typeof planAll>) => planAll(...args).map(({ steps }) => steps.length);

const login = (engine: DatabaseEffect['engine'], more: Partial<DatabaseEffect> = {}): DatabaseEffect => ({
  does: 'database',
  engine,
  address: { host: '127.0.0.1', port: 7000 },
  database: '1',
  user: 'app',
  password: 'correct-horse',
  ...more,
});

describe.each(['postgres', 'mysql', 'redis', 'mongodb'] as const)('a login to %s', (engine) => {
  test('saves each database once, under any name of this machine', () => {
    const others = [
      { address: { host: 'localhost', port: 7000 }, user: 'other' },
      { database: '2' },
      { address: { host: '127.0.0.1', port: 7001 } },
      { address: { host: 'db.example.com', port: 7000 } },
      { database: '' },
    ];
    expect(counts([login(engine), ...others.map((more) => login(engine, more))])).toEqual([1, 0, 1, 1, 1, 0]);
  });

  test('is a precaution, whose reason has no password', () => {
    const [step] = planAll([login(engine)])[0].steps;
    expect(step.precaution).toBe(true);
    expect(step.reason).toMatch(/^the call connects to the database 1 of \w+ at 127.0.0.1:7000$/);
  });

  test('refers to a dotenv file before a variable, and to no variable that is equal by chance', () => {
    const variable = (name: string): Fact => ({ kind: 'env', name, value: 'correct-horse' });
    const file: Fact = { kind: 'file', path: '/app/.env', value: 'DB_PASS=correct-horse\n' };
    const connection = (...facts: Fact[]) => planAll([login(engine)], facts)[0].steps[0].target.connection;
    expect(connection(variable('USER'))).toMatchObject({ password: 'correct-horse' });
    expect(connection(variable('USER'), variable('DB_PASSWORD'))).toMatchObject({ login: { variable: 'DB_PASSWORD' } });
    expect(connection(variable('DB_PASSWORD'), file)).toMatchObject({
      login: { variable: 'DB_PASS', file: '/app/.env' },
    });
    expect(connection(file)).not.toHaveProperty('password');
  });
});

test("only a step that holds a database whole, on this machine, stands in for a login's", () => {
  const connection = { engine: 'postgres', database: '1', settings: { host: 'localhost' } };
  const step = (effect: object, more = {}): Step => ({
    ...{ kind: 'sql', tier: 3, reason: '', target: { connection, effects: [effect] } },
    ...more,
  });
  const bySocket = (folder: string) => [login('postgres', { address: { socket: `${folder}/.s.PGSQL.5432` } })];
  expect(counts(bySocket('/run/postgresql'), [], [step({ does: 'anything' })])).toEqual([0]);
  expect(counts(bySocket('/app/cluster'), [], [step({ does: 'anything' })])).toEqual([1]);
  expect(counts(bySocket('/run/postgresql'), [], [step({ does: 'delete', table: ['t'] })])).toEqual([1]);
  const far = step({ does: 'anything' }, { door: [{ via: 'ssh', host: 'box', options: [] }] });
  expect(counts(bySocket('/run/postgresql'), [], [far])).toEqual([1]);
});

describe('an IMAP command', () => {
  const imap = (command: string, uids?: string, more: Partial<ImapEffect> = {}): ImapEffect => ({
    ...{ does: 'imap', address: { host: 'mail.example.com', port: 993 }, tls: 'implicit', folder: 'INBOX' },
    ...{ user: 'dev', password: 'correct-horse', command, uids, ...more },
  });
  const effectsOf = (...effects: Effect[]) => planAll(effects).map(({ steps }) => steps[0]?.target.effects);

  test('saves each message once, by its UID, whatever its number is by then', () => {
    const store = 'STORE 1 +FLAGS (\\Deleted)';
    expect(effectsOf(imap(store, '4'), imap('EXPUNGE', '4'), imap(store, '7'), imap('EXPUNGE', '7,9'))).toEqual([
      [{ does: 'flag', folder: 'INBOX', messages: { uids: '4' } }],
      undefined,
      [{ does: 'flag', folder: 'INBOX', messages: { uids: '7' } }],
      [{ does: 'remove', folder: 'INBOX', messages: { uids: '9' } }],
    ]);
  });

  test('saves the whole folder if its numbers could not be resolved', () => {
    expect(effectsOf(imap('MOVE 2 Trash'))).toEqual([
      [{ does: 'move', folder: 'INBOX', messages: 'all', to: 'Trash' }],
    ]);
  });

  test('does not take a read, or another folder, for a backup of what is then removed', () => {
    const effects = [imap('FETCH 1 (RFC822)', '4'), imap('CLOSE', '4', { folder: 'Old' }), imap('CLOSE', '4')];
    expect(counts(effects)).toEqual([1, 1, 1]);
  });

  test('is a gap without a login, which blocks only what destroys mail', () => {
    const plans = planAll([imap('EXPUNGE', '4'), imap('APPEND INBOX')].map((one) => ({ ...one, password: undefined })));
    expect(plans.map(({ gaps }) => gaps.map(({ blocking }) => blocking))).toEqual([[true], [false]]);
  });
});
