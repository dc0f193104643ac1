import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Client } from '../../sdk/client/index.ts';
import { tryLock } from '../../sdk/system/lock.ts';
import { socketLink, socketPath } from '../../sdk/system/sockets.ts';
import { restartableService } from '../support/restartable.ts';
import { scratch } from '../support/scratch.ts';
import { type World, world } from '../support/world.ts';
import { Ledger } from './rig/ledger.ts';
import { eventOf, installedHook, killEverLater, PATIENCE, serveIn, start, stopResident } from './rig/processes.ts';

const SILENCE = { status: 0, stdout: '', stderr: '' };
const DAY = 86_400_000;

async function startResident(here: World, killAt?: number) {
  const link = socketLink(here.env.UNREGRET_HOME);
  fs.rmSync(link, { force: true });
  const resident = start(here, ['resident'], { killAt });
  await vi.waitUntil(() => fs.existsSync(link) || !resident.running(), PATIENCE);
  return resident;
}

function hasPending(here: World): boolean {
  const spool = path.join(here.env.UNREGRET_HOME, 'spool');
  const vaults = fs.existsSync(spool) ? fs.readdirSync(spool) : [];
  return vaults.some((vault) => fs.readdirSync(`${spool}/${vault}`).some((name) => /\.(json|segment)$/.test(name)));
}

describe('kill -9', () => {
  it('of a hook that captures and uploads by itself', async () => {
    const here = world((await restartableService()).settings);
    const ledger = new Ledger(here);
    // With its lock taken, no resident process starts.
    onTestFinished(tryLock(socketPath(here.env.UNREGRET_HOME).replace(/\.sock$/, '.lock')));
    const kills = await killEverLater(1, 7, async (killAt) => {
      const one = ledger.prepare();
      const hook = await start(here, ['hook', 'claude-code'], { input: eventOf('PreToolUse', one), killAt }).ended;
      if (!hook.killed) expect(hook).toMatchObject(SILENCE);
      // The agent tries the same call again.
      await ledger.call(one);
      await here.guard.flush();
      return hook.killed;
    });
    expect(kills).toBeGreaterThan(3);
    await ledger.expectAllRestore();
  });

  it('of the resident process while it captures, seals, uploads and commits', async () => {
    const here = world();
    const ledger = new Ledger(here);
    onTestFinished(() => stopResident(here));
    const kills = await killEverLater(2, 13, async (killAt) => {
      const resident = await startResident(here, killAt);
      // Large enough to be sealed on threads.
      const one = ledger.prepare({ bytes: 2_500_000 });
      expect(await installedHook(here, eventOf('PreToolUse', one)).ended).toMatchObject(SILENCE);
      ledger.remove(one);
      expect(await installedHook(here, eventOf('PostToolUse', one)).ended).toMatchObject(SILENCE);
      await vi.waitUntil(() => !resident.running() || !hasPending(here), PATIENCE);
      await stopResident(here);
      await here.guard.flush();
      return (await resident.ended).killed;
    });
    expect(kills).toBeGreaterThan(3);
    await ledger.expectAllRestore();
  });

  it('of the service while it takes packs and records', async () => {
    const place = scratch();
    const first = await serveIn(place);
    const port = Number(new URL(first.url).port);
    const admin = new Client({ url: first.url, token: first.adminToken });
    const here = world({ url: first.url, token: (await admin.tokens.create({ role: 'agent', member: 'dev' })).token });
    const ledger = new Ledger(here);
    let server = first;
    const kills = await killEverLater(3, 5, async (killAt) => {
      await server.kill();
      server = await serveIn(place, { port, killAt });
      await ledger.call();
      await here.guard.flush().catch(() => {});
      if (!server.printed.stderr.includes('killed before')) return false;
      await server.ended;
      server = await serveIn(place, { port });
      await here.guard.flush();
      return true;
    });
    expect(kills).toBeGreaterThan(2);
    await server.kill();
    await serveIn(place, { port });
    await ledger.expectAllRestore();
  });

  it('of a sweep', async () => {
    const here = world();
    const ledger = new Ledger(here);
    const blobs = () => here.sh('find "$UNREGRET_HOME"/service/blobs -type f').split('\n').length;
    const travel = async (days: number) => {
      await here.forgetLocalCopies();
      vi.useFakeTimers({ toFake: ['Date'], now: vi.getRealSystemTime() + days * DAY, shouldAdvanceTime: true });
    };
    onTestFinished(() => void vi.useRealTimers());
    const expiring = new Ledger(here);
    for (let count = 0; count < 5; count++) {
      await expiring.call(ledger.prepare());
      await here.guard.flush();
    }
    // These rely on a pack of the backups that expire.
    await travel(25);
    for (let count = 0; count < 2; count++) await ledger.call();
    await travel(45);

    const before = blobs();
    const kills = await killEverLater(4, 3, async (killAt) => {
      return (await start(here, ['flush'], { killAt, clockAhead: 45 * DAY }).ended).killed;
    });
    expect(kills).toBeGreaterThan(2);
    expect(blobs()).toBeLessThan(before);
    await ledger.expectAllRestore({ clockAhead: 45 * DAY });
  });

  it('of an undo, which can be run again', async () => {
    const here = world();
    const kills = await killEverLater(5, 4, async (killAt) => {
      here.sh(`rm -rf ./*; mkdir -p gone/inner; echo ${killAt} >gone/inner/file; ln -s inner gone/link; chmod 750 gone
        echo edited >edited; echo linked >linked; ln linked twin; echo moved >moved`);
      const before = here.tree();
      const { id } = await here.call('rm -r gone; echo new >edited; echo new >linked; mv moved there; mkdir made');
      await here.guard.flush();
      await start(here, ['undo', '--yes'], { killAt }).ended;
      const unfinished = here.tree() !== before;
      const { ok, items } = await here.guard.undo({ id });
      expect([ok, here.tree()], JSON.stringify({ killAt, items })).toEqual([true, before]);
      return unfinished;
    });
    expect(kills).toBeGreaterThan(5);
  });
});

it('a resident process that is frozen is replaced by the first hook that meets it', async () => {
  const heres = [world(), world()];
  const hooks = [installedHook, (here: World, input: string) => start(here, ['hook', 'claude-code'], { input })];
  await Promise.all(
    heres.map(async (here, at) => {
      const ledger = new Ledger(here);
      onTestFinished(() => stopResident(here));
      const frozen = await startResident(here);
      frozen.child.kill('SIGSTOP');
      const one = ledger.prepare();
      expect(await hooks[at](here, eventOf('PreToolUse', one)).ended).toMatchObject(SILENCE);
      ledger.remove(one);
      expect(frozen.child.signalCode).toBe('SIGKILL');
      await stopResident(here);
      await ledger.expectAllRestore();
    }),
  );
});
