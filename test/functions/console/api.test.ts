import { get } from 'node:http';
import { decodeJwt } from 'jose';
import { expect, onTestFinished, test, vi } from 'vitest';
import { toCsv } from '../../../functions/console/page/csv.ts';
import { applyEdits } from '../../../functions/console/page/policy/draft.ts';
import { serve } from '../../../functions/node.ts';
import { partitions } from '../../../functions/records/keys.ts';
import { sweepSlice } from '../../../functions/retention/sweep.ts';
import { DAY, HOUR, isoTime, MINUTE } from '../../../functions/service.ts';
import { Client } from '../../../sdk/client/index.ts';
import { changeToKit } from '../../../sdk/vault/custody/change.ts';
import { DEFAULT_POLICY } from '../../../shared/protocol/backups/policy.ts';
import { scratch } from '../../support/scratch.ts';
import { all, leasedPack, newBackup } from '../../support/service.ts';
import { team } from './team.ts';

async function titles(client: Client, query = {}) {
  const found = [];
  let cursor: string | undefined;
  do {
    const page = await client.backups.timeline({ ...query, cursor });
    found.push(...page.items.map(({ title, locked }) => title ?? locked));
    cursor = page.cursor;
  } while (cursor);
  return found;
}

test('a ticket works once and briefly, and its visit neither outlasts nor survives the token', async () => {
  const { admin, endpoint, clock, join } = await team();
  const { client, token } = await join('dev');
  const redeem = ({ ticket }) => new Client({ ...endpoint, token: null }).tickets.redeem(ticket);
  const [raced, late] = [await client.tickets.create(), await client.tickets.create()];
  const won = (await Promise.allSettled([redeem(raced), redeem(raced)])).flatMap(({ value }) => value ?? []);
  expect(won).toMatchObject([
    { member: 'dev', role: 'agent', machine: false, expiresAt: isoTime(clock.now + 8 * HOUR) },
  ]);
  clock.now += 2 * MINUTE;
  await expect(redeem(late)).rejects.toMatchObject({ code: 'unauthenticated' });

  const visitor = new Client({ ...endpoint, token: won[0].token });
  expect(decodeJwt((await redeem(await visitor.tickets.create())).token).exp).toBe(decodeJwt(won[0].token).exp);
  const unspent = await client.tickets.create();
  await admin.tokens.revoke(decodeJwt(token).jti);
  await expect(visitor.backups.timeline()).rejects.toMatchObject({ code: 'token-revoked' });
  await expect(redeem(unspent)).rejects.toMatchObject({ code: 'token-revoked' });
});

test('the timeline filters, searches and pages, and audits the sight of other members', async () => {
  const { admin, member, service, org, clock } = await team();
  const [dev, ci] = [await member('dev'), await member('ci')];
  const a = await dev.record('rm A', { project: 'app', session: 's' });
  const b = await ci.record('rm b', { project: 'app', kinds: ['sql'], tiers: [3], coverage: 'partial' });
  await dev.record('dropdb c', { stopped: true, coverage: 'none' });
  await dev.client.backups.commit(newBackup(dev.vault, { id: '0'.repeat(16) }));
  await admin.backups.pin(a.id);
  await admin.backups.pin(b.id);
  await admin.backups.unpin(b.id);

  expect(await titles(dev.client)).toEqual(['dropdb c', 'rm A', 'damaged']);
  expect(await all(admin.audit.list({ action: 'backup' }))).toEqual([]);
  await titles(admin, { member: 'dev' });
  expect(await all(admin.audit.list({ action: 'backup' }))).toMatchObject([{ details: { member: 'dev', count: 2 } }]);
  for (const [query, expected] of [
    [{ project: 'app' }, ['rm b', 'rm A']],
    [{ session: 's' }, ['rm A']],
    [{ kind: 'sql' }, ['rm b']],
    [{ tier: 3 }, ['rm b']],
    [{ coverage: 'none' }, ['dropdb c']],
    [{ only: 'gaps' }, ['dropdb c', 'rm b']],
    [{ only: 'stopped' }, ['dropdb c']],
    [{ only: 'stopped', member: 'ci' }, []],
    [{ only: 'pinned' }, ['rm A']],
    [{ since: b.capturedAt, until: b.capturedAt }, ['rm b']],
    [{ text: ' RM ' }, ['rm b', 'rm A']],
    [{ text: `rm ${a.id}` }, ['rm A']],
  ]) {
    expect(await titles(admin, { ...query, limit: 1 }), JSON.stringify(query)).toEqual(expected);
  }

  // An index keeps these from walking the organisation's backups, and goes when they do.
  const query = vi.spyOn(service.table, 'query');
  for (const filter of [{ project: 'app' }, { only: 'stopped' }, { only: 'pinned' }]) await titles(admin, filter);
  const indexes = query.mock.calls.map(([partition]) => partition).filter((name) => !name.endsWith('#undos'));
  expect(indexes).toHaveLength(3);
  expect(indexes).not.toContain(partitions.backups(org));
  await admin.backups.unpin(a.id);
  clock.now += 40 * DAY;
  while (await sweepSlice(service, 900));
  for (const index of indexes) expect(await service.table.query(index, { limit: 1 })).toEqual([]);
});

test('a record of the wrong shape is damaged, and keeps no other from being found', async () => {
  const { admin, member, clock } = await team();
  const dev = await member('dev');
  await dev.record('rm a');
  await dev.record('rm b', {}, ++clock.now, { workspace: { toString: 1 } });
  const { id } = await dev.record('rm c', {}, ++clock.now, { manifest: null });
  expect(await titles(admin)).toEqual(['rm c', 'damaged', 'rm a']);
  expect(await titles(admin, { text: 'rm' })).toEqual(['rm c', 'rm a']);
  expect(await admin.backups.open(id)).toMatchObject({ locked: 'damaged' });
});

