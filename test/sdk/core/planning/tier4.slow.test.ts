import { execFile } from 'node:child_process';
import { promisify } from 'node:util';
import { describe, expect, test, vi } from 'vitest';
import { Engine } from '../../../../sdk/core/protect/engine.ts';
import { Hooks } from '../../../../sdk/integrations/harnesses/hooks.ts';
import { files, probe, propose } from '../../../support/model/endpoint.ts';
import { keyServer, MODEL_KEY, organisation } from '../../../support/model/organisation.ts';
import { needs } from '../../../support/programs.ts';
import { runHere } from '../../../support/served.ts';
import { all } from '../../../support/service.ts';

const TOKEN = 'tok4Zq81LmXw93kd';
const shell = (command) => ({ tool: 'shell', input: { command } });
const codes = ({ gaps }) => gaps.map(({ code }) => code);
const jotRule = (...verbs) => ({
  name: 'rule',
  input: {
    description: 'jot deletes a notebook',
    when: verbs.map((verb) => ({ program: 'jot', args: [verb, '{book}'] })),
    steps: [files('~/.jot/books/{book}')],
  },
});

async function recordOf(machine, admin, { id }) {
  await machine.guard.flush();
  return admin.backups.get(id);
}

describe.each(['openai', 'anthropic'])('in the %s format', (api) => {
  test('an unknown tool is probed, saved and restored, and the rule that is learned serves another member', async () => {
    const { model, member, admin, service } = await organisation({ api, policy: { model: { learning: 'review' } } });
    const ada = await member('ada');
    const before = ada.tree();
    model.replies.push('WRITES', probe(['cat', '~/.jot/config']), propose(files('~/.jot/books/work')));
    model.replies.push(jotRule('purge'), jotRule('purge', 'wipe'));

    const protection = await ada.call('jot purge work');
    expect(ada.tree()).not.toBe(before);
    await ada.forgetLocalCopies();
    expect((await ada.guard.undo()).ok).toBe(true);
    expect(ada.tree()).toBe(before);

    const [checker, first, second] = model.requests;
    expect(checker.body.tools).toBeUndefined();
    expect(JSON.stringify(checker.headers)).toContain(MODEL_KEY);
    expect(second.text).toContain('store = ~/.jot/books');
    const prefix = ({ body }) => [body.tools, body.system ?? body.messages[0]];
    expect(prefix(second)).toEqual(prefix(first));
    expect(first.text.includes('cache_control')).toBe(api === 'anthropic');
    // The scripted model reports one token in and one out, at 2 and 10 dollars a million.
    expect(await admin.backups.get(protection.id)).toMatchObject({
      tiers: [3, 4],
      coverage: 'partial',
      model: { tier4: 'planned', requests: 3, tokens: 6, microdollars: 36 },
    });
    expect(await all(admin.model.spend())).toMatchObject([{ requests: 5, microdollars: 60 }]);

    const [learned] = await all(admin.rules.list());
    expect(learned).toMatchObject({ status: 'pending', origin: 'learned', member: 'ada' });
    expect((await admin.rules.guidance()).rules).toEqual([]);
    await admin.rules.decide(learned.id, 'approved');

    const bob = await member('bob');
    const his = bob.tree();
    const wiped = await bob.call('jot wipe home');
    expect(await recordOf(bob, admin, wiped)).toMatchObject({ tiers: [2, 3], model: { tier4: 'not-needed' } });
    await bob.guard.undo();
    expect(bob.tree()).toBe(his);

    vi.spyOn(service.table, 'get').mockRejectedValue(new Error('the service is down'));
    const offline = await bob.call('jot purge work');
    vi.restoreAllMocks();
    await bob.guard.undo({ id: offline.id });
    expect(bob.tree()).toBe(his);
    expect(model.requests).toHaveLength(5);
  });
});

