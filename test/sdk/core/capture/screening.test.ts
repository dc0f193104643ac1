import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { Engine } from '../../../../sdk/core/protect/engine.ts';
import { files } from '../../../../sdk/kinds/files/index.ts';
import { screenFor } from '../../../../sdk/kinds/forbidden.ts';
import { Packer } from '../../../../sdk/vault/packs/packer.ts';
import { readSpans } from '../../../../sdk/vault/spool/segment.ts';
import { needs } from '../../../support/programs.ts';
import { restartableService } from '../../../support/restartable.ts';
import { world } from '../../../support/world.ts';

/** A machine whose service is down. `left` gives the plain text of every chunk that has been put into a pack. */
async function cutOff(neverCapture: object, { seen = false } = {}) {
  const service = await restartableService();
  const here = world(service.settings);
  if (seen) await here.call('touch first').then(() => here.forgetLocalCopies());
  await service.admin.policy.set({ privacy: { neverCapture } });
  await service.stop();
  const chunks: string[] = [];
  const { addSpooled } = Packer.prototype;
  const spy = vi.spyOn(Packer.prototype, 'addSpooled').mockImplementation(function (file, span) {
    for (const [, chunk] of readSpans(file, [span])) chunks.push(Buffer.from(chunk).toString());
    return addSpooled.call(this, file, span);
  });
  onTestFinished(() => spy.mockRestore());
  const upload = async () => {
    await service.resume();
    await here.guard.flush();
    const spool = fs.readdirSync(`${here.env.UNREGRET_HOME}/spool`, { recursive: true });
    expect(spool.filter((name) => /\.(segment|backup\.json)$/.test(name))).toEqual([]);
    await here.forgetLocalCopies();
  };
  return { here, service, upload, left: () => chunks.join('\n') };
}

const FILES =
  'mkdir -p d/private ~/.keys; echo TOP1 >d/a.pem; echo TOP2 >d/private/TOP3; echo TOP4 >~/.keys/id; echo plain >d/b';
const paths = ['*.pem', 'private', '~/.keys'];

