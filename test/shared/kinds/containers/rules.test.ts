import { describe, expect, it } from 'vitest';
import { writtenPaths } from '../../../../sdk/kinds/containers/layer.ts';
import { planOn } from '../../../support/planner.ts';

const removals = (command: string) =>
  planOn(command).steps.flatMap(({ kind, target }) => (kind === 'containers' ? [target.removals] : []));

describe('removing volumes and containers', () => {
  it.each([
    ['docker volume rm -f a b', [{ volumes: ['a', 'b'], users: false }]],
    ['podman --root /s volume remove -f a', [{ volumes: ['a'], users: true }]],
    ['docker volume ls -q | xargs docker volume rm', [{ volumes: 'all' }]],
    ['docker volume prune -af --filter label=a=b --filter until=1h', [{ volumes: 'unused', labels: ['a=b'] }]],
    ['docker stop a; docker container prune -f', [{ containers: 'all' }]],
    ['docker system prune -af --volumes', [{ containers: 'stopped', volumes: 'idle' }]],
    ['docker system prune --volumes=false', [{ containers: 'stopped', volumes: undefined }]],
    ['docker rm --volumes=false -v a', [{ containers: ['a'], anonymous: true }]],
    ['docker rm -fv a && docker volume rm b', [{ containers: ['a'], anonymous: true }, { volumes: ['b'] }]],
    [
      'docker compose -p shop down --volumes',
      [{ compose: { named: true, project: { options: ['--project-name', 'shop'] } } }],
    ],
    ['docker-compose rm -fsv', [{ compose: { named: false } }]],
  ])('%s', (command, expected) => {
    expect(removals(command)).toMatchObject([expected]);
  });

  it('saves the containers of a project as a precaution, unless its volumes go too', () => {
    const precautions = (command: string) => planOn(command).steps.map(({ precaution = false }) => precaution);
    expect(removals('docker compose down')).toEqual([[{ dismantles: expect.anything() }]]);
    expect([precautions('docker compose down'), precautions('docker compose down -v')]).toEqual([[true], [false]]);
  });

  it.each(['docker compose --dry-run down -v', 'docker volume rm --help', 'docker image prune'])(
    'lets %s pass with no step',
    (command) => {
      const { steps, gaps } = planOn(command);
      expect([steps, gaps.filter(({ blocking }) => blocking)]).toEqual([[], []]);
    },
  );

  it('stops a removal from an engine that the call itself switches to', () => {
    const { gaps } = planOn('docker context use prod && docker volume rm a');
    expect(gaps).toContainEqual(expect.objectContaining({ code: 'unresolved', blocking: true }));
  });

  it('copies from a container no path that holds a mount, however many files it wrote', () => {
    const many = Array.from({ length: 40 }, (_, at) => `A /var/lib/a/${at}\nA /srv/${at}`).join('\n');
    const diff = `C /var\nC /var/lib\nC /var/lib/a\nA /srv\nA /srv/data\nD /bin/x\nA /run/pid\n${many}`;
    const paths = writtenPaths(diff, { Mounts: [{ Destination: '/srv/data' }], HostConfig: {} } as never);
    expect(paths).toEqual([...Array.from({ length: 40 }, (_, at) => `/srv/${at}`).sort(), '/var']);
  });
});