describe.skipIf(!needs('curl', 'install curl'))('a command step', () => {
  async function deleted() {
    const { model, member } = await organisation();
    const [machine, server] = [await member(), await keyServer({ colour: 'teal\n' })];
    const request = ['-H', 'Authorization: Bearer UNREGRET_SECRET_1_', `${server.url}/keys/colour`];
    const restore = ['curl', '-sf', '-X', 'PUT', '--data-binary', '@-', ...request];
    model.replies.push(
      'UNSURE',
      propose({ kind: 'command', command: ['curl', ...request], restore, reason: 'kv deletes it' }),
    );
    const call = shell(`kv delete ${server.url}/keys/colour --token ${TOKEN}`);
    expect(codes(await machine.guard.before(call))).toEqual(['opaque']);
    await promisify(execFile)('sh', ['-c', call.input.command], { env: machine.env, cwd: machine.cwd });
    expect(await machine.guard.after(call)).toEqual({ changed: 1 });
    expect(model.requests.map(({ text }) => text).join()).not.toContain(TOKEN);
    return { machine, server };
  }

  test('is restored only once a person has seen its command and agreed', async () => {
    const { machine, server } = await deleted();
    await machine.guard.flush();
    const unasked = await runHere(machine, ['undo', '--yes', '--force']);
    expect(unasked).toMatchObject({
      status: 3,
      stdout: expect.stringContaining('nobody agreed to run `curl -sf -X PUT'),
    });
    expect(unasked.stdout).not.toContain(TOKEN);
    expect((await machine.guard.undo({ yes: true, approve: () => false })).items).toMatchObject([{ status: 'manual' }]);
    expect(server.values).toEqual({});

    const approve = vi.fn(() => true);
    expect((await machine.guard.undo({ approve })).items).toMatchObject([{ status: 'exact' }]);
    expect(approve.mock.calls).toEqual([[expect.stringMatching(/^curl .*Bearer \*\*\*.*\/keys\/colour$/)]]);
    expect(server.values).toEqual({ colour: 'teal\n' });
    expect(server.seen).toContain(`PUT /keys/colour Bearer ${TOKEN}`);
  });

  test('leaves later work alone', async () => {
    const { machine, server } = await deleted();
    server.values.colour = 'red';
    expect((await machine.guard.undo({ approve: () => true })).items).toMatchObject([{ status: 'conflict' }]);
    expect(server.values.colour).toBe('red');
  });

  test('follows no redirect, and does not take one for the state', async () => {
    const { model, member } = await organisation();
    const [machine, server] = [await member(), await keyServer({ elsewhere: 'x' })];
    model.replies.push(
      'WRITES',
      propose({ kind: 'command', command: ['curl', `${server.url}/keys/moved`], reason: 'r' }),
      propose(),
    );
    const protection = await machine.guard.before(shell(`kv delete ${server.url}/keys/moved`));
    expect([protection.action, ...codes(protection)]).toEqual(['warn', 'opaque', 'unreachable', 'model-failed']);
    expect(server.seen).toEqual(['GET /keys/moved']);
  });
});

test('an empty capture goes back to the subagent, once', async () => {
  const { model, member } = await organisation();
  const machine = await member();
  const before = machine.tree();
  model.replies.push('WRITES', propose(files('~/.config/jot/work')), propose(files('~/.jot/books')));
  expect(codes(await machine.call('jot purge work'))).toEqual(['opaque']);
  expect(model.requests[2].text).toContain('found no content');
  await machine.guard.undo();
  expect(machine.tree()).toBe(before);

  model.replies.push('WRITES', propose(files('~/.a')), propose(files('~/.b')), propose(files('~/.jot')));
  expect(codes(await machine.call('jot purge work'))).toEqual(['opaque', 'model-failed']);
  expect(model.replies).toHaveLength(1);
});