describe('what policy forbids, in a backup made without knowing it,', () => {
  it.each([
    ['a client that never saw the policy', false],
    ['a policy that changed meanwhile', true],
  ])('does not leave, and the rest is undone: %s', async (_, seen) => {
    const { here, service, upload, left } = await cutOff({ paths }, { seen });
    here.sh(FILES);
    const { id, coverage } = await here.call('rm -r d ~/.keys');
    expect(coverage).toBe('full');
    await upload();
    expect(left()).toContain('plain');
    expect(left()).not.toMatch(/TOP\d/);
    expect(left()).toContain('d/a.pem, so it was taken out');
    expect(await service.admin.backups.get(id)).toMatchObject({
      coverage: 'partial',
      gaps: ['excluded'],
      after: { lost: 3 },
    });
    const report = await here.guard.undo();
    expect(report.ok).toBe(false);
    expect(report.items).toContainEqual(
      expect.objectContaining({ status: 'lost', label: expect.stringContaining('a.pem') }),
    );
    expect(here.sh('cat d/b; ls d')).toBe('plain\nb\n');
  });

  it('does not leave after an rm that became a rename', async () => {
    const { here, upload, left } = await cutOff({ paths });
    here.sh(FILES);
    await here.guard.run('rm -r d');
    await upload();
    expect(left()).toContain('"tier":1');
    expect(left()).not.toMatch(/TOP\d/);
  });

  it('does not leave with the after record of a call that was still running', async () => {
    const { here, service, left } = await cutOff({ paths });
    here.sh(FILES);
    const call = { tool: 'shell', input: { command: 'rm -r d' }, id: randomUUID() };
    await here.guard.before(call);
    await service.resume();
    await here.guard.flush();
    here.sh('rm -r d');
    await here.guard.after(call);
    await here.guard.flush();
    expect(left()).not.toMatch(/TOP\d/);
    await here.guard.undo();
    expect(here.sh('cat d/b')).toBe('plain\n');
  });

  it("does not leave with an undo's after record, where its backup went ahead", async () => {
    const { here, service, left } = await cutOff({});
    here.sh(FILES);
    await service.resume();
    const { id } = await here.call('rm -r d');
    await here.guard.flush();
    await service.admin.policy.set({ privacy: { neverCapture: { paths } } });
    await here.call('touch other').then(() => here.guard.flush());
    const { apply } = files;
    const spy = vi.spyOn(files, 'apply').mockImplementation(async function* (...args) {
      await here.guard.flush();
      yield* apply(...args);
    });
    onTestFinished(() => spy.mockRestore());
    const sent = left().length;
    expect((await here.guard.undo(id)).ok).toBe(true);
    await here.guard.flush();
    expect(left().slice(sent)).not.toMatch(/"key":"[^"]*TOP\d/);
  });

  it('does not leave with the reading after an unanswered call, whose rest is kept until it is final', async () => {
    const { here, service, left } = await cutOff({ paths });
    here.sh(FILES);
    const { id } = await here.call('rm -r d', { reported: false });
    await here.guard.prompted('go on', 'session');
    await service.resume();
    await here.guard.flush();
    vi.useFakeTimers({ toFake: ['Date'], now: Date.now() + 3_700_000 });
    onTestFinished(() => void vi.useRealTimers());
    await here.guard.flush();
    await here.guard.prompted('go on', 'session');
    await here.guard.flush();
    expect(left()).not.toMatch(/TOP\d/);
    expect((await service.admin.backups.get(id)).after).toMatchObject({ lost: 2 });
  });

  it('does not leave as chunks that no record names', async () => {
    const { here, service, left } = await cutOff({ paths });
    here.sh(FILES);
    const { id } = await here.call('rm -r d');
    await here.restart();
    here.sh(`rm "$UNREGRET_HOME"/spool/*/${id}.*.json`);
    await service.resume();
    const engine = new Engine();
    await engine.flush({ env: here.env, cwd: here.cwd }).finally(() => engine.close());
    expect(service.packs()).toEqual([]);
    expect(left()).toBe('');
  });

  it.skipIf(!needs('sqlite3', 'apt-get install sqlite3'))(
    'does not leave as rows, while other tables come back',
    async () => {
      const { here, upload, left } = await cutOff({ tables: ['cards'] });
      here.sh(`sqlite3 ~/shop.db "create table cards (n primary key); create table items (n primary key);
      insert into cards values ('TOP1'); insert into items values ('plain')"`);
      await here.call('sqlite3 ~/shop.db "delete from cards; delete from items"');
      await upload();
      expect(left()).toContain('the table cards');
      expect(left()).not.toMatch(/TOP\d/);
      await here.guard.undo();
      expect(here.sh('sqlite3 ~/shop.db "select * from items; select * from cards"')).toBe('plain\n');
    },
  );

  it("does not leave in git's pack of staged files", async () => {
    const { here, service, upload } = await cutOff({ paths });
    here.sh('git init -q; echo TOP1 >a.pem; git add a.pem; rm a.pem');
    const { id } = await here.call('git rm --cached -f a.pem');
    await upload();
    expect(await service.admin.backups.get(id)).toMatchObject({ gaps: ['excluded'], bytes: 0 });
  });

  it.each([
    ['files', { roots: [] }, [{ via: 'ssh', host: 'me@DB.prod.invalid', options: [] }]],
    ['sql', { connection: { engine: 'postgres', host: 'db.prod.invalid' } }, []],
    ['http', { url: 'https://db.prod.invalid:8443/a' }, []],
    ['s3', { endpoint: { url: 'https://db.prod.invalid', region: 'r' } }, []],
    ['git-remote', { address: 'git@db.prod.invalid:team/app.git' }, []],
  ])('is all of a %s step on a forbidden host', async (kind, scope, door) => {
    const under = async (host) =>
      (await screenFor({ kind, door }, { scope }, { never: { paths: [], tables: [], hosts: [host] }, home: '/' }))();
    expect((await under('*.prod.invalid')).name).toMatch(/db\.prod\.invalid/i);
    expect(await under('*.test.invalid')).toBeUndefined();
  });
});

it('starts an upload although calls keep coming', async () => {
  const service = await restartableService();
  const here = world(service.settings);
  const engine = new Engine();
  onTestFinished(() => engine.close());
  const caller = { env: here.env, cwd: here.cwd };
  const context = await engine.context(caller);
  await engine.before(caller, { tool: 'edit', input: { paths: [`${here.cwd}/a`] }, cwd: here.cwd });
  const stream = setInterval(() => engine.uploadSoon(context), 5);
  onTestFinished(() => clearInterval(stream));
  await vi.waitUntil(() => context.account.vault.spool.pending().length === 0, { timeout: 100_000 });
  expect(service.packs()).not.toEqual([]);
});
