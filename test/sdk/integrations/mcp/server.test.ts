import { expect, test } from 'vitest';
import { world as newWorld } from '../../../support/world.ts';
import { connect, hooked } from './client.ts';

test("an agent undoes its own session's changes, and neither another's nor later work", async () => {
  const world = newWorld();
  world.sh('for name in a b c d; do echo $name >$name; done');
  const mine = { session: 'mine' };
  await world.call('rm a', mine);
  const edited = await world.call('echo agent >b', mine);
  const unreported = await world.call('echo agent >c', { ...mine, reported: false });
  const theirs = await world.call('rm d', { session: 'theirs' });
  world.sh('echo person >b; echo person >c');
  const { json, attempt } = await connect(world, ['--session', 'mine']);

  const { changes } = await json('list_changes');
  expect(changes.map(({ call }) => call)).toEqual(['echo agent >c', 'echo agent >b', 'rm a']);
  expect(await attempt('undo_changes', { id: theirs.id })).toMatchObject({ isError: true });
  expect(await attempt('undo_changes', { id: edited.id, force: true })).toMatchObject({ isError: true });
  expect(await json('preview_undo')).toMatchObject({ applied: false, changes: [unreported.id] });
  expect(await json('undo_changes', { all: true })).toMatchObject({ applied: true, ok: false });
  expect(world.sh('ls; cat a b c')).toBe('a\nb\nc\na\nperson\nperson\n');

  const { result } = await hooked(
    world,
    'mcp__unregret__undo_changes',
    {},
    (meta) => json('undo_changes', {}, meta),
    'theirs',
  );
  expect(result, 'the hook says whose call it is').toMatchObject({ ok: true, changes: [theirs.id] });
  expect(world.sh('cat d')).toBe('d\n');
});

test('where a hook does not name the server, an undo is not taken for a change of the session', async () => {
  const world = newWorld();
  world.sh('echo one >a');
  const { json } = await connect(world, []);
  async function inCursor(tool_name, tool_input, make) {
    const event = { tool_name, tool_input, cwd: world.cwd, conversation_id: 's' };
    await world.guard.hook('cursor', { ...event, hook_event_name: 'preToolUse' });
    const result = await make();
    await world.guard.hook('cursor', { ...event, hook_event_name: 'postToolUse' });
    return result;
  }
  await inCursor('Shell', { command: 'rm a' }, () => world.sh('rm a'));
  await inCursor('MCP:undo_changes', {}, () => json('undo_changes'));
  expect(world.sh('cat a')).toBe('one\n');
  const { changes } = await inCursor('MCP:list_changes', {}, () => json('list_changes'));
  expect(changes).toMatchObject([{ call: 'rm a', undone: true }]);
});

test("an agent rewinds its own session's turns, and not another's", async () => {
  const world = newWorld();
  for (const [session, name] of [
    ['mine', 'a'],
    ['theirs', 'b'],
    ['mine', 'c'],
  ]) {
    await world.guard.prompted(`Make ${name}.`, session);
    await world.call(`echo 1 >${name}`, { session });
  }
  const { json } = await connect(world, ['--session', 'mine']);
  const { turns } = await json('list_turns');
  expect(turns).toMatchObject([{ prompt: 'Make c.', changed: '1 file' }, { prompt: 'Make a.' }]);
  expect(await json('preview_rewind')).toMatchObject({ applied: false, items: [{ action: 'remove' }] });
  expect(await json('rewind', { to: turns[1].id })).toMatchObject({ applied: true, ok: true });
  expect(world.sh('ls')).toBe('b\n');
});
