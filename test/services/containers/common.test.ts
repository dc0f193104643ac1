import { beforeAll, describe } from 'vitest';
import { driverSuite } from '../../support/driver-suite.ts';
import { podman, startEngine, type TestEngine } from '../../support/engines.ts';

const into = (volume: string) => `cd "$(podman volume inspect --format '{{.Mountpoint}}' ${volume} || echo /nowhere)"`;
const CONTENTS = `${into('pgdata')} && find . -printf '%p %y %m %U:%G %n %l\\n' | sort && cat d/f`;

// The volumes are filled through their folders, since not every machine with Podman may start a container.
describe.skipIf(!podman)('Podman', () => {
  let engine: TestEngine;
  beforeAll(async () => {
    engine = await startEngine('podman');
    return engine.stop;
  });

  driverSuite({
    kind: 'containers',
    given(here) {
      engine.use(here);
      here.sh(`podman volume create --label team=a,b pgdata && ${into('pgdata')} || exit
        mkdir d; echo one > d/f; ln d/f hard; ln -s d link; echo x > 'a b'
        chown -R 70:71 .; chmod 700 .; chmod 600 d/f`);
    },
    call: 'podman volume rm pgdata',
    state: `podman volume inspect --format '{{.Labels}}' pgdata && ${CONTENTS}`,
    traces: `podman ps -aq; podman images -aq; podman volume ls -q; ${CONTENTS}`,
    later: {
      work: `podman volume create other && ${into('other')} && echo two > f`,
      stays: `${into('other')} && cat f`,
    },
    cutOff: (here) => here.install({ podman: 'sleep 30' }),
  });
});
