import { spawnSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { loadHarness } from '../../../sdk/integrations/harnesses/hooks.ts';
import { lasting } from '../../../sdk/resident/lasting.ts';
import { throughShim } from '../../../sdk/resident/shim.ts';
import { CLI, type World, world } from '../../support/world.ts';

const DIST = path.dirname(CLI);

async function installed(here: World, command: readonly string[], name = 'claude-code'): Promise<string> {
  const { file } = await (await loadHarness(name)).install({ scope: 'user', env: here.env, cwd: here.cwd, command });
  const [[entry]] = Object.values(JSON.parse(fs.readFileSync(file, 'utf8')).hooks);
  return entry.bash ?? entry.command ?? entry.hooks[0].command;
}

/** Runs a hook as a harness does, for a call that it must ask about. */
function fire(here: World, hook: string, PATH = '/nowhere') {
  const tool_input = { command: 'rm -r $(unknown)' };
  const input = JSON.stringify({ hook_event_name: 'PreToolUse', tool_name: 'Bash', tool_input, cwd: here.cwd });
  const { status, stdout } = spawnSync('/bin/sh', ['-c', hook], {
    env: { ...here.env, PATH },
    input,
    encoding: 'utf8',
  });
  here.unregret(['stop']);
  expect(status).toBe(0);
  return stdout;
}

/** A program at this path in the home folder, which notes that it ran. */
function nodeAt(here: World, place: string, body = `: >~/ran; exec '${process.execPath}' "$@"`): string {
  const file = path.join(here.home, place);
  fs.mkdirSync(path.dirname(file), { recursive: true });
  fs.writeFileSync(file, `#!/bin/sh\n${body}\n`, { mode: 0o755 });
  return file;
}

describe('an installed hook', () => {
  it.each([
    ['as it is written now', (self) => throughShim(self)],
    ['with no Perl', (self) => ['/bin/sh', `${DIST}/node.sh`, ...self]],
    ['as the first release wrote it', (self) => ['/usr/bin/perl', `${DIST}/shim.pl`, ...self]],
  ])('finds the version of Node that replaced its own, %s', async (_, commandOf) => {
    const here = world();
    nodeAt(here, 'my tools/node/16.0.0/bin/node', 'echo v16.0.0');
    nodeAt(here, 'my tools/node/24.1.0/bin/node');
    const hook = await installed(here, commandOf([`${here.home}/my tools/node/22.0.0/bin/node`, CLI]));
    expect(fire(here, hook)).toContain('"ask"');
    expect(fs.existsSync(`${here.home}/ran`)).toBe(true);
  });

  it('runs the unregret on the PATH once its own has moved, and doctor says what is gone', async () => {
    const here = world();
    const gone = `${here.home}/old/cli.js`;
    const hook = await installed(here, throughShim([process.execPath, gone]));
    nodeAt(here, 'bin/unregret', `exec '${process.execPath}' '${CLI}' "$@"`);
    expect(fire(here, hook, `${here.home}/bin`)).toContain('"ask"');
    expect(here.unregret(['doctor']).stdout).toContain(`${gone}, which no longer exists`);
  });

  it.each([
    ['claude-code', 'systemMessage'],
    ['gemini-cli', 'systemMessage'],
    ['copilot', 'additionalContext'],
    ['cursor', 'additional_context'],
  ])('of %s says so when it cannot run, and blocks nothing', async (name, field) => {
    const here = world(null);
    const hook = await installed(here, throughShim([process.execPath, `${here.home}/old/cli.js`]), name);
    expect(JSON.parse(fire(here, hook))).toEqual({ [field]: expect.stringContaining('not being backed up') });
  });

  it.each([
    ['brew/Cellar/node@22/22.1.0_1/bin/node', 'brew/opt/node@22/bin/node'],
    ['snap/node/10245/bin/node', 'snap/node/current/bin/node'],
    ['nix/store/abc-nodejs-22/bin/node', 'profile/bin/node'],
  ])('names %s by its link', (real, link) => {
    const here = world(null);
    const node = nodeAt(here, real);
    for (const place of [link, 'fnm_multishells/1/node'])
      here.sh(`mkdir -p ~/${path.dirname(place)}; ln -s '${node}' ~/${place}`);
    const PATH = `${here.home}/fnm_multishells/1:${here.home}/profile/bin`;
    expect(lasting([node, CLI], { PATH })).toEqual([`${here.home}/${link}`, CLI]);
  });

  it("does not depend on npx's cache", () => {
    const here = world();
    const modules = `${here.home}/.npm/_npx/0a1b/node_modules`;
    here.sh(`mkdir -p ${modules}/unregret; cp -r '${DIST}' '${DIST}/../package.json' ${modules}/unregret`);
    here.sh(`ln -s '${DIST}'/../node_modules/{libsql,koffi} ${modules}`);
    here.sh(`'${process.execPath}' ${modules}/unregret/dist/cli.js install claude-code; rm -r ~/.npm`);
    const { hooks } = JSON.parse(fs.readFileSync(`${here.home}/.claude/settings.json`, 'utf8'));
    expect(fire(here, hooks.PreToolUse[0].hooks[0].command)).toContain('"ask"');
  });
});
