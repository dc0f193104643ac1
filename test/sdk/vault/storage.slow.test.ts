import fs from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { hashOf } from '../../../sdk/system/primitives.ts';
import { Cache } from '../../../sdk/vault/cache/cache.ts';
import { Segment } from '../../../sdk/vault/spool/segment.ts';
import { SegmentWriter } from '../../../sdk/vault/spool/segment-writer.ts';
import { seeded } from '../../support/random.ts';
import { restartableService } from '../../support/restartable.ts';
import { scratch } from '../../support/scratch.ts';
import { all } from '../../support/service.ts';
import { world } from '../../support/world.ts';

const MIB = 1 << 20;

async function start() {
  const service = await restartableService();
  const here = world(service.settings);
  const stored = () => service.packs().reduce((sum, { size }) => sum + size, 0);
  return { service, here, stored };
}

function flipBit(file: string, at: number): void {
  const bytes = fs.readFileSync(file);
  bytes.writeUInt8(bytes.readUInt8(at) ^ 1, at);
  fs.chmodSync(file, 0o600);
  fs.writeFileSync(file, bytes);
}

describe('storage', () => {
  it('keeps equal content once, even after the cache is lost, and little of an edit', async () => {
    const { here, stored } = await start();
    const content = seeded(1).bytes(8 * MIB);
    for (const name of ['a', 'copy']) fs.writeFileSync(`${here.cwd}/${name}`, content);
    here.sh('yes compressible | head -c 4000000 >text');
    await here.call('rm a copy text');
    await here.forgetLocalCopies();
    expect(stored()).toBeLessThan(8.1 * MIB);

    const edited = Buffer.concat([content.subarray(0, 4 * MIB), Buffer.from('inserted'), content.subarray(4 * MIB)]);
    fs.writeFileSync(`${here.cwd}/edited`, edited);
    await here.call('rm edited');
    await here.forgetLocalCopies();
    expect(stored()).toBeLessThan(11 * MIB);
    await here.guard.undo();
    expect(fs.readFileSync(`${here.cwd}/edited`).equals(edited)).toBe(true);
  });

  it('sends chunks again rather than rely on very many sparse packs', async () => {
    const { service, here } = await start();
    for (let file = 0; file < 102; file++) {
      fs.writeFileSync(`${here.cwd}/${file}`, `file ${file}`);
      await here.guard.before({ tool: 'edit', input: { paths: [`${file}`] } });
      await here.guard.flush();
    }
    const before = here.tree();
    const { id = '' } = await here.call('rm *');
    await here.forgetLocalCopies();
    expect((await service.admin.backups.get(id)).packs.length).toBeLessThan(4);
    await here.guard.undo();
    expect(here.tree()).toBe(before);
  });
});

describe('with the service down', () => {
  it('calls are protected, can be undone, and are uploaded once it is back', async () => {
    const { service, here } = await start();
    here.sh('echo a >a; echo b >b');
    await service.stop();
    expect(await here.call('rm a')).toMatchObject({ action: 'pass', coverage: 'full' });
    await here.call('rm b');
    await here.guard.undo();
    expect(here.sh('ls')).toBe('b\n');

    await service.resume();
    await expect.poll(async () => (await all(service.admin.backups.list())).length, { timeout: 60_000 }).toBe(3);
    await here.forgetLocalCopies();
    await here.guard.undo();
    expect(here.sh('cat a b')).toBe('a\nb\n');
  });

  it('a call is stopped if its backup has to be on the service first', async () => {
    const { service, here } = await start();
    here.sh('echo a >a');
    here.env.CI = 'true';
    await here.guard.before({ tool: 'edit', input: { paths: ['a'] } });
    expect(await all(service.admin.backups.list())).toHaveLength(1);

    await service.stop();
    expect(await here.call('rm a')).toMatchObject({
      action: 'ask',
      coverage: 'partial',
      gaps: [{ code: 'not-uploaded' }],
    });
  });
});

