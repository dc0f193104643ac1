import { randomBytes } from 'node:crypto';
import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { DAY } from '../../functions/service.ts';
import { Client } from '../../sdk/client/index.ts';
import { changeToKit } from '../../sdk/vault/custody/change.ts';
import { MAX_PART_BYTES } from '../../shared/protocol/backups/plain.ts';
import { PLAIN_CALL, PLAIN_STEP, plainBackup, plainCommit } from '../support/plain.ts';
import { scratch } from '../support/scratch.ts';
import { runHere, servedService } from '../support/served.ts';
import { all, testService } from '../support/service.ts';
import { world as newWorld } from '../support/world.ts';

async function member(start = testService) {
  const context = await start();
  const { token } = await context.admin.tokens.create({ role: 'agent', member: 'dev' });
  const json = async (route, body?, headers?) => (await context.request(route, token, { body, headers })).json();
  return { ...context, token, json };
}

const filesIn = (folder) =>
  fs
    .readdirSync(folder, { recursive: true, withFileTypes: true })
    .flatMap((entry) => (entry.isFile() ? [path.join(entry.parentPath, entry.name)] : []));

test('parts come back joined, the stores and the log hold nothing readable, and reading is audited', async () => {
  const { request, token, json, folder, logs, admin, join, clock } = await member();
  const parts = [randomBytes(3 << 20), Buffer.from('confidential'), Buffer.alloc(0)];
  const { id, ...record } = await plainBackup(request, token, ...parts);
  expect(record).toMatchObject({ coverage: 'full', kinds: ['files'], session: 's', bytes: (3 << 20) + 12 });
  expect(await json(`GET /v1/plain/backups/${id}`)).toMatchObject({ call: PLAIN_CALL, steps: [PLAIN_STEP] });
  const download = `GET /v1/plain/backups/${id}/output?step=0`;
  expect(Buffer.concat(parts).equals(Buffer.from(await (await request(download, token)).arrayBuffer()))).toBe(true);

  const kept = Buffer.concat([...filesIn(folder).map((file) => fs.readFileSync(file)), Buffer.from(logs.join())]);
  for (const secret of ['confidential', 'tar -x', parts[0].subarray(0, 32)]) expect(kept.includes(secret)).toBe(false);
  expect(await all(admin.audit.list({ action: 'backup.download' }))).toHaveLength(2);
  expect((await request(download, (await join('other')).token)).status).toBe(404);
  clock.now += 200 * DAY;
  expect(await json(download), 'it expires as any backup does').toMatchObject({ code: 'not-found' });
});

test('a step without output is a gap, and a damaged pack breaks the download off', async () => {
  const { request, token, folder } = await member();
  expect(await plainBackup(request, token)).toMatchObject({ coverage: 'none', gaps: ['unreadable'] });

  const { id } = await plainBackup(request, token, randomBytes(100_000));
  const pack = filesIn(folder).find((file) => file.includes('/packs/') && fs.statSync(file).size > 100_000);
  fs.writeFileSync(pack, fs.readFileSync(pack).fill(0, 500, 600));
  const response = await request(`GET /v1/plain/backups/${id}/output?step=0`, token);
  await expect(response.arrayBuffer()).rejects.toThrow(/damaged/);
});

test.each([
  [
    'kit-needed',
    async ({ admin }) => changeToKit(admin, await admin.orgs.self(), path.join(scratch().root, 'kit.json')),
  ],
  ['planning-local', ({ admin }) => admin.policy.set({ privacy: { planning: 'local' } })],
  ['quota-exceeded', ({ admin }) => admin.policy.set({ quota: { memberGigabytes: 0.001 } })],
])('an upload is refused with %s', async (code, prepare) => {
  const context = await member();
  await prepare(context);
  expect(await context.json('POST /v1/plain/parts', randomBytes(2 << 20))).toMatchObject({ code });
  expect(filesIn(context.folder).filter((file) => file.includes('/packs/'))).toEqual([]);
});

test('under a pattern, the commands leave that state out, and the output of any other is refused', async () => {
  const { admin, json, request, token } = await member();
  await admin.policy.set({ privacy: { neverCapture: { paths: ['*.pem'] } } });
  const box = scratch();
  box.sh('mkdir d e; echo classified >d/a.pem; echo 1 >e/b');
  const planned = async (command) => {
    const call = { tool: 'shell', input: { command }, cwd: box.cwd };
    return (await admin.plans.create({ call })).steps[0];
  };
  const refused = box.try((await planned('rm -r d')).command);
  expect(refused).toMatchObject({ status: 1, stdout: '', stderr: `${box.cwd}/d/a.pem is never captured, by policy\n` });

  const step = await planned('rm -r e');
  const commit = await plainCommit(request, token, box.sh(step.command));
  expect(await json('POST /v1/plain/backups', JSON.stringify(commit))).toMatchObject({ code: 'forbidden' });
  const steps = [{ ...step, receipts: commit.steps[0].receipts }];
  expect(await json('POST /v1/plain/backups', JSON.stringify({ ...commit, steps }))).toMatchObject({
    coverage: 'full',
  });
});

