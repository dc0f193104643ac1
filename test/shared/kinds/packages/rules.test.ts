import { describe, expect, it } from 'vitest';
import { CWD, type Machine, planOn, saved } from '../../../support/planner.ts';

const packageSteps = (command: string, machine?: Machine) =>
  planOn(command, machine).steps.filter(({ kind }) => kind === 'packages');

describe('the rules for package managers', () => {
  it.each([
    ['pip3 install -U x', { manager: 'pip', programs: ['pip3'] }],
    ['python3.12 -m pip -q uninstall x', { programs: ['python3.12'] }],
    ['cd sub && ../.venv/bin/pip install x', { programs: [`${CWD}/sub/../.venv/bin/pip`] }],
    ['sudo pip install x', { programs: ['/usr/local/bin/pip', '/usr/bin/pip'] }],
    [
      'PIP_INDEX_URL=https://example.com/simple pip install -f wheels x',
      {
        options: [
          ['--index-url', 'https://example.com/simple'],
          ['--find-links', `${CWD}/wheels`],
        ],
      },
    ],
    ['uv pip sync -p envs/a r.txt', { manager: 'uv', programs: [`${CWD}/envs/a/bin/python`, `${CWD}/envs/a`] }],
    ['uv pip install --system x', { programs: ['python3'] }],
    ['npm ci', { manager: 'npm', global: false, folder: CWD }],
    ['npm --prefix web i x', { folder: `${CWD}/web` }],
    ['npm rm --location=global x', { global: true }],
    ['mamba install -n ml -c forge x', { manager: 'conda', program: 'mamba', name: 'ml', whole: false }],
    ['conda env update', { name: 'from-file' }],
    ['conda remove -p ./env --all', { prefix: `${CWD}/env`, whole: true }],
    ["ssh box 'sudo apt-get -y upgrade'", { manager: 'apt' }],
  ])('find the environment of %s', (command, target) => {
    const files = { 'sub/': '', 'package.json': '{}', 'environment.yml': 'name: from-file\n' };
    expect(packageSteps(command, { files })).toMatchObject([{ target }]);
  });

  it.each(['pip install x', 'uv sync', 'npm install', 'conda install x', 'sudo apt install x', 'ssh box npm ci'])(
    'never let %s wait for consent',
    (command) => {
      const { verdict, steps, gaps } = planOn(command);
      expect(verdict).toBe('opaque');
      expect(gaps.filter(({ blocking }) => blocking)).toEqual([]);
      expect(steps.filter(({ kind, door, precaution }) => (kind === 'packages' || door) && !precaution)).toEqual([]);
    },
  );

  it.each([
    'pip install --dry-run x',
    'pip install --target vendor x',
    'ssh box pip uninstall x',
    'conda remove -n "$(tool)" x',
    'apt-get -o Dir=/mnt remove x',
    'apt-get -s purge x',
  ])('record no versions for %s', (command) => expect(packageSteps(command)).toEqual([]));

  it('save manifests and lock files from the nearest project', () => {
    const files = { 'package.json': '{}', 'pyproject.toml': '', 'src/': '' };
    expect(saved(planOn('cd src && npm i x && uv add y', { files }))).toEqual([
      'npm-shrinkwrap.json',
      'package-lock.json',
      'package.json',
      'pyproject.toml',
      'uv.lock',
    ]);
  });

  it('say so when they cannot learn what a purge takes', () => {
    const plan = planOn('ssh box sudo apt purge nginx');
    expect(saved(plan, 3)).toEqual(expect.arrayContaining(['/etc/nginx/...', '/var/lib/nginx/...']));
    expect(plan.gaps).toContainEqual(expect.objectContaining({ code: 'unsupported', blocking: false }));
  });
});
