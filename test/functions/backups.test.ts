import { describe, expect, test, vi } from 'vitest';
import { COMMIT_MARGIN_MILLISECONDS } from '../../functions/records/backups/leases.ts';
import { keys } from '../../functions/records/keys.ts';
import { DAY, isoTime } from '../../functions/service.ts';
import { StoreError } from '../../functions/storage/store-error.ts';
import { MAX_PACKS_A_BACKUP, MAX_SEALED_CHARACTERS } from '../../shared/protocol/backups/backup.ts';
import { randomId } from '../../shared/protocol/ids.ts';
import { all, leasedPack, newAfter, newBackup, newVault, testService } from '../support/service.ts';

async function setUp() {
  const context = await testService();
  const { client, vault } = await context.join('dev');
  /** Signed directly, for tests that need more leases than it is quick to upload packs for. */
  const leases = (count: number) =>
    Promise.all(
      Array.from({ length: count }, async () => {
        const [pack, until] = [randomId(), isoTime(context.clock.now + DAY)];
        return { pack, until, proof: await context.service.keyring.sign('lease', [context.org, vault, pack, until]) };
      }),
    );
  const commit = (fields = {}) => client.backups.commit(newBackup(vault, fields));
  const listed = async (query = {}, by = client) => (await all(by.backups.list(query))).map(({ id }) => id);
  return { ...context, client, vault, leases, commit, listed };
}

describe('a commit', () => {
  test('is create-only: a retry succeeds even after its leases end, and other content is refused', async () => {
    const { client, vault, clock } = await setUp();
    const { pack, lease } = await leasedPack(client, vault);
    const { leases, ...fields } = newBackup(vault, { leases: [lease, lease] });
    const committed = await client.backups.commit({ ...fields, leases });
    const times = { committedAt: isoTime(clock.now), expiresAt: isoTime(clock.now + 30 * DAY) };
    expect(committed).toEqual({ ...fields, member: 'dev', ...times });

    clock.now += 20 * DAY;
    expect(await client.backups.commit({ leases, ...fields })).toEqual(committed);
    await expect(client.backups.commit({ ...fields, leases, items: 2 })).rejects.toMatchObject({ code: 'conflict' });
    expect(await client.backups.get(fields.id)).toEqual({ ...committed, packs: [pack.id] });
  });

  test('that races with another for its id has one winner, and only the winner lists it', async () => {
    const { client, vault, join, listed } = await setUp();
    const other = await join('colleague');
    const mine = newBackup(vault);
    const results = await Promise.allSettled([
      client.backups.commit(mine),
      other.client.backups.commit({ ...mine, vault: other.vault }),
    ]);
    expect(results.map((result) => result.reason?.code).sort()).toEqual(['conflict', undefined]);
    const expected = results.map(({ status }) => (status === 'fulfilled' ? [mine.id] : []));
    expect([await listed(), await listed({}, other.client)]).toEqual(expected);
  });

  test("needs leases that are genuine, its vault's, and live by the service's clock", async () => {
    const { client, vault, clock, commit, listed } = await setUp();
    const { lease } = await leasedPack(client, vault);
    const { lease: ofAnotherVault } = await leasedPack(client, (await newVault(client)).vault);
    const stretched = { ...lease, until: isoTime(clock.now + 99 * DAY) };
    for (const wrong of [ofAnotherVault, stretched, { ...lease, pack: randomId() }, { ...lease, proof: '' }]) {
      await expect(commit({ leases: [lease, wrong] })).rejects.toMatchObject({ code: 'lease-invalid' });
    }
    clock.now = Date.parse(lease.until) - COMMIT_MARGIN_MILLISECONDS + 1;
    await expect(commit({ leases: [lease] })).rejects.toMatchObject({ code: 'lease-expired' });
    expect(await listed()).toEqual([]);

    const { id } = await commit(await client.packs.lease({ vault, packs: [lease.pack] }));
    expect(await listed()).toEqual([id]);
  });

  test('is refused if its leases end while it is being written', async () => {
    const { service, clock, commit, leases, listed } = await setUp();
    vi.spyOn(service.table, 'create').mockImplementationOnce((...args) => {
      clock.now += 30 * DAY;
      return service.table.create(...args);
    });
    await expect(commit({ leases: await leases(1) })).rejects.toMatchObject({ code: 'lease-expired' });
    expect(await listed()).toEqual([]);
  });

  test('of as many packs as are allowed keeps its row small', async () => {
    const { client, service, org, commit, leases } = await setUp();
    const many = await leases(MAX_PACKS_A_BACKUP);
    const { id } = await commit({ leases: many });
    expect((await client.backups.get(id)).packs.join()).toBe(
      many
        .map(({ pack }) => pack)
        .sort()
        .join(),
    );
    expect(JSON.stringify(await service.table.get(keys.backup(org, id))).length).toBeLessThan(1000);
  });

  test.each(['before', 'after'])(
    'that fails just %s any one write is whole or absent, until a retry',
    async (moment) => {
      const { client, vault, service, admin, leases, listed } = await setUp();
      let writesLeft = -1;
      for (const store of [service.table, service.blobs]) {
        const create = store.create.bind(store);
        vi.spyOn(store, 'create').mockImplementation(async (...args) => {
          const fails = writesLeft-- === 0;
          const created = fails && moment === 'before' ? false : await create(...args);
          if (fails) throw new StoreError('The store', new Error());
          return created;
        });
      }
      const views = [
        () => listed(),
        () => listed({ session: 's' }),
        () => listed({ project: 'p' }),
        () => listed({}, admin),
        () => listed({ project: 'p' }, admin),
      ];

      // A pack list, five pointers and the record.
      for (let failing = 0; failing < 7; failing++) {
        const backup = newBackup(vault, { session: 's', project: 'p', leases: await leases(70) });
        writesLeft = failing;
        await expect(client.backups.commit(backup)).rejects.toMatchObject({ status: 503, code: 'unavailable' });
        const opened = await client.backups.get(backup.id).catch((error) => error);
        const landed = moment === 'after' && failing === 6;
        expect(opened).toMatchObject(landed ? { id: backup.id } : { code: 'not-found' });
        for (const view of views) expect((await view()).includes(backup.id)).toBe(landed);

        await client.backups.commit(backup);
        expect((await client.backups.get(backup.id)).packs).toHaveLength(70);
        for (const view of views) expect(await view()).toContain(backup.id);
      }
    },
  );
});