test("a checker's read-only keeps the snapshot, and a marked call does not get to the checker", async () => {
  const { model, member, admin } = await organisation();
  const machine = await member();
  model.replies.push('READS');
  const protection = await machine.call('jot list; rm main.c');
  expect(await recordOf(machine, admin, protection)).toMatchObject({
    tiers: [2, 3],
    coverage: 'partial',
    model: { tier4: 'read-only' },
  });

  model.replies.push(propose(files('~/.jot/books')));
  const marked = await machine.call('jot purge work # [BACKUP NEEDED]');
  expect((await recordOf(machine, admin, marked)).model).toMatchObject({ tier4: 'planned', requests: 1 });
});

test('a model that never answers leaves the snapshot and a gap, and the service is still asked about the next call', async () => {
  const { model, member, admin } = await organisation();
  const machine = (await member()).configure({ deadlineSeconds: 60 });
  await admin.policy.set({ model: { budget: { seconds: 0.3 } } });
  model.replies.push(
    () => {},
    () => {},
  );
  const protection = await machine.call('jot purge work');
  expect(protection).toMatchObject({ action: 'pass', coverage: 'partial' });
  expect(protection.gaps.at(-1)).toMatchObject({ code: 'model-failed', message: expect.stringContaining('in time') });
  expect(await recordOf(machine, admin, protection)).toMatchObject({ tiers: [3], model: { tier4: 'failed' } });

  await admin.policy.set({});
  model.replies.splice(0, 2, 'READS');
  const fresh = machine.newGuard();
  expect(codes(await fresh.before(shell('jot list')))).toEqual(['opaque']);
});

test('the client waits for a model that is slower than the service may be', async () => {
  const { model, member, admin } = await organisation();
  const machine = await member();
  const choices = [{ index: 0, message: { role: 'assistant', content: 'READS' }, finish_reason: 'stop' }];
  model.replies.push((response) => setTimeout(() => response.end(JSON.stringify({ choices })), 2200));
  expect((await recordOf(machine, admin, await machine.call('jot list'))).model.tier4).toBe('read-only');
});

test('with no model, a plan is one request and the record says that Tier 4 was off', async () => {
  const { member, admin, answered } = await organisation();
  await admin.model.remove();
  const machine = await member('dev', 'admin');
  const earlier = answered().length;
  const { id } = await machine.guard.before(shell('jot purge work'));
  expect(
    answered()
      .slice(earlier)
      .filter((line) => /^(plans|rules|model)/.test(line)),
  ).toEqual(['plans.create 200']);
  await machine.guard.flush();
  expect((await runHere(machine, ['show', id])).stdout).not.toMatch(/Tier|tier|Model|opaque|standing set/);
  expect(JSON.parse((await runHere(machine, ['show', id, '--json'])).stdout).model.tier4).toBe('off');
});

test('the agent is told of the marker once a session, and only if there is a model', async () => {
  const { member, admin } = await organisation();
  const engine = new Engine();
  const prompt = async (machine, session_id) => {
    const event = JSON.stringify({ hook_event_name: 'UserPromptSubmit', session_id, prompt: 'go' });
    return (await new Hooks(engine, []).handle({ harness: 'claude-code', event, env: machine.env, cwd: machine.cwd }))
      .stdout;
  };
  const machine = await member();
  expect(JSON.parse(await prompt(machine, 'one')).hookSpecificOutput.additionalContext).toContain('[BACKUP NEEDED]');
  expect(await prompt(machine, 'one')).toBe('');
  expect(await prompt(machine, 'two')).not.toBe('');
  await admin.model.remove();
  expect(await prompt(await member('other'), 'one')).toBe('');
  await engine.close();
});

test('nothing is learned while learning is off, or from steps whose state the call did not change', async () => {
  const { model, member, admin } = await organisation();
  const machine = await member();
  model.replies.push('WRITES', propose(files('~/.jot/books/work')));
  await machine.call('jot purge work');
  await admin.policy.set({ model: { learning: 'auto' } });
  model.replies.push('WRITES', propose(files('~/.jot/config')));
  await machine.call('jot purge home');
  await machine.guard.close();
  expect(model.requests).toHaveLength(4);
});
