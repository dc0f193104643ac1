import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { driverSuite } from '../../support/driver-suite.ts';
import { needs } from '../../support/programs.ts';
import { INSTALLED, PYTHON, withWheels } from '../../support/wheels.ts';
import { type World, world } from '../../support/world.ts';

const UV = needs('uv', 'bash scripts/services/packages.sh');

function withUv(here: World) {
  withWheels(here).env.PATH = `${path.dirname(UV as string)}:${here.env.PATH}`;
  Object.assign(here.env, { UV_OFFLINE: '1', UV_CACHE_DIR: `${here.root}/cache` });
  const settings = `[tool.uv]\nno-index = true\nfind-links = ["${here.home}/index"]\n`;
  fs.writeFileSync(
    `${here.cwd}/pyproject.toml`,
    `[project]\nname = "app"\nversion = "1"\nrequires-python = ">=3.8"\n${settings}`,
  );
  return here;
}

describe.skipIf(!UV || !PYTHON)('uv', () => {
  driverSuite({
    kind: 'packages',
    given: (here) => withUv(here).sh('uv pip install demo_a==1.0 ~/loose/*.whl'),
    call: 'uv pip uninstall demo_a demo_loose',
    state: `${INSTALLED} | grep -v later`,
    later: { work: 'uv pip install demo_later', stays: '.venv/bin/python -c "import demo_later"' },
    cutOff: (here) => here.sh('cd .venv/lib/python*; rm -r site-packages; ln -s site-packages site-packages'),
  });

  it('undoes the install of a local wheel, whose files the snapshot sees too', async () => {
    const here = withUv(world());
    const before = here.sh(`find .venv -name '*demo*'; ${INSTALLED}`);
    await here.call('uv pip install ~/loose/*.whl; unknown-tool');
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.sh(`find .venv -name '*demo*'; ${INSTALLED}`)).toBe(before);
  });

  it("undoes uv add in a project's subfolder, with its manifest and lock file", async () => {
    const here = withUv(world());
    here.sh('uv add demo_a==1.0; mkdir src');
    const state = () => here.sh(`cat pyproject.toml uv.lock; ${INSTALLED}`);
    const before = state();
    await here.call('cd src && uv add demo_a==2.0');
    expect(state()).toContain('demo_dep-1.0.dist-info');
    expect((await here.guard.undo()).ok).toBe(true);
    expect(state()).toBe(before);
  });
});