describe('damage', () => {
  it('in a pack is found, nothing wrong is written, and the next backup does not rely on it', async () => {
    const { service, here } = await start();
    const content = seeded(2).bytes(100_000);
    fs.writeFileSync(`${here.cwd}/hit`, content);
    here.sh('echo whole >spared');
    await here.call('rm hit spared');
    await here.forgetLocalCopies();
    flipBit(service.packs()[0]?.file ?? '', 50_000);

    const report = await here.guard.undo();
    expect(report.items.map(({ status }) => status)).toEqual(['failed', 'exact']);
    expect([report.ok, here.sh('ls -A')]).toEqual([false, 'spared\n']);

    fs.writeFileSync(`${here.cwd}/again`, content);
    await here.call('rm again');
    await here.forgetLocalCopies();
    await here.guard.undo();
    expect(fs.readFileSync(`${here.cwd}/again`).equals(content)).toBe(true);
  });

  it('in a pack never costs a moved file its only good copy', async () => {
    const { service, here } = await start();
    fs.writeFileSync(`${here.cwd}/hit`, seeded(4).bytes(100_000));
    const before = here.tree();
    await here.call('mv hit moved');
    await here.forgetLocalCopies();
    flipBit(service.packs()[0]?.file ?? '', 50_000);
    await here.guard.undo();
    expect(here.tree()).toBe(before);
  });

  it('in the spool makes the backup partial', async () => {
    const { service, here } = await start();
    fs.writeFileSync(`${here.cwd}/hit`, seeded(3).bytes(100_000));
    await service.stop();
    const { id = '' } = await here.call('rm hit');
    flipBit(here.sh('ls -S "$UNREGRET_HOME"/spool/*/*.segment | head -1').trim(), 50_000);
    await service.resume();
    await here.guard.flush();
    expect(await service.admin.backups.get(id)).toMatchObject({ coverage: 'partial', gaps: ['lost'] });
  });

  it('from a write that a full disk cut short does not spread to the rest of its segment', async () => {
    const writer = new SegmentWriter(`${scratch().root}/one.segment`);
    const [kept, cut] = [seeded(1).bytes(100), seeded(2).bytes(300_000)];
    writer.add(hashOf(kept), kept);
    const write = vi.spyOn(fs, 'writeSync').mockImplementationOnce((descriptor) => {
      fs.ftruncateSync(descriptor, 5000);
      throw new Error('ENOSPC');
    });
    expect(() => writer.add(hashOf(cut), cut)).toThrow('ENOSPC');
    write.mockRestore();
    await writer.publish({ durable: false });
    expect(Buffer.compare(new Segment(writer.file).read(hashOf(kept)), kept)).toBe(0);
  });

  it('by deleting the cache in the middle of an upload costs nothing', async () => {
    const { service, here } = await start();
    here.sh('echo a >a');
    const saveLease = vi.spyOn(Cache.prototype, 'saveLease').mockImplementationOnce(function (this: Cache) {
      this.clear();
    });
    onTestFinished(() => saveLease.mockRestore());
    const { id = '' } = await here.call('rm a');
    await here.forgetLocalCopies();
    expect(await service.admin.backups.get(id)).toMatchObject({ coverage: 'full', after: { changed: 1 } });
    await here.guard.undo();
    expect(here.sh('cat a')).toBe('a\n');
  });

  it('in the cache costs nothing', async () => {
    const { here } = await start();
    here.sh('echo a >a');
    await here.call('echo b >a');
    await here.guard.flush();
    here.sh(
      'cd "$UNREGRET_HOME"/cache/*; rm -f *-wal *-shm; for file in *.db; do rm $file; yes | head -c 9000 >$file; done',
    );
    expect((await here.newGuard().undo()).ok).toBe(true);
    expect(here.sh('cat a')).toBe('a\n');
  });
});
