import { existsSync, statSync } from 'node:fs';
import { expect, test } from 'vitest';
import { answer, planLocally } from '../../../../sdk/core/facts/facts.ts';
import { DEFAULT_POLICY } from '../../../../shared/protocol/backups/policy.ts';
import { filePaths } from '../../../support/planner.ts';
import { type Scratch, scratch } from '../../../support/scratch.ts';

const contextOf = (box: Scratch, signal = new AbortController().signal) => ({
  env: box.env,
  policy: DEFAULT_POLICY,
  workspace: { root: box.cwd, protect: [] },
  signal,
});

test('answers what is there, what is not, and nothing else', async () => {
  const box = scratch();
  box.sh(
    String.raw`echo text > a; printf 'x\0' > binary; head -c 1100000 /dev/zero | tr '\0' x > big; mkfifo pipe; ln -s . link; ln -s loop loop`,
  );
  const value = async (question) => (await answer(question, contextOf(box))).value;
  const each = (kind: string, names: string) =>
    Promise.all(names.split(' ').map((name) => value({ kind, path: `${box.cwd}/${name}` })));
  expect(await each('path', 'a link pipe none a/b loop')).toEqual(['file', 'folder', 'other', null, null, undefined]);
  expect(await each('file', 'a none binary big pipe link')).toEqual([
    'text\n',
    null,
    undefined,
    undefined,
    undefined,
    undefined,
  ]);
  expect(await value({ kind: 'glob', pattern: `${box.cwd}/b*` })).toEqual([`${box.cwd}/big`, `${box.cwd}/binary`]);
  expect(await Promise.all(['HOME', 'NONE', 'constructor'].map((name) => value({ kind: 'env', name })))).toEqual([
    box.home,
    null,
    null,
  ]);
});

test('runs a command only if it reads, here, and within the limits', async () => {
  const box = scratch();
  box.sh('echo 1 > a');
  const output = async (command: string, cwd = box.cwd, signal?: AbortSignal) =>
    (await answer({ kind: 'output', command, cwd }, contextOf(box, signal))).value;
  expect(await output('ls a missing')).toBe('a\n');
  for (const command of ['rm a', 'ls > b', 'ls $(rm a)', 'sleep 60', 'seq 9999999'])
    expect(await output(command)).toBeUndefined();
  expect(await output('ls', `${box.cwd}/missing`)).toBeUndefined();
  expect(await output('ls', box.cwd, AbortSignal.abort())).toBeUndefined();
  expect(box.sh('ls')).toBe('a\n');
});

test('git and bash run nothing else, and leave the index alone', async () => {
  const box = scratch();
  box.sh(`git init -q; echo 1 > a; echo 1 > b; git add .; git commit -qm first; echo 2 > a; touch -t 200001010000 b
    printf '#!/bin/sh\\ntouch "$HOME/ran"\\n' > ~/spy; chmod +x ~/spy; git config core.fsmonitor ~/spy; git config diff.external ~/spy`);
  box.env.BASH_ENV = `${box.home}/spy`;
  const index = () => statSync(`${box.cwd}/.git/index`, { bigint: true }).ctimeNs;
  const before = index();
  const output = async (command: string) =>
    (await answer({ kind: 'output', command, cwd: box.cwd }, contextOf(box))).value;
  expect(await output('git status --porcelain')).toBe(' M a\n');
  expect(await output('git diff --name-only')).toContain('a\n');
  expect(await output('git diff')).toContain('\n+2\n');
  await output('git -C . diff');
  expect([index(), existsSync(`${box.home}/ran`)]).toEqual([before, false]);
});

test('plans through several rounds, with names that are not UTF-8', async () => {
  const box = scratch();
  box.sh(String.raw`mkdir ~/d; touch ~/d/$'\xff'.log ~/d/keep; echo '{"scripts":{"x":"sh x.sh"}}' > package.json
    echo 'find ~/d -name "*.log" -print0 | xargs -0 rm' > x.sh`);
  const { plan, facts } = await planLocally(
    { tool: 'shell', input: { command: 'npm run x' }, cwd: box.cwd },
    contextOf(box),
  );
  expect([plan.verdict, filePaths(plan)]).toEqual(['known', [{ path: `${box.home}/d/\udcff.log` }]]);
  expect(facts.map(({ kind }) => kind)).toEqual(['file', 'file', 'env', 'output', 'glob']);
});

test('stops asking after a number of rounds', async () => {
  const box = scratch();
  box.sh('for i in $(seq 30); do echo "sh $((i + 1)).sh" > $i.sh; done');
  const { plan, facts } = await planLocally(
    { tool: 'shell', input: { command: 'sh 1.sh' }, cwd: box.cwd },
    contextOf(box),
  );
  expect(plan).toMatchObject({ verdict: 'opaque', steps: [{ precaution: true }] });
  expect(facts.length).toBeLessThan(20);
});
