import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { connect } from '../../sdk/integrations/mcp/client.ts';
import { runHere } from '../../support/served.ts';
import { world as newWorld } from '../../support/world.ts';

const PLAN = { title: 'Plan', body: 'line one\r\n"two" \\ \u00e9', tags: ['a', 'b'] };

async function start() {
  const world = newWorld({ local: true, deadlineSeconds: 60 });
  const file = path.join(world.root, 'notes.json');
  const write = (data) => fs.writeFileSync(file, JSON.stringify(data));
  const data = () => JSON.parse(fs.readFileSync(file, 'utf8'));
  write({ notes: { 1: PLAN }, last: 1, settings: { theme: 'dark' }, motto: 'Go on', tickets: 5 });
  const server = [process.execPath, path.join(import.meta.dirname, 'notes-server.mjs'), file];
  const { client, call } = await connect(world, ['wrap', '--name', 'notes', '--session', 's', '--', ...server]);
  const edit = (change) => write(Object.assign(data(), change(data())));
  return { world, client, call, data, edit, called: () => fs.readFileSync(`${file}.log`, 'utf8').trim().split('\n') };
}

describe('a server that no rule knows', () => {
  test('an update is partial, and is undone beside later work once the server has ended', async () => {
    const { world, client, call, data, edit, called } = await start();
    await call('updateNote', { noteId: 1, body: 'lost', tags: [] });
    await client.close();
    expect(called()).toEqual(['get_note', 'updateNote', 'get_note']);
    expect((await runHere(world, ['list', '--json'])).json()).toMatchObject([{ coverage: 'partial' }]);
    edit(({ notes }) => ({ notes: { 1: { ...notes[1], title: 'Later' } } }));

    expect((await world.guard.undo()).items).toMatchObject([{ label: 'note id=1', status: 'exact' }]);
    expect(data().notes[1]).toMatchObject({ ...PLAN, title: 'Later' });
  });

  test('later work in the same field is a conflict', async () => {
    const { world, call, data, edit } = await start();
    await call('updateNote', { noteId: 1, body: 'lost' });
    edit(({ notes }) => ({ notes: { 1: { ...notes[1], body: 'later' } } }));
    expect((await world.guard.undo()).items).toMatchObject([{ status: 'conflict' }]);
    expect(data().notes[1].body).toBe('later');
  });

  test('what was deleted is recreated once, and the report has its new id', async () => {
    const { world, call, data, edit } = await start();
    await call('delete_note', { note_id: 1 });
    const { items } = await world.guard.undo();
    expect(items).toMatchObject([{ status: 'recreated', note: 'it is back under id 2' }]);
    expect((await world.guard.undo({ id: items[0].backup })).items).toMatchObject([{ status: 'kept' }]);
    expect(data().notes).toEqual({ 2: PLAN });
    edit(() => ({ notes: {} }));
    await world.guard.undo({ id: items[0].backup });
    expect(data().notes).toEqual({ 3: PLAN });
  });

  test('what the caller names is overwritten, made and deleted, and comes back exactly', async () => {
    const { world, call, data } = await start();
    await call('set_setting', { key: 'theme', value: 'light' });
    await call('set_setting', { key: 'font', value: 'mono' });
    await call('delete_setting', { key: 'theme' });
    const { items } = await world.guard.undo({ session: 's' });
    expect(items.map(({ status }) => status)).toEqual(['exact', 'exact']);
    expect(data().settings).toEqual({ theme: 'dark' });
  });

  test('a number comes back to its last digit', async () => {
    const { world, call, data, edit } = await start();
    edit(() => ({ owner: '9007199254740993' }));
    await call('update_room', { id: 1, owner: 2 ** 53 });
    expect((await world.guard.undo()).items).toMatchObject([{ status: 'exact' }]);
    expect(data().owner).toBe('9007199254740993');
  });

  test('an id that may have been rounded is a gap, and no other thing is read for it', async () => {
    const { world, call, called } = await start();
    await call('update_room', { id: 2 ** 53, owner: 1 });
    expect(called()).toEqual(['update_room']);
    expect((await runHere(world, ['list', '--all', '--json'])).json()[0].gaps).toContain('unsupported');
  });

  test('an answer in prose is saved, and never written back', async () => {
    const { world, call, data } = await start();
    await call('set_motto', { text: 'Stop' });
    const [item] = (await world.guard.undo()).items;
    expect([item.status, data().motto]).toEqual(['manual', 'Stop']);
    await runHere(world, ['export', item.backup, `${world.root}/out`]);
    expect(world.sh(`cat ${world.root}/out/paired-*/0.bin`)).toBe('The motto is: Go on');
  });

  test('a tool that only has the name of a reader is not called', async () => {
    const { call, called } = await start();
    await call('delete_ticket', { id: 1 });
    expect(called()).toEqual(['delete_ticket']);
  });
});
