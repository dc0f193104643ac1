import { execFileSync } from 'node:child_process';
import fs from 'node:fs';
import path from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, it, onTestFinished, vi } from 'vitest';
import { parse as parseYaml } from 'yaml';
import { HARNESSES } from '../../../../sdk/integrations/harnesses/registry.ts';
import { needs } from '../../../support/programs.ts';
import { writeFiles } from './rig/agents.ts';
import { siteIn } from './site.ts';

const TREE = `cd "$HOME/.."; find . -path ./unregret -prune -o -printf '%y %m %p\n' -type f -exec sha256sum {} + | sort`;

async function given(name: string, files: Record<string, string | object> = {}, scope = 'user') {
  const { site, world } = siteIn(scope);
  writeFiles(world.home, files);
  const read = (file: string) => fs.readFileSync(path.resolve(world.home, file), 'utf8');
  return { harness: await HARNESSES[name](), site, world, read };
}

const SCOPES = {
  'claude-code': ['project', 'machine'],
  codex: ['project', 'machine'],
  'gemini-cli': ['project', 'machine'],
  cursor: ['project', 'machine'],
  openhands: ['project'],
  copilot: ['project'],
  vscode: ['project'],
  opencode: ['project'],
};

describe.each(Object.keys(HARNESSES))('%s', (name) => {
  it.each(['user', 'project', 'machine'])(
    'installs once for a %s and leaves no trace, or says that it cannot',
    async (scope) => {
      const { harness, site, world } = await given(name, {}, scope);
      const before = world.sh(TREE);
      if (scope === 'user' || SCOPES[name]?.includes(scope)) {
        expect(await harness.inspect(site)).toMatchObject({ installed: false, problems: [] });
        expect((await harness.install(site)).changed).toBe(true);
        expect((await harness.install(site)).changed).toBe(false);
        const untrusted = name === 'codex' && scope !== 'machine' ? [expect.stringContaining('/hooks')] : [];
        expect(await harness.inspect(site)).toMatchObject({ installed: true, problems: untrusted });
        expect((await harness.uninstall(site)).changed).toBe(true);
        expect((await harness.uninstall(site)).changed).toBe(false);
      } else {
        await expect(harness.install(site)).rejects.toThrow(`Leave out --${scope}`);
      }
      expect(world.sh(TREE)).toBe(before);
    },
  );

  it('is detected by its folder, and reports a command that has gone until it is installed again', async () => {
    const { harness, site } = await given(name);
    expect(harness.detect(site.env)).toBe(false);
    await harness.install({ ...site, command: ['/gone/"it\'s" $(here)'] });
    expect(harness.detect(site.env)).toBe(true);
    const gone = `The hook runs /gone/"it's" $(here), which no longer exists. Run: unregret install ${name}`;
    expect((await harness.inspect(site)).problems).toContain(gone);
    await harness.install(site);
    expect((await harness.inspect(site)).problems).not.toContain(gone);
  });
});

it.each([
  ['claude-code', 'CLAUDE_CONFIG_DIR'],
  ['codex', 'CODEX_HOME'],
  ['hermes', 'HERMES_HOME'],
  ['deepseek', 'DSH_HOME'],
  ['openclaw', 'OPENCLAW_STATE_DIR'],
  ['openclaw', 'OPENCLAW_HOME'],
  ['gemini-cli', 'GEMINI_CLI_HOME'],
  ['copilot', 'COPILOT_HOME'],
  ['opencode', 'XDG_CONFIG_HOME'],
])('%s is installed where %s says', async (name, variable) => {
  const { harness, site, world } = await given(name);
  await harness.install({ ...site, env: { ...site.env, [variable]: `${world.home}/elsewhere` } });
  expect(fs.readdirSync(world.home).sort()).toEqual(['elsewhere', 'work']);
});

it('runs a command with any characters in its path as it is, with no PATH', async () => {
  const { harness, site, world, read } = await given('claude-code', { "it's $(a) `b`/cli": 'echo "$@"' });
  const { file } = await harness.install({ ...site, command: ['/bin/sh', `${world.home}/it's $(a) \`b\`/cli`] });
  const { command } = JSON.parse(read(file)).hooks.PreToolUse[0].hooks[0];
  expect(execFileSync('/bin/sh', ['-c', command], { env: { PATH: '' }, encoding: 'utf8' })).toBe('hook claude-code\n');
});

it('installs for a project at its git root', async () => {
  const { harness, site, world } = await given('claude-code', { 'work/.git/HEAD': '' }, 'project');
  expect((await harness.install(site)).file).toBe(`${world.home}/work/.claude/settings.json`);
});

