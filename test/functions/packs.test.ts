import { randomBytes } from 'node:crypto';
import { expect, test, vi } from 'vitest';
import { blobKeys, keys } from '../../functions/records/keys.ts';
import { DAY, isoTime } from '../../functions/service.ts';
import { update } from '../../functions/storage/update.ts';
import { LEASE_MILLISECONDS } from '../../shared/protocol/backups/pack.ts';
import { randomId } from '../../shared/protocol/ids.ts';
import { all, leasedPack, newPack, testService } from '../support/service.ts';

async function setUp() {
  const context = await testService();
  const member = await context.join('dev');
  const lease = (...packs: string[]) => member.client.packs.lease({ vault: member.vault, packs });
  const mark = (id: string) =>
    update(context.service.table, keys.pack(context.org, member.vault, id), (pack) => ({ ...pack, state: 'marked' }));
  return { ...context, ...member, lease, mark };
}

test('an upload can be repeated, but not with other bytes', async () => {
  const { client, vault } = await setUp();
  const { pack, bytes } = await leasedPack(client, vault);
  await client.packs.upload(pack, bytes);
  const other = randomBytes(bytes.length);
  await expect(client.packs.upload({ ...newPack(vault, other), id: pack.id }, other)).rejects.toMatchObject({
    status: 409,
    code: 'conflict',
  });
  const read = await client.packs.read(await client.packs.get(vault, pack.id), { offset: 0, length: pack.size });
  expect(Buffer.from(read)).toEqual(bytes);
});

test('only a pack that is in the store, at its size, is leased and listed', async () => {
  const { client, token, vault, service, org, request, lease } = await setUp();
  const [absent, short] = [newPack(vault, randomBytes(9)), newPack(vault, randomBytes(9))];
  for (const pack of [absent, short]) await request('POST /v1/packs', token, { body: JSON.stringify(pack) });
  await service.blobs.create(blobKeys.pack(org, vault, short.id), randomBytes(8));
  const good = await leasedPack(client, vault);
  const unknown = randomId();

  expect(await lease(absent.id, good.pack.id, short.id, unknown, good.pack.id)).toEqual({
    leases: [good.lease],
    lost: [absent.id, short.id, unknown],
  });
  expect(await all(client.packs.list(vault))).toEqual([good.pack]);
});

test("a lease is written to the pack's row before it is granted, and never gets shorter", async () => {
  const { client, vault, service, org, clock, lease } = await setUp();
  const { pack } = await leasedPack(client, vault);
  clock.now += 10 * DAY;
  const until = isoTime(clock.now + LEASE_MILLISECONDS);
  const racing = await Promise.all(Array.from({ length: 16 }, () => lease(pack.id)));
  expect(new Set(racing.map(({ leases }) => leases[0].until))).toEqual(new Set([until]));
  expect((await service.table.get(keys.pack(org, vault, pack.id))).value.heldUntil).toBe(until);
  clock.now -= DAY;
  expect((await lease(pack.id)).leases[0].until).toBe(until);
});

test('a pack that is marked in the middle of a renewal is lost, and cannot come back', async () => {
  const { client, vault, service, clock, lease, mark } = await setUp();
  const { pack, bytes } = await leasedPack(client, vault);
  clock.now += 10 * DAY;
  vi.spyOn(service.table, 'replace').mockImplementationOnce(async (...args) => {
    await mark(pack.id);
    return service.table.replace(...args);
  });
  expect(await lease(pack.id)).toEqual({ leases: [], lost: [pack.id] });
  await expect(client.packs.upload(pack, bytes)).rejects.toMatchObject({ code: 'pack-swept' });
  await expect(client.packs.get(vault, pack.id)).rejects.toMatchObject({ code: 'not-found' });
  expect(await all(client.packs.list(vault))).toEqual([]);
});
