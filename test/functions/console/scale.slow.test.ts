import path from 'node:path';
import Database from 'libsql';
import { expect, test } from 'vitest';
import { cipherFor } from '../../../functions/plain/cipher.ts';
import { pointersTo } from '../../../functions/records/backups/backups.ts';
import { POINTER, partitions } from '../../../functions/records/keys.ts';
import { isoTime } from '../../../functions/service.ts';
import { encodeDocument } from '../../../shared/format/json.ts';
import { backupId } from '../../../shared/protocol/ids.ts';
import { all, newBackup, newVault, testService } from '../../support/service.ts';

const BACKUPS = 100_000;
const APART_MILLISECONDS = 20_000;

/** It prints times for docs/internals/service.md, and asserts only counts. */
test('at 100,000 backups, an indexed filter takes one request, and a search misses nothing', async () => {
  const { admin, join, org, folder, clock } = await testService();
  const members = [];
  for (let at = 0; at < 20; at++) {
    const { vault, key } = await join(`m${at}`);
    members.push({ member: `m${at}`, vault, cipher: cipherFor(key) });
  }
  // One transaction, where the API would sync each row. What is sought is the oldest backup.
  const database = new Database(path.join(folder, 'table.sqlite'));
  const insert = database.prepare("INSERT INTO records VALUES (?, ?, ?, 'seeded')");
  const start = clock.now - BACKUPS * APART_MILLISECONDS;
  database.exec('BEGIN');
  for (let at = 0; at < BACKUPS; at++) {
    const { member, vault, cipher } = members[at % members.length];
    const time = start + at * APART_MILLISECONDS;
    const id = backupId(time);
    const header = encodeDocument({ title: at === 0 ? 'rm thesis' : `rm build-${at}`, workspace: '/srv/app' });
    const sealed = Buffer.from(await cipher.sealRecord('backup', id, header)).toString('base64');
    const tags = at === 0 ? { project: 'rare', session: 'rare', stopped: true, kinds: ['sql'] } : { project: 'app' };
    const { leases: _, ...fields } = newBackup(vault, { id, sealed, capturedAt: isoTime(time), ...tags });
    const record = { ...fields, member, committedAt: isoTime(time), packs: [] };
    insert.run([partitions.backups(org), id, JSON.stringify(record)]);
    for (const partition of pointersTo(org, record)) insert.run([partition, id, JSON.stringify(POINTER)]);
  }
  database.exec('COMMIT');
  database.close();

  const lines: string[] = [];
  const measure = async (name: string, work: () => Promise<number>) => {
    const [began, cpu] = [performance.now(), process.cpuUsage()];
    const requests = await work();
    const { user, system } = process.cpuUsage(cpu);
    lines.push(
      `${name}: ${requests} requests, ${Math.round(performance.now() - began)} ms, ${Math.round((user + system) / 1000)} ms of CPU`,
    );
    return requests;
  };
  const fill = (query: object, first: string) =>
    measure(JSON.stringify(query), async () => {
      const found = [];
      let [requests, cursor] = [0, undefined];
      do {
        const page = await admin.backups.timeline({ ...query, cursor, limit: 50 });
        found.push(...page.items);
        [requests, cursor] = [requests + 1, page.cursor];
      } while (cursor && found.length < 50);
      expect(found[0].title).toBe(first);
      return requests;
    });
  expect(await fill({}, `rm build-${BACKUPS - 1}`)).toBe(1);
  for (const query of [
    { project: 'rare' },
    { member: 'm0', session: 'rare' },
    { only: 'stopped' },
    { until: isoTime(start) },
  ]) {
    expect(await fill(query, 'rm thesis')).toBe(1);
  }
  expect(await fill({ kind: 'sql' }, 'rm thesis')).toBeLessThanOrEqual(101);
  expect(await fill({ text: 'thesis', member: 'm0' }, 'rm thesis')).toBeLessThanOrEqual(11);
  expect(await fill({ text: 'thesis' }, 'rm thesis')).toBeLessThanOrEqual(201);
  await measure('usage', async () => {
    const pages = await all(admin.usage.list());
    expect(pages.flatMap(({ items }) => items).reduce((sum, { backups }) => sum + backups, 0)).toBe(BACKUPS);
    return pages.length;
  });
  console.log(lines.join('\n'));
}, 600_000);

test('a timeline of more vaults than one request opens loses no backup', async () => {
  const { admin } = await testService();
  const ids: string[] = [];
  while (ids.length < 103) ids.unshift((await admin.backups.commit(newBackup((await newVault(admin)).vault))).id);
  const first = await admin.backups.timeline({ limit: 500 });
  const rest = await admin.backups.timeline({ cursor: first.cursor });
  expect([first.items, rest.items].map((items) => items.map(({ id }) => id))).toEqual([
    ids.slice(0, 100),
    ids.slice(100),
  ]);
});
