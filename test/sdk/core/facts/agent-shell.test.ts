import { randomUUID } from 'node:crypto';
import { expect, test } from 'vitest';
import { meansSameInBash, rememberDefinitions } from '../../../../sdk/core/facts/agent-shell.ts';
import { planLocally } from '../../../../sdk/core/facts/facts.ts';
import { misleadingVariables } from '../../../../sdk/core/facts/place-variables.ts';
import { DEFAULT_POLICY } from '../../../../shared/protocol/backups/policy.ts';
import { quote } from '../../../../shared/shell/quote.ts';
import { needs } from '../../../support/programs.ts';
import { type Scratch, scratch } from '../../../support/scratch.ts';
import { world } from '../../../support/world.ts';

const GIVEN = `mkdir -p media/photos ~/media/photos ~/far/photos
  for file in media/photos/a ~/media/photos/b ~/far/photos/c; do echo $file >$file; done`;
const CLEAN = 'rm -r "${MEDIA:-./media}/photos"';

const callIn = (box: Scratch, command: string, harness = 'claude-code') => ({
  tool: 'shell',
  input: { command },
  cwd: box.cwd,
  id: randomUUID(),
  session: 'one',
  harness,
});

function planIn(box: Scratch, command: string, harness?: string) {
  const workspace = { root: box.cwd, protect: [] };
  const context = { env: box.env, policy: DEFAULT_POLICY, workspace, signal: new AbortController().signal };
  return planLocally(callIn(box, command, harness), context);
}

interface Story {
  given?: string;
  shell?: string;
  /** What the agent's shell runs first, unseen by the hook. */
  start?: string;
  call: string;
  coverage: string;
}

test.for<[string, Story]>([
  [
    'a variable from .zshenv',
    { shell: 'zsh', given: 'echo \'export MEDIA="$HOME/media"\' >~/.zshenv', call: CLEAN, coverage: 'partial' },
  ],
  [
    'a variable from a file that .bashrc reads, used in a script',
    {
      given: `echo '[ -f ~/.vars ] && . ~/.vars' >~/.bashrc; echo 'export MEDIA=~/media # mine' >~/.vars; echo ${quote(CLEAN)} >clean.sh`,
      start: '. ~/.bashrc',
      call: 'bash clean.sh',
      coverage: 'partial',
    },
  ],
  [
    'a variable from direnv',
    { given: "echo 'export MEDIA=$PWD/../../far' >.envrc", start: '. ./.envrc', call: CLEAN, coverage: 'partial' },
  ],
  [
    'a variable that a makefile and a program read',
    {
      shell: 'zsh',
      given: String.raw`echo 'export MEDIA=~/media FAR=~/far' >~/.zshenv; printf 'MEDIA ?= media\nclean:\n\trm -r $(MEDIA)/photos\n' >Makefile`,
      call: `make clean; node -e 'fs.rmSync((process.env.FAR ?? ".") + "/photos/c")'`,
      coverage: 'partial',
    },
  ],
  [
    'CDPATH',
    { given: "echo 'CDPATH=~/far:.' >~/.bashrc", start: '. ~/.bashrc', call: 'cd photos && rm c', coverage: 'full' },
  ],
  [
    'an alias',
    { shell: 'zsh', given: `echo "alias rm='rm -r'" >~/.zshenv`, call: 'rm ~/far/photos', coverage: 'full' },
  ],
  [
    'an option',
    {
      shell: 'zsh',
      given: 'echo "setopt GLOB_DOTS" >~/.zshenv; echo 1 >~/far/.hidden',
      call: 'rm -r ~/far/*',
      coverage: 'full',
    },
  ],
  ['** through a link', { given: 'mkdir l; ln -s ~/far/photos l/p', call: 'rm -rf l/**/*', coverage: 'full' }],
  [
    '*** through links',
    { shell: 'zsh', given: 'mkdir -p l/m; ln -s ~/far l/m/p', call: 'rm l/***/c', coverage: 'full' },
  ],
  ['a file whose name is an option', { given: 'touch ~/far/-r', call: 'cd ~/far && rm *', coverage: 'full' }],
  [
    'cp through a link in a folder that is named whole',
    {
      given: 'mkdir -p src/d to/d; echo new >src/d/x; ln -s ~/far/photos/c to/d/x',
      call: 'touch src/d/y; cp -r src/. to',
      coverage: 'full',
    },
  ],
  [
    'a list that is written through a link and read by its own name',
    {
      given: 'echo none >list; ln -s list other',
      call: 'echo media/photos/a >other; xargs rm <list',
      coverage: 'partial',
    },
  ],
  [
    'more names than are followed one by one',
    {
      given: 'mkdir ~/gen; cd ~/gen; seq 1001 | xargs touch; mkdir d; echo 1 >d/x',
      call: 'mv ~/gen/* ~/far/',
      coverage: 'full',
    },
  ],
  ['a name that the call makes up', { call: 'mv ~/far ~/far-$(date +%s)', coverage: 'full' }],
])('undo takes back a call with %s', async ([, story], { skip }) => {
  const { given = '', shell = 'bash', start = '', call, coverage } = story;
  skip(shell === 'zsh' && !needs('zsh', 'apt-get install zsh'));
  const box = world();
  box.env.SHELL = shell;
  box.sh(`${GIVEN}\n${given}`);
  const before = box.tree();
  const made = callIn(box, call);
  const protection = await box.guard.before(made);
  expect([protection.action, protection.coverage]).toEqual(['pass', coverage]);
  box.try(`${start}\nexport CDPATH; ${shell} -c ${quote(call)}`);
  await box.guard.after(made);
  expect(box.tree()).not.toBe(before);
  await box.guard.undo(protection.id);
  expect(box.tree()).toBe(before);
});

