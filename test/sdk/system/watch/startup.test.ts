import { spawnSync } from 'node:child_process';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { codex } from '../../../../sdk/integrations/harnesses/codex.ts';
import { parseToml } from '../../../../sdk/system/settings/formats/toml.ts';
import { writeStartup } from '../../../../sdk/system/watch/startup.ts';
import { quote } from '../../../../shared/shell/quote.ts';
import { needs } from '../../../support/programs.ts';
import type { Scratch } from '../../../support/scratch.ts';
import { world as newWorld } from '../../../support/world.ts';
import { writeFiles } from '../../integrations/harnesses/rig/agents.ts';
import { siteIn } from '../../integrations/harnesses/site.ts';

const STARTUP = `echo read; plain='a b'; export NODE_OPTIONS=--no-warnings; greet() { echo "hello $1"; }; trap 'echo bye' EXIT
  set -u; [ -z "\${BASH-}" ] || shopt -s expand_aliases; alias hi='greet you'`;
const COMMAND = `eval hi; echo "$plain \${BASH_ENV-} \${ZDOTDIR-} \${NODE_OPTIONS##* } \${profile-}"; printf "<%s>" $plain; env | grep -e _OWN_ -e __unregret; ./job`;

function withStartupFiles<World extends Scratch>(world: World): World {
  const profile = 'echo profile; profile=set; export NODE_OPTIONS=--no-deprecation';
  writeFiles(world.home, { own: STARTUP, 'zsh/.zshenv': STARTUP, 'zsh/.zprofile': profile, '.profile': profile });
  world.sh(
    `printf '#!/bin/sh\necho "\${UNREGRET_WATCH:+watched} \${NODE_OPTIONS%%%% *}" >${world.root}/job; exit 3' >job; chmod +x job`,
  );
  Object.assign(world.env, { BASH_ENV: '$HOME/own', ZDOTDIR: `${world.home}/zsh` });
  return world;
}

function run({ cwd, env }: Scratch, [shell, ...args]: string[], more: object = {}) {
  const options = { cwd, env: { ...env, ...more }, encoding: 'utf8', stdio: ['ignore', 'pipe', 'pipe'] } as const;
  const { status, stdout, stderr } = spawnSync(shell, args, options);
  return { status, stdout, stderr };
}

describe.skipIf(!needs('zsh', 'apt-get install zsh'))("a call's shell", () => {
  it("is watched, and reads the user's start-up files just as it would have", () => {
    const world = withStartupFiles(newWorld());
    const prelude = `${world.root}/prelude`;
    world.unregret(['hook', 'claude-code'], {
      input: '{"hook_event_name":"SessionStart"}',
      env: { CLAUDE_ENV_FILE: prelude },
    });
    const ways = [
      { command: COMMAND, env: writeStartup(world.env) },
      { command: `${fs.readFileSync(prelude, 'utf8')}eval ${quote(COMMAND)}`, env: {} },
    ];
    for (const shell of ['bash -c', 'bash -lc', 'zsh -c', 'zsh -lc'].map((words) => words.split(' '))) {
      const bare = run(world, [...shell, COMMAND]);
      expect(bare).toMatchObject({ status: 3, stdout: expect.stringContaining('hello you\na b $HOME/own') });
      for (const { command, env } of ways) {
        world.hook('PreToolUse', COMMAND);
        expect(run(world, [...shell, command], env), `${shell} ${command}`).toEqual(bare);
        expect(fs.readFileSync(`${world.root}/job`, 'utf8')).toBe('watched --require\n');
      }
    }
  });

  it("reads them in Codex even once unregret's folder is gone", async () => {
    const { site, world } = siteIn('user');
    withStartupFiles(world);
    await codex.install({ ...site, env: world.env });
    const config = parseToml(fs.readFileSync(`${world.home}/.codex/config.toml`, 'utf8'));
    fs.rmSync(world.env.UNREGRET_HOME, { recursive: true });
    for (const shell of ['bash', 'zsh']) {
      const argv = [shell, '-lc', COMMAND];
      expect(run(world, argv, config.shell_environment_policy.set)).toEqual(run(world, argv));
    }
  });
});

