import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { driverSuite } from '../../../support/driver-suite.ts';
import { INSTALLED, PYTHON, withWheels } from '../../../support/wheels.ts';
import { world } from '../../../support/world.ts';

describe.skipIf(!PYTHON)('pip', () => {
  driverSuite({
    light: true,
    kind: 'packages',
    given: (here) => withWheels(here).sh('.venv/bin/pip install demo_a==1.0 demo_dep'),
    call: 'source .venv/bin/activate && pip install --upgrade demo_a',
    state: `${INSTALLED} | grep -v later`,
    traces: "find .venv -printf '%p %T@\n'",
    later: { work: '.venv/bin/pip install demo_later', stays: '.venv/bin/python -c "import demo_later"' },
    cutOff: (here) => here.sh('cd .venv/lib/python*; rm -r site-packages; ln -s site-packages site-packages'),
  });

  it('brings back a file that was patched by hand, after its package', async () => {
    const here = withWheels(world());
    here.sh(
      `.venv/bin/pip install demo_a==1.0 demo_dep; echo 'version = "mine"' | tee .venv/lib/*/site-packages/demo_a.py`,
    );
    const { gaps } = await here.call('.venv/bin/pip install -U demo_a');
    expect(gaps).toContainEqual(
      expect.objectContaining({ message: expect.stringContaining('demo_a==1.0 demo_dep==1.0') }),
    );
    expect((await here.guard.undo()).ok).toBe(true);
    expect(here.sh('.venv/bin/python -c "import demo_a; print(demo_a.version)"')).toBe('mine\n');
    expect(here.sh(INSTALLED)).toContain('demo_a-1.0');
  });

  it('leaves a package that was patched after the call', async () => {
    const here = withWheels(world());
    here.sh('.venv/bin/pip install demo_dep');
    await here.call('.venv/bin/pip install demo_a==1.0');
    here.sh('sleep 0.02; echo mine = 1 | tee .venv/lib/*/site-packages/demo_a.py');
    expect((await here.guard.undo()).items).toMatchObject([{ status: 'conflict' }]);
    here.sh('.venv/bin/python -c "from demo_a import mine"');
  });

  it('brings back a loose wheel and an editable project from where they were, and says what is gone', async () => {
    const here = withWheels(world());
    here.sh('.venv/bin/pip install --no-build-isolation demo_a==1.0 ~/loose/*.whl -e ~/project');
    const before = here.sh(INSTALLED);
    await here.call('.venv/bin/python -m pip uninstall -y demo_a demo_loose demo_edit');
    here.sh('rm ~/index/demo_a-1.0*');
    const { items, ok } = await here.guard.undo();
    expect(ok).toBe(false);
    expect(items.filter(({ status }) => status !== 'exact')).toMatchObject([
      {
        status: 'manual',
        note: expect.stringMatching(/No matching distribution.* run: \S+ -m pip install .*demo-a==1\.0$/),
      },
    ]);
    expect(here.sh(INSTALLED)).toBe(before.replace('demo_a-1.0.dist-info\n', ''));
  });

  it("removes what the call added, but not what a later package needs, with the call's own index", async () => {
    const here = withWheels(world());
    here.sh('.venv/bin/pip install demo_a==1.0');
    delete here.env.PIP_FIND_LINKS;
    await here.call('.venv/bin/pip install -f ../../index -U demo_a demo_later');
    here.sh('.venv/bin/pip install -f ~/index demo_user');
    const { items } = await here.guard.undo();
    expect(items.map(({ label, status, note }) => [label.split(' ')[0], status, note])).toEqual([
      ['demo-a', 'exact', undefined],
      ['demo-dep', 'kept', 'demo-user needs it'],
      ['demo-later', 'exact', undefined],
    ]);
    expect(here.sh(INSTALLED)).toBe('demo_a-1.0.dist-info\ndemo_dep-1.0.dist-info\ndemo_user-1.0.dist-info\n');
  });

  it('runs no code of the project to capture', async () => {
    const here = withWheels(world());
    const ran = `${here.root}/ran`;
    const code = `import os; os.mkdir('${ran}')`;
    here.sh(`echo "${code}" | tee json.py sysconfig.py pip.py >$(echo .venv/lib/python*/site-packages)/trap.pth
      mkdir bin; printf '#!/bin/sh\nmkdir ${ran}\n' >bin/python; chmod +x bin/python`);
    here.env.PATH = `${here.cwd}/bin:${here.env.PATH}`;
    for (const program of ['.venv/bin/pip', 'python -m pip', 'python3 -m pip']) {
      const { action, gaps } = await here.guard.before({ tool: 'shell', input: { command: `${program} install x` } });
      expect([action, gaps.filter(({ code }) => code === 'unreachable')]).toEqual(['pass', []]);
    }
    expect(fs.existsSync(ran)).toBe(false);
  });
});
