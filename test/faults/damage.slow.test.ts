import fs from 'node:fs';
import Database from 'libsql';
import { describe, expect, it } from 'vitest';
import { seeded } from '../support/random.ts';
import { restartableService } from '../support/restartable.ts';
import { runHere } from '../support/served.ts';
import { all } from '../support/service.ts';
import { type World, world } from '../support/world.ts';
import { Ledger } from './rig/ledger.ts';
import { start, stopResident } from './rig/processes.ts';

async function setUp() {
  const service = await restartableService();
  const here = world(service.settings);
  return { service, here, ledger: new Ledger(here) };
}

function rewrite(file: string, change: (bytes: Buffer) => unknown): void {
  const bytes = fs.readFileSync(file);
  change(bytes);
  fs.chmodSync(file, 0o600);
  fs.writeFileSync(file, bytes);
}

const flip = (file: string, at: number) => rewrite(file, (bytes) => (bytes[(at + bytes.length) % bytes.length] ^= 1));
const own = (here: World, glob: string) => here.sh(`ls -d "$UNREGRET_HOME"/${glob}`).trim().split('\n');

describe('a pack', () => {
  it.each([
    ['with a flipped bit in its content', (file: string) => flip(file, 150_000)],
    ['with a flipped bit in its index', (file: string) => flip(file, -20)],
    ['that is cut short', (file: string) => fs.truncateSync(file, 1000)],
    ['that is missing', (file: string) => fs.rmSync(file)],
  ])('%s is named by verify, fails only its own items, and is never relied on again', async (_, damage) => {
    const { service, here, ledger } = await setUp();
    const content = seeded(9).bytes(300_000);
    const write = (name: string) => fs.writeFileSync(`${here.cwd}/${name}`, content);
    write('first');
    const first = await here.call('rm first');
    await here.guard.flush();
    const [{ file: pack }] = service.packs();
    await ledger.call();
    write('hit');
    here.sh('echo whole >spared');
    const second = await here.call('rm hit spared');
    await here.guard.flush();
    damage(pack);

    const verified = await runHere(here, ['verify', '--json']);
    expect([verified.status, verified.json().damaged.map(({ id }) => id)]).toEqual([1, [second.id, first.id]]);
    await here.forgetLocalCopies();
    const undone = await runHere(here, ['undo', '--yes', '--json']);
    expect([undone.status, undone.json().items.map(({ status }) => status)]).toEqual([3, ['failed', 'exact']]);
    expect(here.sh('ls -A; cat spared')).toBe('spared\nwhole\n');

    // What is known of the damage outlasts the cache.
    await here.forgetLocalCopies();
    write('again');
    const { id = '' } = await here.call('rm again');
    await here.forgetLocalCopies();
    expect((await runHere(here, ['verify', id])).status).toBe(0);
    await here.guard.undo(id);
    expect(fs.readFileSync(`${here.cwd}/again`).equals(content)).toBe(true);
  });
});

it('a damaged chunk that threads read ahead fails only its own file, among small ones and large', async () => {
  const { service, here } = await setUp();
  here.sh('mkdir data; cd data; seq 1500 | split -l 1 -a 4');
  for (const seed of [1, 2, 3]) fs.writeFileSync(`${here.cwd}/data/z${seed}`, seeded(seed).bytes(5 << 20));
  const before = here.tree('data');
  await here.call('rm -r data');
  await here.forgetLocalCopies();
  const [largest] = service.packs().toSorted((a, b) => b.size - a.size);
  flip(largest.file, 2 << 20);

  const { status, stdout } = await start(here, ['undo', '--yes', '--json']).ended;
  const failed = JSON.parse(stdout).items.filter((item) => item.status !== 'exact');
  expect([status, failed]).toMatchObject([3, [{ key: expect.stringMatching(/z\d$/), status: 'failed' }]]);
  expect(here.tree('data')).toBe(before.replace(new RegExp(`^.*\\./${failed[0].key.slice(-2)}\n`, 'gm'), ''));
});

it.each([1, 2, 3, 4])('a cache with bytes changed at random costs nothing (seed %i)', async (seed) => {
  const { here, ledger } = await setUp();
  const random = seeded(seed);
  const run = (...args: string[]) => start(here, args).ended;
  const [earlier, later] = [ledger.prepare(), ledger.prepare()];
  await ledger.call(earlier);
  await ledger.call(later);
  await here.guard.flush();
  await here.restart();
  for (const file of own(here, 'cache/*/*.db')) {
    const database = new Database(file);
    database.exec('PRAGMA wal_checkpoint(TRUNCATE)');
    database.close();
    rewrite(file, (bytes) => {
      for (let at = 4096; at < bytes.length; at++)
        if (bytes[at] && random.chance(seed / 400)) bytes[at] ^= 1 << random.below(8);
    });
  }
  const { status, stderr } = await run('undo', '--yes', '--session', earlier.session);
  expect([status, here.tree(earlier.folder)], stderr).toEqual([0, earlier.tree]);
  const next = ledger.prepare();
  expect(await run('run', '--session', next.session, '--', `find ${next.session} -delete`)).toMatchObject({
    status: 0,
  });
  expect(await run('flush')).toMatchObject({ status: 0 });
  await stopResident(here);
  await here.forgetLocalCopies();
  for (const { session, folder, tree } of [later, next]) {
    await here.guard.undo({ session });
    expect(here.tree(folder)).toBe(tree);
  }
});

describe('in the spool', () => {
  const change = (field: string) => (file: string) => {
    const record = JSON.parse(fs.readFileSync(file, 'utf8'));
    record[field] = record[field].replace(/(?<=^.{12})./, (old: string) => (old === 'a' ? 'b' : 'a'));
    fs.writeFileSync(file, JSON.stringify(record));
  };

  it.each([
    ['an id', 'backup', change('id'), 'full'],
    ['a vault', 'backup', change('vault'), 'full'],
    ['a sealed after record', 'after', change('sealed'), 'full'],
    ['a sealed backup record', 'backup', change('sealed'), undefined],
    ['a record that is cut short', 'backup', (file: string) => fs.truncateSync(file, 40), undefined],
  ])('damage to %s holds up no other backup', async (_, part, damage, coverage) => {
    const { service, here, ledger } = await setUp();
    await service.stop();
    const hit = await (coverage ? ledger : new Ledger(here)).call(ledger.prepare());
    damage(own(here, `spool/*/${hit.id}.${part}.json`)[0]);
    const { id } = await ledger.call();
    expect((await runHere(here, ['list'])).stdout).toContain(id);
    await service.resume();
    await here.guard.flush();
    expect((await all(service.admin.backups.list())).find(({ id }) => id === hit.id)?.coverage).toBe(coverage);
    if (!coverage) expect(own(here, 'spool/*/*.damaged')).toHaveLength(1);
    await ledger.expectAllRestore();
  });

  it('a chunk that was damaged while it waited is not relied on by a later backup', async () => {
    const { service, here, ledger } = await setUp();
    await service.stop();
    await new Ledger(here).call(ledger.prepare());
    for (const file of own(here, 'spool/*/*.segment')) if (fs.statSync(file).size > 50_000) flip(file, 10_000);
    here.sh('touch -d yesterday "$UNREGRET_HOME"/spool/*/*.segment');
    await here.restart();
    await ledger.call();
    await service.resume();
    await ledger.expectAllRestore();
  });
});
