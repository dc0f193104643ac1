import fs from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { summaryOf } from '../../../../sdk/core/history/summary.ts';
import { turnsOf, turnTitle } from '../../../../sdk/core/history/turns.ts';
import { Engine } from '../../../../sdk/core/protect/engine.ts';
import { History } from '../../../../sdk/core/undo/history.ts';
import { tendCache } from '../../../../sdk/core/upkeep/cache.ts';
import { collected } from '../../../../shared/lists.ts';
import { needs } from '../../../support/programs.ts';
import { restartableService } from '../../../support/restartable.ts';
import { type World, world } from '../../../support/world.ts';

async function opened(here: World) {
  const engine = new Engine();
  onTestFinished(() => engine.close());
  const context = await engine.context({ env: here.env, cwd: here.cwd });
  const turns = (query = {}) => collected(turnsOf(context, new History(context.account), query));
  return { context, turns, prompts: () => fs.readdirSync(`${context.account.folder}/prompts`) };
}

it.skipIf(!needs('sqlite3', 'apt-get install sqlite3'))(
  "groups each session's calls under its prompts, and says what they changed",
  async () => {
    const here = world();
    here.sh(
      "git init -q; echo a >a; sqlite3 app.db 'create table orders (id integer primary key); insert into orders values (1), (2)'",
    );
    await here.guard.prompted('Tidy\nup.', 'one');
    await here.call('echo 1 >a; echo 1 >b; echo 1 >gone', { session: 'one' });
    await here.guard.prompted('Meanwhile.', 'two');
    await here.call('echo 1 >c', { session: 'two' });
    await here.call(`rm gone; sqlite3 app.db 'delete from orders'`, { session: 'one' });
    await here.guard.prompted('Only a question.', 'two');
    await here.guard.undo({ session: 'two' });
    await here.forgetLocalCopies();

    const { context, turns } = await opened(here);
    const found = await turns();
    expect(found.map((turn) => [turnTitle(turn), turn.calls.length, turn.takenBack])).toEqual([
      ['Tidy ⏎ up.', 2, false],
      ['Meanwhile.', 1, true],
    ]);
    const backups = found[0]?.calls.map(({ backup }) => backup) ?? [];
    expect((await summaryOf(context, backups)).split(', ').sort()).toEqual(['2 files', '2 rows in orders']);
    expect((await turns({ session: 'two', undos: true })).map(({ undo }) => undo)).toEqual([true, false]);
  },
);

it('groups calls by pauses where there is no prompt, and takes a long call for no pause', async () => {
  const here = world();
  vi.useFakeTimers({ toFake: ['Date'], shouldAdvanceTime: true });
  onTestFinished(() => void vi.useRealTimers());
  const long = { tool: 'edit', input: { paths: ['a'] }, session: 'session' };
  await here.guard.before(long);
  here.sh('echo 1 >a');
  vi.setSystemTime(Date.now() + 600_000);
  await here.guard.after(long);
  await here.call('echo 1 >b');
  vi.setSystemTime(Date.now() + 180_000);
  const { id } = await here.call('echo 1 >c');
  const found = await (await opened(here)).turns();
  expect(found.map(({ calls }) => calls.length)).toEqual([1, 2]);
  expect([found[0]?.id, found.map(turnTitle)]).toEqual([id, ['echo 1 >c', 'edit a']]);
});

it('keeps a prompt encrypted on the machine, unless policy asks for it, and no longer than its backups', async () => {
  const service = await restartableService();
  const here = world(service.settings);
  await here.guard.prompted('Only a question.', 'session');
  await here.guard.prompted('Rename the widget. PGPASSWORD=hunter2hunter2', 'session');
  const { id = '' } = await here.call('echo 1 >a');
  await here.guard.flush();
  const { context, turns, prompts } = await opened(here);
  const [turn] = await turns();
  expect(turn?.prompt).toMatch(/^Rename the widget/);
  expect(turn?.prompt).not.toContain('hunter2');
  expect(turn?.calls[0]?.backup.header.prompt).toBeUndefined();
  expect([(await service.admin.backups.get(id)).turn]).toEqual(prompts());
  expect(here.try(`grep -rl widget ${here.env.UNREGRET_HOME}`).stdout.toString()).toBe('');

  await service.admin.policy.set({ privacy: { prompts: true } });
  await here.guard.prompted('Shared.', 'session');
  await here.call('echo 1 >b');
  await here.guard.flush();
  await here.call('echo 2 >b');
  await here.guard.prompted('Under way.', 'other');
  expect((await turns())[0]?.calls[0]?.backup.header.prompt).toBe('Shared.');

  await service.admin.backups.purge(id);
  await tendCache(context.account);
  expect(prompts()).toHaveLength(2);
  expect(prompts()).not.toContain(turn?.id);
});