it.each([
  ['claude-code', { '.claude/settings.json': { disableAllHooks: true } }, /"disableAllHooks" in .*home\/.claude/],
  ['claude-code', { 'work/app/.claude/settings.local.json': { disableAllHooks: true } }, /settings.local.json turns/],
  ['claude-code', { '../system/etc/claude-code/managed-settings.json': { allowManagedHooksOnly: true } }, /--machine/],
  ['claude-code', { '.claude/settings.json': '{\n"a": "//,]"\n// why\n}' }, /ignores all of .* the comment on line 3/],
  ['claude-code', { '.claude/settings.json': '{"a": [\n1,\n]}' }, /the trailing comma on line 2/],
  ['claude-code', { 'work/app/.claude/settings.json': '{\n{' }, /line 2: this is not JSON/],
  ['codex', { '.codex/config.toml': '\ufeff[features]\r\nhooks = false\r\n' }, /"features.hooks"/],
  ['codex', { '.codex/config.toml': 'a = 1\nb\n' }, /config.toml, line 2: this is not TOML/],
  ['gemini-cli', { '.gemini/settings.json': { hooksConfig: { enabled: false } } }, /turns every hook off/],
  ['gemini-cli', { '.gemini/settings.json': { hooksConfig: { disabled: ['unregret'] } } }, /lists unregret/],
  ['gemini-cli', { '.gemini/settings.json': '\ufeff{}' }, /byte-order mark/],
  ['openhands', { 'work/app/.openhands/hooks.json': {} }, /unregret install openhands --project/],
  ['hermes', { '.hermes/config.yaml': 'plugins:\n  disabled: [unregret]\n' }, /hermes plugins enable unregret/],
  ['openclaw', { '.openclaw/openclaw.json': "{plugins: {deny: ['unregret']}}" }, /"plugins.deny"/],
])('%s says at install and afterwards what keeps its hook from firing: %j', async (name, files, problem) => {
  const { harness, site } = await given(name, files);
  expect((await harness.install(site)).note).toMatch(problem);
  expect((await harness.inspect(site)).problems).toEqual([expect.stringMatching(problem)]);
});

describe('OpenHands', () => {
  it("keeps to the form of the user's file, since it reads only one form", async () => {
    const theirs = { hooks: [{ command: 'lint' }] };
    const { harness, site, read } = await given('openhands', { '.openhands/hooks.json': { pre_tool_use: [theirs] } });
    const { file } = await harness.install(site);
    expect(JSON.parse(read(file))).toEqual({
      pre_tool_use: [theirs, expect.anything()],
      PostToolUse: [expect.anything()],
      UserPromptSubmit: [expect.anything()],
    });
    expect((await harness.install({ ...site, scope: 'project' })).note).toContain('no longer runs your hooks');
    await harness.uninstall(site);
    expect(JSON.parse(read(file))).toEqual({ pre_tool_use: [theirs] });
  });
});

async function roundTrip(name: string, file: string, original: string) {
  const { harness, site, world, read } = await given(name, { [file]: original });
  const before = world.sh(TREE);
  await harness.install(site);
  const installed = read(file);
  expect((await harness.install(site)).changed).toBe(false);
  expect((await harness.inspect(site)).problems).toEqual([]);
  await harness.uninstall(site);
  expect([read(file), world.sh(TREE)]).toEqual([original, before]);
  return installed;
}