test("a search takes a word for an id only if it is that id's start or end", async () => {
  const { admin, member } = await team();
  const { id } = await (await member('dev')).record('ls');
  expect(await titles(admin, { text: id.slice(-6) })).toEqual(['ls']);
  expect(await titles(admin, { text: id.slice(5, 9) })).toEqual([]);
});

test('opening shows what was saved, as far as privacy and custody allow, and stores none of it', async () => {
  const { admin, machine, join, logs, folder } = await team();
  const { here } = await machine('dev');
  here.sh('mkdir ledger; touch ledger/page-{100..249}');
  await here.call('API_TOKEN=hunter2hunter2 rm -r ledger');
  await here.guard.flush();
  const [{ id }] = (await admin.backups.timeline({ text: 'ledger' })).items;
  const opened = await admin.backups.open(id);
  expect(opened).toMatchObject({ title: 'API_TOKEN=*** rm -r ledger', contents: { steps: [{ changed: 151 }] } });
  expect(opened.contents.steps[0].items).toHaveLength(100);
  expect(opened.contents.steps[0].items[1]).toEqual({ key: `${here.cwd}/ledger/page-100`, event: 'removed', size: 0 });
  expect(JSON.stringify(opened)).not.toContain('hunter2');
  await expect((await join('other')).client.backups.open(id)).rejects.toMatchObject({ code: 'not-found' });
  expect(logs.join() + here.try(`grep -rl ledger '${folder}'`).stdout).not.toMatch(/ledger|service\//);

  const expectLocked = async (locked) => {
    const seen = await admin.backups.open(id);
    expect(seen).toMatchObject({ locked, coverage: 'full' });
    expect(JSON.stringify([seen, await titles(admin)])).not.toContain('ledger');
    expect(await titles(admin, { text: 'ledger' })).toEqual([]);
  };
  await admin.policy.set({ privacy: { planning: 'local' } });
  await expectLocked('privacy');
  await admin.policy.set({});
  await changeToKit(admin, await admin.orgs.self(), `${here.root}/kit`);
  await expectLocked('custody');
  expect(await all(admin.audit.list({ action: 'backup.open' }))).toHaveLength(3);
});

test('a learned rule keeps its call, sealed and without secrets', async () => {
  const { learn, folder } = await team();
  const { rule } = await learn('--password hunter2hunter2', ['--password', '{secret}']);
  expect(rule.learnedFrom).toBe('jot purge work --password ***');
  expect(scratch().try(`grep -rl 'jot purge' '${folder}'`).status).toBe(1);
});

test("storage over time is each day's last sweep, and today as it stands", async () => {
  const { admin, join, service, clock } = await team();
  const { client, vault } = await join('dev');
  const day = () => isoTime(clock.now).slice(0, 10);
  await leasedPack(client, vault);
  while (await sweepSlice(service, 900));
  const first = day();
  clock.now += 2 * DAY;
  await leasedPack(client, vault);
  expect(await all(admin.usage.storage())).toEqual([
    { day: day(), storedBytes: 200 },
    { day: first, storedBytes: 100 },
  ]);
});

test('a server on loopback answers only to its own names and pages, and serves no undo', async () => {
  const env = { UNREGRET_PUBLIC_URL: 'https://backups.example.com' };
  const { url, close } = await serve({ folder: scratch().root, host: '127.0.0.1', port: 0, env, log: () => {} });
  onTestFinished(close);
  const status = (headers, path = '/') =>
    new Promise((resolve) => get(url + path, { headers, agent: false }, (reply) => resolve(reply.resume().statusCode)));
  for (const [headers, expected] of [
    [{ origin: url }, 200],
    [{ host: 'localhost:9000' }, 200],
    [{ host: 'backups.example.com', origin: 'https://backups.example.com' }, 200],
    [{ host: 'example.org' }, 403],
    [{ host: '127.0.0.1.example.org' }, 403],
    [{ origin: 'https://example.org' }, 403],
    [{ origin: 'http://127.0.0.1:1' }, 403],
    [{ origin: 'null' }, 403],
  ]) {
    expect([await status(headers), await status(headers, '/v1/health')], JSON.stringify(headers)).toEqual([
      expected,
      expected,
    ]);
  }
  expect(await status({}, `/v1/machine/backups/${'0'.repeat(16)}/undo`)).toBe(404);
  expect((await fetch(url)).headers.get('content-security-policy')).toMatch(/^default-src 'none'; script-src 'self';/);
});

test('cells of a CSV stay text', () => {
  expect(toCsv([['=1+1', ' @x', '-2', '1e5', 'a,"b"\nc', '']])).toBe(
    `\ufeff"'=1+1","' @x","'-2","'1e5","a,""b""\nc",""\r\n`,
  );
});

test('the policy form names the field at fault, and guesses no number', () => {
  const faults = (edits) => Object.keys(applyEdits(DEFAULT_POLICY, edits).errors);
  for (const typed of ['', '1,5', '0x10', '7 days', '1.5'])
    expect(faults({ 'retention.days': typed })).toEqual(['retention.days']);
  expect(faults({ 'retention.minimumDays': '31' })).toEqual(['retention.days']);
  expect(faults({ 'backups.mode': 'preference' })).toEqual(['backups.preference']);
  expect(
    faults({
      'retention.kinds': [
        ['git', '1'],
        ['git ', '2'],
      ],
    }),
  ).toEqual(['retention.kinds']);
  expect(applyEdits(DEFAULT_POLICY, { 'retention.days': ' 1,000 ', 'quota.gigabytes': '' }).policy).toMatchObject({
    retention: { days: 1000 },
    quota: { gigabytes: null },
  });
});
