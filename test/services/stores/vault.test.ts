import { expect, it } from 'vitest';
import { world } from '../../support/world.ts';
import { lossAndUndo } from './clients.ts';
import { API, server, shown, useVault, withSecret } from './vault.ts';

useVault();

const endings = ({ items }) => items.map(({ key, status }) => `${key.replace(/^.*t-\w{8}\//, '')} ${status}`);

it('undoes a put over a whole secret, from the hook, where writes must name a version', () => {
  const here = withSecret(world());
  here.sh('vault kv metadata put -cas-required "$M/app"');
  const undone = lossAndUndo(here, 'vault kv put -cas=1 "$M/app" NEW_KEY=value', () => here.sh(shown('data/app')));
  expect(undone.items).toMatchObject([{ status: 'recreated', note: 'it is now version 3' }]);
});

it('takes back a delete without a new version, and a new secret whole', async () => {
  const here = withSecret(world());
  await here.call('vault kv delete "$M/app" && vault kv put "$M/new" a=1');
  expect(endings(await here.guard.undo())).toEqual(['app exact', 'new exact', 'new?metadata exact']);
  expect(here.sh(`vault kv get -format=json "$M/app"; vault kv list "$M"`)).toMatch(/"version": 1\b.*----\napp\n$/s);
});

it('writes every version and the metadata again after `metadata delete`', () => {
  const here = withSecret(world());
  here.sh('vault kv put "$M/app" second=2; vault kv metadata put -max-versions=4 -custom-metadata=owner=web "$M/app"');
  const metadata = `${API}/$M/metadata/app | grep -oE '"(owner|max_versions|current_version)":[^,]*'`;
  const state = () => here.try(`${shown('data/app?version=1')}; ${shown('data/app')}; ${metadata}`).stdout;
  const undone = lossAndUndo(here, 'vault kv metadata delete "$M/app"', state);
  expect(endings(undone)).toEqual(['app exact', 'app?metadata exact', 'app?version=1 exact']);
});

it('hands over the version that a write pushes out', async () => {
  const here = withSecret(world());
  here.sh('vault kv metadata put -max-versions=3 "$M/app"; vault kv put "$M/app" n=2; vault kv put "$M/app" n=3');
  await here.call('vault kv put "$M/app" n=4');
  expect(endings(await here.guard.undo())).toEqual(['app recreated', 'app?version=1 manual']);
});

it('saves every version that a lowered limit pushes out', async () => {
  const here = withSecret(world());
  here.sh(`${API}/$M/config -d '{"max_versions":20}'
    for n in $(seq 2 13); do ${API}/$M/data/app -f -d '{"data":{"n":'$n'}}'; done; ${API}/$M/config -d '{"max_versions":2}'`);
  expect(await here.call('vault kv put "$M/app" n=14')).toMatchObject({ coverage: 'full' });
  expect(endings(await here.guard.undo()).filter((one) => one.endsWith('manual'))).toHaveLength(12);
});

it('names the versions that it leaves out, which a write in a loop may push out', async () => {
  const here = withSecret(world());
  here.sh(`${API}/$M/config -d '{"max_versions":13}'
    for n in $(seq 2 13); do ${API}/$M/data/app -f -d '{"data":{"n":'$n'}}'; done`);
  const { action, gaps } = await here.call('vault kv put "$M/app" n=14');
  expect([action, gaps.map(({ message }) => /version=\d+/.exec(message)[0])]).toEqual([
    'pass',
    ['version=11', 'version=12'],
  ]);
  expect(endings(await here.guard.undo())).toEqual(['app recreated', 'app?version=1 manual']);
});

it('names a deleted version as a gap only when a write may push it out', async () => {
  const here = withSecret(world());
  const put = 'vault kv put "$M/app" n=2';
  here.sh(`vault kv metadata put -max-versions=3 "$M/app"; ${put}; vault kv delete -versions=1,2 "$M/app"`);
  const lost = (version: number) => ({
    action: 'warn',
    coverage: 'partial',
    gaps: [{ code: 'unreadable', message: expect.stringContaining(`version=${version}`) }],
  });
  expect(await here.call(put)).toMatchObject({ coverage: 'full' });
  expect(await here.call(put)).toMatchObject(lost(1));
  here.sh('vault kv metadata put -max-versions=4 "$M/app"');
  expect(await here.call(`${put}1; ${put}2`)).toMatchObject(lost(2));
  expect(endings(await here.guard.undo())).toContain('app recreated');
  expect(here.sh('vault kv get -field=n "$M/app"')).toBe('2');
});

it('hands over a destroyed version, and stops at one that cannot be read', async () => {
  const here = withSecret(world());
  here.sh('vault kv put "$M/app" n=2; vault kv put "$M/app" n=3; vault kv delete -versions=2 "$M/app"');
  await here.call('vault kv destroy -versions=1 "$M/app"');
  expect(endings(await here.guard.undo())).toEqual(['app?version=1 manual']);
  const stopped = await here.call('vault kv destroy -versions=2 "$M/app"');
  expect(stopped).toMatchObject({ action: 'ask', gaps: [{ code: 'unreadable' }] });
});

it("works with the call's own address and a token that may only read and write data, and never shows it", async () => {
  const here = withSecret(world());
  const token =
    here.sh(`echo "path \\"$M/data/*\\" { capabilities = [\\"read\\", \\"update\\"] }" | vault policy write narrow - >/dev/null
    vault token create -policy=narrow -field=token`);
  const before = here.sh(shown('data/app'));
  Object.assign(here.env, { VAULT_ADDR: 'http://127.0.0.1:1', VAULT_TOKEN: 'none' });
  const { id, coverage } = await here.call(`VAULT_TOKEN=${token} vault kv put -address=${server.url} "$M/app" a=1`);
  expect(coverage).toBe('full');
  expect(here.unregret(['show', id, '--json']).stdout).not.toContain(token);
  expect(endings(await here.guard.undo())).toEqual(['app recreated']);
  Object.assign(here.env, server.env);
  expect(here.sh(shown('data/app'))).toBe(before);
});