it("hands the launcher's variables through a script that starts the agent, and its status back", () => {
  const world = newWorld();
  writeFiles(world.cwd, { agent: 'echo "$UNREGRET_WATCHED ${BASH_ENV##*/watch/}"; exit 7' });
  expect(world.unregret(['watch', '--', 'bash', 'agent'], { env: { SHLVL: '1' } })).toMatchObject({
    status: 7,
    stdout: '1 unregret-startup/.zshenv\n',
  });
  expect(world.unregret(['watch', '--', 'no-such-agent'])).toMatchObject({ status: 127 });
});

it('expects no shell of a harness whose hooks an earlier release installed', () => {
  const world = newWorld();
  writeStartup(world.env);
  const expected = (harness: string) => {
    const call = { tool_name: 'Bash', tool_input: { command: './job' }, tool_use_id: randomUUID() };
    const input = JSON.stringify({ hook_event_name: 'PreToolUse', session_id: 's', cwd: world.cwd, ...call });
    world.unregret(['hook', harness], { input });
    return fs.existsSync(`${world.env.UNREGRET_HOME}/watch/expected`);
  };
  expect([expected('claude-code'), expected('codex')]).toEqual([false, false]);
  world.unregret(['install', 'codex']);
  expect(expected('codex')).toBe(true);
});

describe("Codex's config.toml", () => {
  const POLICY = 'shell_environment_policy';

  async function installedInto(text: string) {
    const { site, world } = siteIn('user');
    writeFiles(world.home, { '.codex/config.toml': text });
    const file = `${world.home}/.codex/config.toml`;
    return { site, world, file, installation: await codex.install(site), read: () => fs.readFileSync(file, 'utf8') };
  }

  it.each([
    'model = "m"',
    '\ufeffmodel = "m"\r\n\r\n[features]\r\nhooks = true\r\n',
    `[${POLICY}]\ninherit = "core"\n\n[features]\n`,
    `[${POLICY}]\nset = { A = "1" } # mine\n`,
    `[${POLICY}]\nset = {}\n`,
    `[${POLICY}]\n  set.A = '1'\n`,
    `${POLICY}.set.A = "1"\nlimit = 9223372036854775807\n`,
    `${POLICY} = { inherit = "all" }\n`,
    `notes = """\n[${POLICY}.set]\n"""\n[ "${POLICY}".set ] # mine\nA = "1"\n`,
    `[${POLICY}.set]\nBASH_ENV = "/home/dev/env.sh"\n`,
  ])('gains the way in, and gets back its bytes after an edit: %j', async (text) => {
    const { site, world, file, read } = await installedInto(text);
    const { BASH_ENV, ...own } = parseToml(text)[POLICY]?.set ?? {};
    const folder = `${world.home}/.codex/unregret-startup`;
    expect({ ...parseToml(read())[POLICY].set }).toEqual({
      ...{ ...own, UNREGRET_OWN_BASH_ENV: BASH_ENV },
      ...{ BASH_ENV: `${folder}/.zshenv`, ZDOTDIR: folder },
    });
    expect(read()).not.toMatch(/,\s*\}/);

    const edit = '[projects."/work"]\ntrust_level = "trusted"\n';
    fs.appendFileSync(file, edit);
    await codex.uninstall(site);
    expect(read()).toBe(text.replace(/(?<!\n)$/, '\n') + edit);
    expect(fs.readdirSync(`${world.home}/.codex`)).toEqual(['config.toml']);
  });

  it('is left alone if it does not parse, and the hooks are installed all the same', async () => {
    const { site, installation, read } = await installedInto('model = \n');
    expect(installation.note).toMatch(/Calls are not watched.*config\.toml, line 1/);
    expect(read()).toBe('model = \n');
    expect(await codex.inspect(site)).toMatchObject({ installed: true });
  });

  it('is named, with what to do, if it has only the hooks', async () => {
    const { site, file } = await installedInto('');
    fs.writeFileSync(file, '');
    expect((await codex.inspect(site)).problems).toContainEqual(expect.stringMatching(/not watched.*install codex/));
  });
});
