import { expect, test } from 'vitest';
import { propose } from '../../../support/model/endpoint.ts';
import { organisation } from '../../../support/model/organisation.ts';
import { runHere } from '../../../support/served.ts';

const skipped = ({ gaps }) => gaps.some(({ code }) => code === 'skipped');
const edit = (...paths) => ({ tool: 'edit', input: { paths } });

async function inMode(mode, more = {}, model = {}) {
  const org = await organisation({ policy: { backups: { mode, ...more }, privacy: { model } } });
  return { ...org, machine: await org.member() };
}

test('human-work skips only what the agent made and nobody has touched since', async () => {
  const { machine, model } = await inMode('human-work');
  const skips = async (command) => skipped(await machine.call(command));
  expect(await skips('echo one > notes')).toBe(true);
  expect(await skips('echo two >> notes')).toBe(true);
  expect(await skips('mkdir out')).toBe(true);
  expect(await skips('cp notes out/a')).toBe(true);
  expect(await skips('rm -r out')).toBe(true);

  machine.sh('echo mine >> notes');
  expect(await skips('echo three >> notes')).toBe(false);
  expect(await skips('rm notes')).toBe(false);
  await machine.call('ln main.c alias.c');
  expect(await skips('echo > alias.c')).toBe(false);
  expect(await skips('mv main.c moved.c')).toBe(false);
  expect(await skips('rm moved.c')).toBe(false);

  expect(await skips('mkdir shared')).toBe(true);
  machine.sh('echo mine > shared/draft');
  expect(await skips('mkdir -p shared')).toBe(true);
  expect(await skips('rm -r shared')).toBe(false);
  expect(model.requests).toEqual([]);
  model.replies.push('READS');
  expect(await skips('jot list')).toBe(false);
});

test('a skipped call is on record with its reason, and never as covered or unchanged', async () => {
  const { machine, admin } = await inMode('high-impact');
  const call = { ...edit('main.c'), id: '1' };
  const { id } = await machine.guard.before(call);
  await machine.guard.after(call);
  await machine.guard.flush();
  const record = await admin.backups.get(id);
  expect([record.coverage, record.gaps, record.after]).toEqual(['none', ['skipped'], undefined]);
  expect((await runHere(machine, ['list'])).stdout).toContain('[skipped]');
  expect((await runHere(machine, ['show', id])).stdout).toContain('high-impact skipped this call: it edits one file');
});

test('high-impact decides by rule where it can, by model otherwise, and backs up in doubt', async () => {
  const { machine, model } = await inMode('high-impact');
  machine.sh('mkdir src; touch src/a .env');
  const skips = async (call) =>
    skipped(await machine.guard.before(call.tool ? call : { tool: 'shell', input: { command: call } }));
  for (const call of [
    'rm -r src',
    'rm ~/.jot/config',
    edit('.env'),
    edit('main.c', 'src/a'),
    'rm main.c # [BACKUP NEEDED]',
  ]) {
    expect(await skips(call)).toBe(false);
  }
  expect(model.requests).toEqual([]);
  for (const [reply, expected] of [
    ['SKIP', true],
    ['BACKUP', false],
    ['SKIP, or maybe not', false],
    [(response) => response.writeHead(429).end(), false],
  ]) {
    model.replies.push(reply);
    expect(await skips('rm main.c')).toBe(expected);
  }
  model.replies.push('BACKUP', 'WRITES', propose());
  expect(await skips('jot purge work')).toBe(false);
  expect(model.replies).toEqual([]);
});

test.each([true, false])(
  "beyond-request shows a model the user's prompt only if policy lets it: %s",
  async (prompts) => {
    const { machine, model } = await inMode('beyond-request', {}, { prompts });
    expect(skipped(await machine.call('echo a > main.c'))).toBe(false);
    await machine.guard.prompted('Delete main.c. The password: hunter2hunter2', 'session');
    model.replies.push('SKIP');
    expect(skipped(await machine.call('rm main.c'))).toBe(prompts);
    expect(model.requests.map(({ text }) => [text.includes('Delete main.c'), text.includes('hunter2')])).toEqual(
      prompts ? [[true, false]] : [],
    );
  },
);

test('a preference goes to the model in its own words, and with no model all is backed up', async () => {
  const { machine, model, admin } = await inMode('preference', { preference: 'Never keep C files' });
  model.replies.push('skip.');
  expect(skipped(await machine.call('echo > main.c'))).toBe(true);
  expect(model.requests[0].text).toContain('Never keep C files');
  await admin.model.remove();
  expect(skipped(await machine.call('rm main.c'))).toBe(false);
});

test.each([
  ['full', {}, 'human-work', 'human-work', false],
  ['full', { member: true }, 'human-work', undefined, true],
  ['full', { member: true }, undefined, 'human-work', false],
  ['full', { project: true }, undefined, 'Human_Work', true],
  ['full', { member: true, project: true }, 'full', 'human-work', false],
  ['human-work', {}, undefined, 'full', false],
])('under %s with overrides %o, a member on %s and a project on %s', async (mode, overrides, own, project, skips) => {
  const { machine } = await inMode(mode, { overrides });
  machine.configure({ mode: own }).sh(`echo '${JSON.stringify({ mode: project })}' > .unregret.json`);
  expect(skipped(await machine.call('touch new'))).toBe(skips);
});