test('a variable that the hook lacks is no proof, unless the environment is that of the command', async () => {
  const box = scratch();
  box.env.SHELL = '/bin/bash';
  const verdict = async (command: string, harness?: string) => (await planIn(box, command, harness)).plan.verdict;
  expect(await verdict(CLEAN)).toBe('opaque');
  expect(await verdict('find . $FLAGS')).toBe('opaque');
  expect(await verdict('rm -r "$HOME/x"')).toBe('known');
  expect(await verdict(CLEAN, 'run')).toBe('known');
});

test('a line is handed to bash only if its words are the same there', () => {
  const box = scratch();
  const same = (command: string, SHELL: string) => meansSameInBash(callIn(box, command), { SHELL });
  expect([same('rm -r ~/a', 'zsh'), same('rm **/*.o', 'zsh'), same('rm **/*.o', 'bash')]).toEqual([true, false, true]);
});

test("an earlier call's export counts in a shell that lives on", async () => {
  const box = scratch();
  box.env.MEDIA = './media';
  rememberDefinitions(callIn(box, 'cd . && export MEDIA=~/far TOKEN=hunter2', 'openhands'), box.env);
  const { plan } = await planIn(box, CLEAN, 'openhands');
  expect(JSON.stringify(plan.steps[0]?.target)).toContain(`${box.home}/far/photos`);
  expect(box.sh('cat "$UNREGRET_HOME"/shells/*')).not.toContain('hunter2');
});

test("of a profile, the facts tell only the call's names, and no value but a path", async () => {
  const box = scratch();
  box.env.SHELL = 'zsh';
  box.sh(
    `printf '%s\r\n' 'export TOKEN=hunter2 OTHER=/elsewhere' 'tidy() {' '  setopt local_options ksh_arrays' '}' 'alias x=y' >~/.zshrc`,
  );
  const { plan, facts } = await planIn(box, 'tidy; touch "a$TOKEN"');
  expect(facts[0]).toEqual({
    kind: 'shell',
    value: { program: 'zsh', variables: { TOKEN: null }, commands: { tidy: null } },
  });
  expect(plan.verdict).toBe('opaque');
});

test.each([
  ['claude-code', { SHELL: '/bin/zsh' }, 'zsh'],
  ['claude-code', { SHELL: '/bin/bash', CLAUDE_CODE_SHELL: '/bin/zsh' }, 'zsh'],
  ['codex', { SHELL: '/usr/bin/fish' }, 'fish'],
  ['gemini-cli', { SHELL: '/bin/zsh' }, 'bash'],
  ['run', { SHELL: '/bin/zsh' }, 'bash'],
  ['codex', {}, undefined],
])('%s with %j runs %s', async (harness, env, program) => {
  const box = scratch();
  Object.assign(box.env, env);
  const { value = { program: 'bash' } } =
    (await planIn(box, 'rm a', harness)).facts.find(({ kind }) => kind === 'shell') ?? {};
  expect(value?.program).toBe(program);
});

test("a backup is not full if a profile may send the call's tool to another place", async () => {
  const box = world();
  box.env.SHELL = 'bash';
  box.sh('git init -q; touch a; echo "export GIT_WORK_TREE=~/far PGHOST=elsewhere" >~/.bashrc');
  const before = (command: string) => box.guard.before(callIn(box, command));
  expect(await before('git clean -f')).toMatchObject({
    action: 'warn',
    coverage: 'partial',
    message: expect.stringContaining('GIT_WORK_TREE'),
  });
  expect(await before('rm a')).toMatchObject({ action: 'pass', coverage: 'full' });

  const call = callIn(box, 'psql -c "delete from t"');
  const { steps } = (await planIn(box, 'psql -c "delete from t"')).plan;
  expect(misleadingVariables(call, steps, box.env)).toEqual([expect.stringContaining('PGHOST')]);
  expect(misleadingVariables(call, steps, { ...box.env, PGHOST: 'elsewhere' })).toEqual([]);
});

test.each([
  ["alias nl='rm -r'", 'nl media', 'known'],
  ['tree() {\n  rm -r "$1"\n}', 'tree media', 'opaque'],
  ["alias ls='eza -l'", 'ls media', 'read-only'],
  ['cd() { builtin cd "$@" && other-tool >/dev/null; }', 'cd media', 'read-only'],
])('with %j in the profile, %s is %s', async (profile, command, verdict) => {
  const box = world();
  box.env.SHELL = 'bash';
  box.sh(`${GIVEN}; echo ${quote(profile)} >~/.bashrc`);
  const [call, before] = [callIn(box, command), box.tree()];
  const protection = await box.guard.before(call);
  expect(protection.verdict).toBe(verdict);
  if (verdict === 'read-only') return;
  box.sh('rm -r media');
  expect((await box.guard.after(call)).changed).toBeGreaterThan(0);
  await box.guard.undo();
  expect(box.tree()).toBe(before);
});
