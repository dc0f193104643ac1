import path from 'node:path';
import { describe, expect, test } from 'vitest';
import { pythonSuite } from '../../sdk/system/watch/python/suite.ts';
import { expectUndone, pythonModule, pythonsWithLibraries, pythonWorld } from '../../support/python.ts';

const PROBE = path.resolve(import.meta.dirname, '../../../sdk/system/watch/python');

describe.each(pythonsWithLibraries())('the probe in Python %s', (version, python) => {
  pythonSuite(python);

  test.runIf(version === '3.14')('is strictly typed, and formatted', () => {
    const here = pythonWorld(python);
    expect(here.try(`mypy --strict ${PROBE}`).stdout).toMatch(/^Success/);
    expect(here.try(`ruff format --no-cache --check ${PROBE}`).status).toBe(0);
  });

  test('lets gevent patch everything, and watches its greenlets', async () => {
    const here = pythonWorld(python);
    here.sh('mkdir ~/notes; for n in 1 2 3 4; do echo $n >~/notes/$n; done');
    const job = `
      from gevent import monkey; monkey.patch_all()
      import gevent, os, subprocess, urllib.request
      os.chdir(os.path.expanduser('~/notes'))
      gevent.joinall([gevent.spawn(os.remove, name) for name in '123'] + [gevent.spawn(subprocess.run, ['rm', '4'])], raise_error=True)`;
    await expectUndone(here, pythonModule(here, job), () => here.tree());
  });

  test('stays out of a coverage report, and leaves coroutines as mocks expect them', async () => {
    const here = pythonWorld(python);
    const job = `
      import asyncpg, inspect, os, redis.asyncio, socket, subprocess
      from unittest import mock
      socket.socket().listen(); subprocess.run(['true']); open('made', 'w').close(); os.remove('made')
      print(type(mock.AsyncMock(spec=asyncpg.Connection).execute).__name__, inspect.iscoroutinefunction(redis.asyncio.Connection.send_command))`;
    pythonModule(here, job);
    const command = `coverage run --omit '*/site-packages/*' -m job && coverage report`;
    const { stdout, stderr } = here.try(command);
    expect(stdout).toMatch(/AsyncMock True.*job\.py/s);
    expect(await here.guard.run(command)).toMatchObject({ status: 0, stdout, stderr });
  });
});
