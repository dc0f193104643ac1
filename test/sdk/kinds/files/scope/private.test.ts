import { describe, expect, it } from 'vitest';
import { files } from '../../../../../sdk/kinds/files/index.ts';
import { openDoor } from '../../../../../sdk/system/doors/open.ts';
import { type World, world } from '../../../../support/world.ts';

const CREDENTIALS = [
  '.aws/credentials',
  '.cargo/credentials.toml',
  '.claude/settings.json',
  '.config/gh/hosts.yml',
  '.netrc',
  '.ssh/id_ed25519',
];
const STATE = [
  '.bash_history',
  '.claude.json',
  '.claude/projects/a/log.jsonl',
  '.codex/auth.json',
  'work/agent/sessions/a.jsonl',
];
const WORK = [
  '.bashrc',
  '.claude/CLAUDE.md',
  '.claude/skills/a/SKILL.md',
  '.config/nvim/init.lua',
  'work/.env',
  'work/token.ts',
];
const ALL = [...CREDENTIALS, ...STATE, ...WORK];
const OPAQUE = { tool: 'shell', input: { command: 'unknown-tool' } };

/** With the watch off, so that the baseline does not make up for what a precaution leaves out. */
function filledHome(settings = {}): World {
  const here = world({ local: true, watch: 'off', ...settings });
  here.env.CODEX_HOME = `${here.home}/work/agent`;
  here.sh(`cd ~; for file in ${ALL.join(' ')}; do mkdir -p "$(dirname $file)"; echo old >$file; done`);
  return here;
}

/** The files that are back after a call from this folder has removed them all. */
async function saved(here: World, cwd: string, command = 'unknown-tool'): Promise<string[]> {
  const [guard, call] = [here.newGuard({ cwd }), { tool: 'shell', input: { command } }];
  expect((await guard.before(call)).action).toBe('pass');
  here.sh(`cd ~; rm ${ALL.join(' ')}`);
  await guard.after(call);
  await guard.undo();
  return ALL.filter((file) => here.try(`test -e ~/${file}`).status === 0);
}

describe('a precaution', () => {
  it.each([
    ['in the home folder', '', ':', 'unknown-tool'],
    ['under a repository of dotfiles', '/work', 'git init -q ~', 'unknown-tool'],
    ['that mentions them', '/work', ':', 'unknown-tool ~ ~/.ssh/id_ed25519 ~/.claude/projects'],
  ])("takes no credentials or harness's state, for a call %s", async (_, folder, given, command) => {
    const here = filledHome();
    here.sh(given);
    expect(await saved(here, here.home + folder, command)).toEqual(WORK);
  });

  it('takes those that are protected', async () => {
    const here = filledHome({ protect: ['~/.ssh', '~/.claude/projects/a'] });
    expect(await saved(here, here.home)).toEqual(['.ssh/id_ed25519', '.claude/projects/a/log.jsonl', ...WORK]);
  });

  it("takes a workspace that lies in a harness's folder", async () => {
    const here = filledHome();
    expect(await saved(here, `${here.home}/.claude/projects/a`)).toEqual(['.claude/projects/a/log.jsonl']);
  });

  it.each([[[]], [['~']]])('leaves a transcript that grew, with `protect` set to %j', async (protect) => {
    const here = filledHome({ protect });
    const guard = here.newGuard({ cwd: here.home });
    await guard.before(OPAQUE);
    here.sh(`cd ~; for file in .bashrc ${STATE.join(' ')}; do echo new >>$file; done`);
    await guard.after(OPAQUE);
    await guard.undo();
    expect(here.sh(`cd ~; grep -l new .bashrc ${STATE.join(' ')}`)).toBe(`${STATE.join('\n')}\n`);
  });

  it('stamps each credential, and nothing that a harness writes', async () => {
    const here = filledHome();
    const door = openDoor(here);
    const limits = {
      never: { paths: [], tables: [], hosts: [] },
      ownFolder: '/none',
      home: here.home,
      maxItemBytes: 100,
    };
    const scope = await files.resolve({ paths: [{ path: here.home, recursive: true }] }, door, limits);
    const stamped = [];
    for await (const item of files.read(scope, door)) if ('gap' in item && item.stamp) stamped.push(item.key);
    expect(stamped).toEqual(CREDENTIALS.map((file) => `${here.home}/${file}`));
  });
});

it('a call that is known to destroy credentials and transcripts saves them', async () => {
  const here = filledHome();
  expect(await saved(here, here.home, 'rm -rf ~/.[a-z]* ~/work')).toEqual(ALL);
});
