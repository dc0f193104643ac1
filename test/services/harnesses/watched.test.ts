import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { kernelWatch } from '../../../sdk/system/watch/abilities.ts';
import { AGENTS, writeFiles } from '../../sdk/integrations/harnesses/rig/agents.ts';
import { canDrive, protectedUser, undoSession } from '../../sdk/integrations/harnesses/rig/drive.ts';
import {
  type Driving,
  driveHidden,
  expectRestored,
  hiddenFiles,
  hiddenServers,
} from '../../sdk/integrations/harnesses/rig/hidden.ts';
import { postgresServer } from '../../support/databases.ts';
import type { World } from '../../support/world.ts';

const postgres = postgresServer();
const ZSH = '/usr/bin/zsh';
const files = (world: World, watch: 'auto' | 'probes' = 'auto') =>
  hiddenFiles(world.configure({ watch }), { kernel: Boolean(kernelWatch({ watch }).place) });

const WAYS: [name: string, how: string, Driving][] = [
  ['claude-code', 'zsh', { env: { SHELL: ZSH } }],
  ['codex', 'no shell snapshot', { args: ['--disable', 'shell_snapshot', ...AGENTS.codex.args] }],
  ['opencode', 'bash', {}],
  ['opencode', 'zsh', { env: { SHELL: ZSH } }],
  ['hermes', 'bash', {}],
  ['deepseek', 'bash', {}],
  ['gemini-cli', 'the launcher', { launched: true }],
  ['copilot', 'the launcher', { launched: true, args: ['--bash-env', ...AGENTS.copilot.args] }],
];

for (const [name, how, driving] of WAYS) {
  describe.skipIf(!canDrive(name))(`the real ${name}, with ${how}`, () => {
    it.each(['auto', 'probes'] as const)('has what its programs do to files undone, with watch "%s"', async (watch) => {
      const world = protectedUser(name);
      await expectRestored(name, world, files(world, watch), driving);
    });
  });
}

for (const name of ['claude-code', 'codex', 'opencode']) {
  describe.skipIf(!canDrive(name))(`the real ${name}`, () => {
    it.skipIf(!postgres.available)('has what its programs do to an API, mail and a database undone', async () => {
      const world = protectedUser(name);
      await expectRestored(name, world, await hiddenServers(world, postgres));
    });

    it.each(['/bin/bash', ZSH])("reads the user's start-up files in %s as often as without unregret", async (SHELL) => {
      const seen: string[] = [];
      for (const watched of [false, true]) {
        const world = protectedUser(name);
        if (!watched) world.unregret(['uninstall', name]);
        const startup = 'export READS="${READS-}+" NODE_OPTIONS=--no-warnings; greet() { echo hello; }';
        writeFiles(world.home, { 'own/.zshenv': startup, 'own/bash': startup });
        world.install({ report: 'echo "$READS ${BASH_ENV#$HOME} ${ZDOTDIR#$HOME} ${NODE_OPTIONS##* }"' });
        const call = AGENTS[name].shell(
          `{ greet; ${world.root}/programs/report; } >seen.txt; echo "\${UNREGRET_WATCH:+watched}" >watch.txt`,
        );
        const env = { SHELL, SHLVL: '1', BASH_ENV: `${world.home}/own/bash`, ZDOTDIR: `${world.home}/own` };
        const inShell = name === 'codex' ? { ...call, input: { ...(call.input as object), shell: SHELL } } : call;
        await driveHidden(name, world, [AGENTS[name].shell('sleep 2'), inShell], { env });
        expect(world.sh('cat watch.txt')).toBe(watched ? 'watched\n' : '\n');
        seen.push(world.sh('cat seen.txt'));
      }
      expect(seen[0]).toMatch(/^hello\n\++ \/own\/bash \/own --no-warnings\n$/);
      expect(seen[1]).toBe(seen[0]);
    });
  });
}

describe.skipIf(!canDrive('claude-code'))('the real Claude Code', () => {
  const { shell, args } = AGENTS['claude-code'];

  it('is watched in a subagent, in the background and after a resume', async () => {
    const world = protectedUser('claude-code');
    const { commands, state } = files(world);
    const before = world.try(state).stdout;
    const subagent = {
      description: 'Help',
      prompt: 'Run it.',
      subagent_type: 'general-purpose',
      run_in_background: false,
    };
    await driveHidden('claude-code', world, [{ name: 'Agent', input: subagent }, shell(commands[0])]);
    const background = { name: 'Bash', input: { command: `sleep 1; ${commands[1]}`, run_in_background: true } };
    const wait = shell('while [ -d ~/letters ]; do sleep 0.1; done; sleep 1');
    await driveHidden('claude-code', world, [shell(commands[3]), background, wait], { args: ['--continue', ...args] });
    expect(world.try('ls -d ~/scans ~/letters; cat ~/drafts/c').stdout).toBe('bundle');
    undoSession(world);
    expect(world.try(state).stdout).toBe(before);
  });
});

describe.each([
  ['claude-code', AGENTS['claude-code'].args],
  ['codex', AGENTS.codex.args.map((arg) => (arg === 'danger-full-access' ? 'workspace-write' : arg))],
])("in the real %s's sandbox", (name, args) => {
  it.skipIf(!canDrive(name))('a call runs as it would, and the standing set covers it', async () => {
    const world = protectedUser(name);
    if (name === 'claude-code') {
      const file = `${world.home}/.claude/settings.json`;
      const sandbox = { enabled: true, failIfUnavailable: true, enableWeakerNestedSandbox: true };
      writeFiles('/', { [file]: { ...JSON.parse(fs.readFileSync(file, 'utf8')), sandbox } });
    }
    writeFiles(world.cwd, { 'tidy.py': "import glob, os\nfor name in glob.glob('d*.txt'): os.remove(name)" });
    const call = AGENTS[name].shell('python3 tidy.py >out.log 2>&1');
    const { output, requests } = await driveHidden(name, world, [call], { args });
    expect(world.sh('cat *.txt out.log'), output + requests.at(-1)?.slice(-600)).toBe('keep\none\n');
    expect(requests.at(-1)).not.toMatch(/__unregret|enter\.sh|\/entered/);
    undoSession(world);
    expect(world.sh('cat draft.txt')).toBe('draft\n');
  });
});