test('an after record is written once, under the same rules, and adds its packs', async () => {
  const { client, vault, clock, commit } = await setUp();
  const [first, second] = [await leasedPack(client, vault), await leasedPack(client, vault)];
  const backup = newBackup(vault, { leases: [first.lease] });
  await client.backups.commit(backup);
  const late = await commit();
  const { leases, ...after } = newAfter({ leases: [first.lease, second.lease] });
  expect((await client.backups.commitAfter(backup.id, { ...after, leases })).after).toEqual(after);

  clock.now += 20 * DAY;
  await client.backups.commitAfter(backup.id, { ...after, leases });
  await client.backups.commit(backup);
  await expect(client.backups.commitAfter(backup.id, newAfter())).rejects.toMatchObject({ code: 'conflict' });
  expect(await client.backups.get(backup.id)).toMatchObject({ after, packs: [first.pack.id, second.pack.id] });
  await expect(client.backups.commitAfter(late.id, { ...after, leases })).rejects.toMatchObject({
    code: 'lease-expired',
  });
  await expect(client.backups.commitAfter(randomId(16), newAfter())).rejects.toMatchObject({ code: 'not-found' });
});

describe('a list', () => {
  test('is newest first by id, in pages, and the last page has no cursor', async () => {
    const { client, vault, listed } = await setUp();
    const backups = Array.from({ length: 4 }, () => newBackup(vault)).reverse();
    for (const index of [2, 0, 3, 1]) await client.backups.commit(backups[index]);
    const ids = backups.map(({ id }) => id);
    const first = await client.backups.page({ limit: 2 });
    const second = await client.backups.page({ limit: 2, cursor: first.cursor });
    expect([...first.items, ...second.items].map(({ id }) => id)).toEqual(ids);
    expect(second.cursor).toBeUndefined();
    expect(await listed({ limit: 3 })).toEqual(ids);
  });

  test('filters by session, project and member, whatever text a tag holds', async () => {
    const { admin, join, commit, listed } = await setUp();
    const session = 'a&b=c #/"\0é+';
    const both = await commit({ session, project: 'p' });
    const inProject = await commit({ session: 'other', project: 'p' });
    const inSession = await commit({ session });
    const colleague = await join('colleague');
    const theirs = await colleague.client.backups.commit(newBackup(colleague.vault, { session }));

    expect(await listed({ session })).toEqual([inSession.id, both.id]);
    expect(await listed({ project: 'p' })).toEqual([inProject.id, both.id]);
    expect(await listed({ session, project: 'p' })).toEqual([both.id]);
    expect(await listed({ session }, admin)).toEqual([theirs.id, inSession.id, both.id]);
    expect(await listed({ member: 'colleague' }, admin)).toEqual([theirs.id]);
  });

  test('with `changed` hides only a call that is known to have changed nothing', async () => {
    const { client, commit, listed } = await setUp();
    const withAfter = async (changed: number, fields = {}) =>
      client.backups.commitAfter((await commit(fields)).id, newAfter({ changed }));
    const shown = [await commit(), await withAfter(1), await withAfter(0, { stopped: true })];
    shown.push(await withAfter(0, { undo: true }));
    await withAfter(0);
    expect(await listed({ changed: true, limit: 1 })).toEqual(shown.map(({ id }) => id).reverse());
    expect(await listed({ changed: false })).toHaveLength(5);
  });

  test('reads a bounded number of rows for a page, however many there are', async () => {
    const { client, admin, service, org, vault, commit, listed } = await setUp();
    const wanted = await commit({ session: 'rare' });
    const { value } = await service.table.get(keys.backup(org, wanted.id));
    for (let count = 0; count < 1200; count++) {
      const { id } = newBackup(vault);
      await service.table.create(keys.backup(org, id), { ...value, id, member: 'busy', session: 'common' });
    }
    const query = vi.spyOn(service.table, 'query');
    const rowsRead = async (page: Promise<unknown>) => {
      query.mockClear();
      await page;
      return query.mock.settledResults.reduce((sum, { value }) => sum + value.length, 0);
    };
    expect(await rowsRead(admin.backups.page({ limit: 20 }))).toBe(21);
    expect(await rowsRead(client.backups.page())).toBe(1);
    expect(await rowsRead(admin.backups.page({ session: 'rare' }))).toBe(1000);
    expect(await listed({ session: 'rare' }, admin)).toEqual([wanted.id]);
    expect((await admin.backups.page({ limit: 500 })).items).toHaveLength(500);
  });

  test('of large records comes in shorter pages', async () => {
    const { client, commit, listed } = await setUp();
    for (let count = 0; count < 130; count++) await commit({ sealed: 'A'.repeat(MAX_SEALED_CHARACTERS) });
    expect((await client.backups.page({ limit: 500 })).items.length).toBeLessThan(130);
    expect(await listed({ limit: 500 })).toHaveLength(130);
  });
});
