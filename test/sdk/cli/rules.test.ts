import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { organisation } from '../../support/model/organisation.ts';
import { runHere } from '../../support/served.ts';

const RULE = `\ufeff{ // as an editor on Windows saves it\r
  "Description": "jot deletes a notebook",\r
  "WHEN": [{ "Program": "jot", "args": ["purge", "{book}"] }],\r
  "steps": [{ "Kind": "Files", "paths": ["~/.jot/books/{book}"], "reason": "jot deletes it" }],\r
}`;

async function asAdmin(policy?) {
  const org = await organisation({ policy });
  const machine = await org.member('root', 'admin');
  const write = (name, text) => fs.writeFileSync(path.join(machine.cwd, name), text);
  return { ...org, machine, write, run: (...args) => runHere(machine, args) };
}

test('a rule is tried, added, shown, rejected, approved and removed', async () => {
  const { run, write, machine } = await asAdmin();
  write('rule.json', RULE);
  const tried = await run('rules', 'test', 'rule.json', '--', 'jot', 'purge', 'work');
  expect(tried).toMatchObject({ status: 0, stdout: expect.stringContaining(`${machine.home}/.jot/books/work`) });
  expect(await run('rules', 'test', 'rule.json', '--', 'jot list')).toMatchObject({
    status: 1,
    stdout: 'The rule does not match.\n',
  });

  const { id } = (await run('rules', 'add', 'rule.json', '--json')).json();
  expect((await run('rules', 'list')).stdout).toContain(`${id}  approved  admin`);
  expect((await run('rules', 'show', id.slice(0, 5))).stdout).toMatch(/Before +jot purge \{book\}/);
  expect((await run('rules', 'test', id, '--', 'jot purge credentials')).stdout).toContain('it reads credentials');
  expect((await run('rules', 'reject', id, '--json')).json().status).toBe('rejected');
  expect((await run('rules', 'approve', id, '--json')).json().status).toBe('approved');
  await run('rules', 'remove', id);
  expect(await run('rules', 'show', id)).toMatchObject({
    status: 1,
    stderr: expect.stringContaining('No rule starts'),
  });

  write('bad.json', RULE.replace('books/{book}', '{other}'));
  expect((await run('rules', 'add', 'bad.json')).stderr).toContain('the steps use {other}');
  expect((await run('rules', 'add', 'missing.json')).stderr).toContain('missing.json');
});

test('rules reach a client that keeps its calls to itself', async () => {
  const { run, write, member, answered } = await asAdmin({ privacy: { planning: 'local' } });
  write('rule.json', RULE);
  await run('rules', 'add', 'rule.json');
  const machine = await member();
  const before = machine.tree();
  await machine.call('jot purge work');
  await machine.guard.undo();
  expect(machine.tree()).toBe(before);
  expect(answered().join()).not.toContain('plans');
});

test('an admin sets the model and its playbooks, and sees what it cost', async () => {
  const { run, write, model } = await asAdmin();
  expect((await run('model', 'unset')).stdout).toContain('No model is set');
  write('key', '\ufeffanother-key\r\n');
  write('jot.md', 'Notebooks are in ~/.jot.\r\n');
  expect((await run('model', 'set', 'm', '--url', model.url, '--prices', '3')).status).toBe(2);
  await run('model', 'set', 'm', '--url', model.url, '--api', 'Anthropic', '--key-file', 'key', '--prices', '100,400');
  expect((await run('model', 'add-playbook', 'jot', 'jot.md', '--tool', 'jot')).stdout).toContain('Notebooks are in');

  model.replies.push('READS');
  expect((await run('plan', '--', 'jot list')).stdout).toContain('read-only (1 request, 2 tokens, $0.0005)');
  expect(model.requests[0].headers['x-api-key']).toBe('another-key');
  expect((await run('usage')).stdout).toMatch(/\d{4}-\d\d-\d\d +1 request, 2 tokens, \$0\.0005/);
  expect((await run('model', 'remove-playbook', 'jot', '--json')).json().playbooks).toEqual([]);
});