test("a part over the limit, another member's receipt and an old one are refused", async () => {
  const { request, token, json, join, clock } = await member();
  const tooLong = { 'content-length': `${MAX_PART_BYTES + 1}` };
  expect(await json('POST /v1/plain/parts', 'a', tooLong)).toMatchObject({ code: 'too-large' });
  const theirs = JSON.stringify(await plainCommit(request, (await join('other')).token, 'a'));
  expect(await json('POST /v1/plain/backups', theirs)).toMatchObject({ code: 'invalid-request' });
  const old = JSON.stringify(await plainCommit(request, token, 'a'));
  clock.now += 7 * DAY;
  expect(await json('POST /v1/plain/backups', old)).toMatchObject({ code: 'lease-expired' });
});

test('first uploads at once share a vault, and a purged member gets a new one', async () => {
  const { request, token, adminToken } = await member();
  const [first, second] = await Promise.all(['a', 'b'].map((part) => plainBackup(request, token, part)));
  expect([second.vault, second.coverage]).toEqual([first.vault, 'full']);
  await request('DELETE /v1/vaults?member=dev', adminToken);
  const third = await plainBackup(request, token, 'c');
  expect([third.coverage, third.vault === first.vault]).toEqual(['full', false]);
});

test('the command lists, shows, verifies and exports it, and undo says what to do', async () => {
  const { request, token, url } = await member(servedService);
  const { id } = await plainBackup(request, token, 'the ', 'output');
  const world = newWorld(null);
  const run = (...args) => runHere(world, args, { env: { UNREGRET_URL: url, UNREGRET_TOKEN: token } });

  expect((await run('show', id)).stdout).toContain('output: rm may change these paths. 1 item, 10 B.');
  expect(await run('verify')).toMatchObject({ status: 0 });
  const undone = await run('undo', id, '--yes');
  expect(undone).toMatchObject({ status: 3, stdout: expect.stringContaining('give it DIR/output-0/0.bin as input') });
  expect((await run('list')).stdout).toMatch(new RegExp(`${id} .* full +s +rm -r /srv/confidential`));
  expect(await run('export', id, 'out')).toMatchObject({ status: 0 });
  expect(world.sh('cat out/output-0/0.bin')).toBe('the output');
  expect(JSON.parse(world.sh('cat out/backup.json')).steps).toMatchObject([{ restore: 'tar -xpPf -' }]);
});

test('undo without an id stops at it once, and then goes further back', async () => {
  const { request, token, url, service } = await member(servedService);
  service.now = Date.now;
  const world = newWorld({ url, token });
  world.sh('echo kept >a');
  await world.guard.run('rm a');
  const commit = { ...(await plainCommit(request, token, 'output')), call: { ...PLAIN_CALL, cwd: world.cwd } };
  const { id } = await (await request('POST /v1/plain/backups', token, { body: JSON.stringify(commit) })).json();

  expect((await world.guard.undo({ only: ['a'], dryRun: true })).items).toMatchObject([{ kind: 'files' }]);
  expect((await world.guard.undo()).items).toMatchObject([{ backup: id, status: 'manual' }]);
  expect(await world.guard.undo()).toMatchObject({ ok: true });
  expect(world.sh('cat a')).toBe('kept\n');
});

test('one with listings is undone by the command, which runs none of its scripts', async () => {
  const { url, token, service, admin } = await member(servedService);
  service.now = Date.now;
  const world = newWorld({ url, token });
  const { plain, plans } = new Client({ url, token });
  world.sh('echo 1 >a; echo 1 >b');
  const call = { tool: 'shell', input: { command: 'rm a b' }, cwd: world.cwd };
  const [step] = (await plans.create({ call, listings: true })).steps;
  const listing = world.sh(`(${step.list}\n) </dev/null`);
  const { receipt } = await plain.upload(Buffer.from(world.sh(`(${step.command}\n) </dev/null`)));
  const forged = { ...step, list: 'touch made', revert: 'touch made', receipts: [receipt], listing };
  const { id } = await plain.commit({ call, steps: [forged], gaps: [] });
  world.sh('rm a; echo later >b');
  const now = world.sh(`(${step.list}\n) </dev/null`);
  expect((await plain.undo(id, { step: 0, listing: now })).items).toMatchObject([
    { status: 'ready' },
    { status: 'conflict' },
  ]);

  await plain.commitAfter(id, { listings: [''] });
  const { contents } = await admin.backups.open(id);
  expect(contents).toMatchObject({
    plain: false,
    steps: [{ kind: 'files', items: [{ event: 'removed' }, { event: 'removed' }] }],
  });
  expect((await world.guard.undo()).items).toMatchObject([{ status: 'exact' }, { status: 'conflict' }]);
  expect(world.sh('ls; cat a b')).toBe('a\nb\n1\nlater\n');
});

test('the typed client sends one and reads it back', async () => {
  const { url, token } = await member(servedService);
  const { plain } = new Client({ url, token });
  const output = randomBytes(1000);
  const { receipt, size } = await plain.upload(output);
  const { id } = await plain.commit({ call: PLAIN_CALL, steps: [{ ...PLAIN_STEP, receipts: [receipt] }], gaps: [] });
  expect(await plain.get(id)).toMatchObject({ steps: [{ ...PLAIN_STEP, size }] });
  expect(output.equals(await plain.download(id, 0))).toBe(true);
  await expect(plain.download(id, 1)).rejects.toMatchObject({ code: 'not-found' });
});
