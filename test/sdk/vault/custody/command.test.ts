import fs from 'node:fs';
import path from 'node:path';
import { expect, test } from 'vitest';
import { runHere, servedService } from '../../../support/served.ts';
import { world } from '../../../support/world.ts';

test("under customer custody a member undoes alone, and after they leave the admin's kit restores", async () => {
  const { url, admin, adminToken, logs } = await servedService();
  const { token } = await admin.tokens.create({ role: 'agent', member: 'dev' });
  const [laptop, newLaptop, office] = [world({ url, token }), world({ url, token }), world({ url, token: adminToken })];
  const unregret = (line: string) => runHere(office, line.split(' '));
  const thesis = path.join(laptop.cwd, 'thesis');
  laptop.sh('echo chapters > thesis');
  await laptop.call('rm thesis');
  await laptop.forgetLocalCopies();

  const switched = await unregret('keys custody customer --new-kit first.kit');
  expect(switched).toMatchObject({ status: 0, stdout: expect.stringMatching(/only copy.*opens 1 of them/s) });
  newLaptop.sh('echo draft > letter');
  await newLaptop.call('rm letter');
  await newLaptop.forgetLocalCopies();
  // Each passes over what only the other can open.
  await laptop.guard.undo();
  await newLaptop.guard.undo();
  expect([laptop.sh('cat thesis'), newLaptop.sh('cat letter')]).toEqual(['chapters\n', 'draft\n']);
  await Promise.all([laptop.guard.flush(), newLaptop.guard.flush()]);

  const locked = await unregret('list --member dev --json');
  expect(locked).toMatchObject({ status: 0, stderr: expect.stringMatching(/^[^\n]*locked[^\n]*--kit FILE[^\n]*\n$/) });
  expect(locked.json().map((backup) => backup.locked)).toEqual([true, true, true, true]);
  const { id } = locked.json().at(-1);
  expect(await unregret(`show ${id}`)).toMatchObject({ status: 1, stderr: expect.stringContaining('--kit FILE') });
  expect(await unregret('verify --member dev')).toMatchObject({
    status: 3,
    stdout: expect.stringMatching(/4.*locked/),
  });

  expect(await unregret('keys rotate --new-kit second.kit')).toMatchObject({
    status: 1,
    stderr: expect.stringMatching(/--kit/),
  });
  expect((await unregret('keys rotate --kit first.kit --new-kit second.kit --json')).json()).toMatchObject({
    ok: true,
    vaults: 2,
  });
  expect(await unregret('keys status --kit first.kit')).toMatchObject({ status: 3 });

  const asDev = '--member dev --kit second.kit';
  expect((await unregret(`verify ${asDev} --json`)).json()).toMatchObject({ ok: true, checked: 4 });
  expect(await unregret(`restore ${thesis} --to saved ${asDev}`)).toMatchObject({ status: 0 });
  expect(office.sh('cat saved/thesis')).toBe('chapters\n');
  fs.rmSync(thesis);
  expect(await unregret(`undo ${id} --yes ${asDev}`)).toMatchObject({ status: 0 });
  expect(laptop.sh('cat thesis')).toBe('chapters\n');

  // An installation that moves its key away goes on in a vault that the service never could open.
  await laptop.forgetLocalCopies();
  laptop.sh('mv "$UNREGRET_HOME"/accounts/*/vault.json ~/old-vault.json');
  await laptop.call('rm thesis');
  await laptop.guard.undo();
  await laptop.guard.flush();
  // The admin's undo made the third.
  expect((await unregret('keys status --kit second.kit --json')).json()).toMatchObject({ ok: true, vaults: 4 });

  expect(await unregret('keys custody managed --kit second.kit')).toMatchObject({ status: 0 });
  expect((await unregret(`show ${id} --json`)).json()).toMatchObject({ title: 'rm thesis' });
  expect(logs.join()).not.toMatch(/thesis|eyJ|URK1/);
});