describe('YAML settings', () => {
  it.each([
    '',
    '# only a comment',
    '---\n',
    '\ufeffmodel:\r\n    default: m # why\r\n\r\n# end\r\n',
    'a: |\n  text\n\n',
    'a: &x [1]\nb: *x',
    '{ a: 1, }\n',
    'plugins:\nb: 1\n',
    'plugins: ~ # none\n',
    'plugins: {}\n',
    'plugins:\n    disabled: [x]\n    # more\nb: 1\n',
    'plugins:\n  enabled:\n  disabled: []\n',
    'plugins:\n  enabled: []\n',
    'plugins:\n  enabled: [ a, "b" ] # mine\n',
    'plugins:\n  enabled:\n  - a # mine\n\n  # - b\nb: 1',
    'plugins:\r\n  enabled:\r\n    - a',
  ])('get the plug-in into the list of Hermes, and come back as they were: %j', async (original) => {
    const installed = await roundTrip('hermes', '.hermes/config.yaml', original);
    const { plugins, ...rest } = parseYaml(original) ?? {};
    expect(parseYaml(installed)).toEqual({
      ...rest,
      plugins: { ...plugins, enabled: [...(plugins?.enabled ?? []), 'unregret'] },
    });
    if (original.includes('\r')) expect(installed).not.toMatch(/[^\r]\n/);
  });

  it.each(['[]\n', '# mine\n- id: a\n  config:\n    mode: !!js process.env.MODE\n'])(
    'get a patch for DeepSeek, and come back as they were: %j',
    async (original) => {
      const installed = await roundTrip('deepseek', '.dsh/cordis.patch.yml', original);
      expect(parseYaml(installed, { logLevel: 'error' }).at(-1).insert).toEqual([
        { id: 'unregret', name: expect.stringMatching(/^\/.*mjs$/) },
      ]);
    },
  );

  it('still hold a list for DeepSeek when only a comment was added in between', async () => {
    const { harness, site, world, read } = await given('deepseek');
    await harness.install(site);
    world.sh('echo "# mine" >>~/.dsh/cordis.patch.yml');
    await harness.uninstall(site);
    expect(read('.dsh/cordis.patch.yml')).toBe('# mine\n[]\n');
  });

  it('keep what was added in between', async () => {
    const { harness, site, world, read } = await given('hermes', { '.hermes/config.yaml': 'a: 1\n' });
    await harness.install(site);
    world.sh('echo "    - theirs" >>~/.hermes/config.yaml');
    await harness.uninstall(site);
    expect(read('.hermes/config.yaml')).toBe('a: 1\nplugins:\n  enabled:\n    - theirs\n');
  });

  it.each([
    ['a: 1\nb: {{name}}\n', /line 2: a list or a map stands where a key should/],
    ['a: &list [1]\nb:\n  *list : 2\n', /line 3: a list or a map stands where a key should/],
    ['a: 1\n b: [\n', /line \d: this is not YAML/],
    ['a: 1\nplugins:\n  enabled: all\n', /line 3: "plugins.enabled" should hold a plain list/],
    ['plugins:\n  enabled: &same [a]\nother: *same\n', /line 2: "plugins.enabled" should hold a plain list/],
  ])('are refused before anything is written: %j', async (original, fault) => {
    const { harness, site, world } = await given('hermes', { '.hermes/config.yaml': original });
    const before = world.sh(TREE);
    await expect(harness.install(site)).rejects.toThrow(fault);
    expect(world.sh(TREE)).toBe(before);
  });
});

describe("OpenClaw's JSON5", () => {
  const file = '.openclaw/openclaw.json';

  it('gains our name in a list of allowed plug-ins', async () => {
    const installed = await roundTrip(
      'openclaw',
      file,
      "\ufeff// mine\r\n{\r\n  a: 0x10,\r\n  plugins: { allow: ['it\\'s', /* b */], },\r\n}",
    );
    expect(installed).toContain(`allow: ['it\\'s', /* b */"unregret",]`);
  });

  it('gains no such list, which would turn the other plug-ins off', async () => {
    expect(await roundTrip('openclaw', file, '{plugins: {allow: []}}')).toContain('allow: [],');
  });

  it('names the line that does not parse', async () => {
    const { harness, site } = await given('openclaw', { [file]: '{\n  a: 1\n  b: 2\n}' });
    await expect(harness.install(site)).rejects.toThrow('line 3: this is not JSON5');
  });
});

describe('a plug-in', () => {
  const FAILURES = [
    ['/nonexistent'],
    ['/bin/sh', '-c', 'echo \'{"deny":"no"}\'; exit 1'],
    ['/bin/sh', '-c', 'echo nonsense'],
  ];
  const python = needs('python3', 'install Python 3');

  it.each(FAILURES)('in JavaScript lets the call run when unregret fails: %s %s %s', async (...command) => {
    const { harness, site, world } = await given('opencode');
    const logged = vi.spyOn(console, 'error').mockImplementation(() => {});
    onTestFinished(() => logged.mockRestore());
    const { Unregret } = await import(pathToFileURL((await harness.install({ ...site, command })).file).href);
    const hooks = await Unregret({ directory: world.cwd });
    await hooks['tool.execute.before']({ tool: 'write' }, { args: { content: 'x'.repeat(1 << 20) } });
    expect(logged).toHaveBeenCalledWith(expect.stringContaining('unregret doctor'));
  });

  it.skipIf(!python).each(FAILURES)('in Python lets the call run when unregret fails: %s %s %s', async (...command) => {
    const { harness, site, world } = await given('hermes');
    await harness.install({ ...site, command });
    const call = 'import unregret; print(unregret.forward("pre_tool_call")(tool_name="terminal", args={}))';
    const { stdout, stderr } = world.try(`cd ~/.hermes/plugins; ${python} -c '${call}'`);
    expect([stdout, stderr]).toEqual(['None\n', expect.stringContaining('unregret doctor')]);
    await harness.uninstall(site);
    expect(fs.readdirSync(world.home)).not.toContain('.hermes');
  });

  it("never replaces or removes the user's file of the same name", async () => {
    const file = '.config/opencode/plugins/unregret.js';
    const { harness, site, read } = await given('opencode', { [file]: '// mine' });
    await expect(harness.install(site)).rejects.toThrow('did not write the file');
    await harness.uninstall(site);
    expect(read(file)).toBe('// mine');
  });
});
