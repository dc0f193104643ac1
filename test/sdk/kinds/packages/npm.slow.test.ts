import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { type World, world } from '../../../support/world.ts';

/** Made-up packages as tarballs in `~/packs`, and an npm that has no registry and a scratch global prefix. */
function withTarballs(here: World) {
  Object.assign(here.env, {
    npm_config_offline: 'true',
    npm_config_audit: 'false',
    npm_config_prefix: `${here.root}/global`,
  });
  const dependencies = { '@demo/dep': `file:${here.home}/packs/dep-1.tgz` };
  for (const [file, manifest] of Object.entries({
    'tool-1': { name: 'tool', version: '1.0.0', bin: 'run.js' },
    'tool-2': { name: 'tool', version: '2.0.0', bin: 'run.js', dependencies },
    'dep-1': { name: '@demo/dep', version: '1.0.0', bin: { dep: 'run.js' } },
    'later-1': { name: 'later', version: '1.0.0' },
  })) {
    const folder = `${here.home}/packs/${file}/package`;
    fs.mkdirSync(folder, { recursive: true });
    fs.writeFileSync(`${folder}/package.json`, JSON.stringify(manifest));
    fs.writeFileSync(`${folder}/run.js`, `#!/bin/sh\necho ${file}\n`);
    here.sh(`cd ~/packs; tar -czf ${file}.tgz -C ${file} package`);
  }
  here.sh(`echo '{"name":"app","version":"1.0.0"}' >package.json; mkdir -p ${here.root}/global/lib`);
  return here;
}

const MODULES =
  "cat package.json package-lock.json; find node_modules ! -name .package-lock.json -printf '%p %y %l\n' | sort";

describe('npm', () => {
  it('undoes an upgrade with its new dependency, its programs and its manifests', async () => {
    const here = withTarballs(world());
    here.sh('npm install ~/packs/tool-1.tgz');
    const before = here.sh(MODULES);
    expect(await here.call('npm install ~/packs/tool-2.tgz')).toMatchObject({ action: 'pass' });
    expect(here.sh('node_modules/.bin/tool; node_modules/.bin/dep')).toBe('tool-2\ndep-1\n');
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.sh(MODULES)).toBe(before);
    expect(here.sh('node_modules/.bin/tool')).toBe('tool-1\n');
  });

  it('brings back a tarball and a linked folder, and leaves a package that was installed since', async () => {
    const here = withTarballs(world());
    here.sh('npm install ~/packs/tool-1.tgz ~/packs/dep-1/package');
    const before = here.sh(MODULES);
    await here.call('npm rm tool @demo/dep');
    here.sh('npm install --no-save ~/packs/later-1.tgz');
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.sh(`test -d node_modules/later; ${MODULES} | grep -v later`)).toBe(before);
  });

  it('undoes global changes, and names a package whose tarball npm did not record', async () => {
    const here = withTarballs(world());
    here.sh('npm install -g ~/packs/tool-1.tgz ~/packs/dep-1/package');
    await here.call('npm uninstall -g tool @demo/dep && npm i -g ~/packs/later-1.tgz');
    const { items } = await here.guard.undo();
    expect(items.filter(({ kind }) => kind === 'packages')).toMatchObject([
      { action: 'restore', status: 'exact' },
      { action: 'remove', status: 'exact' },
      { status: 'manual', note: expect.stringMatching(/run: npm install --global --prefix \S+ tool@1\.0\.0$/) },
    ]);
    expect(here.sh(`ls ${here.root}/global/lib/node_modules; ${here.root}/global/bin/dep`)).toBe('@demo\ndep-1\n');
  });
});

describe('a file that was patched by hand', () => {
  it.each(['npm ci', 'npm install ~/packs/tool-2.tgz', 'npm uninstall tool'])('is back after `%s`', async (command) => {
    const here = withTarballs(world());
    here.sh(
      `npm install ~/packs/tool-1.tgz; sleep 0.5; echo 'echo patched' >>node_modules/tool/run.js; npm install ~/packs/later-1.tgz`,
    );
    const before = here.sh(MODULES);
    const { gaps } = await here.call(command);
    expect(gaps.map(({ code }) => code)).toContain('rebuildable');
    expect(here.try('node_modules/.bin/tool').stdout).not.toContain('patched');
    expect((await here.guard.undo()).ok).toBe(true);
    expect([here.sh('node_modules/.bin/tool'), here.sh(MODULES)]).toEqual(['tool-1\npatched\n', before]);
  });

  it('makes its package a conflict if the patch came after the call', async () => {
    const here = withTarballs(world());
    await here.call('npm install ~/packs/tool-1.tgz');
    here.sh("sleep 0.02; echo 'echo patched' >>node_modules/tool/run.js");
    const { items } = await here.guard.undo();
    expect(items.filter(({ status }) => status === 'conflict')).toMatchObject([
      { note: expect.stringContaining('run.js') },
    ]);
    expect(here.sh('node_modules/.bin/tool')).toContain('patched');
    await here.guard.undo({ force: true });
    expect(here.sh('ls node_modules')).toBe('');
  });
});
