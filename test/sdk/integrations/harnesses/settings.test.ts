import fs from 'node:fs';
import path from 'node:path';
import { parse } from 'jsonc-parser';
import { describe, expect, it } from 'vitest';
import { claudeCode } from '../../../../sdk/integrations/harnesses/claude-code.ts';
import { seeded } from '../../../support/random.ts';
import { siteIn } from './site.ts';

const EVENTS = ['PreToolUse', 'PostToolUse', 'PostToolUseFailure', 'UserPromptSubmit', 'SessionStart'];
const THEIRS = '{ "matcher": "Bash", "hooks": [{ "type": "command", "command": "lint/cli.js hook claude-code" }] }';

function given(text?: string | Buffer) {
  const { site, world } = siteIn();
  const file = path.join(world.home, '.claude/settings.json');
  fs.mkdirSync(path.dirname(file));
  if (text !== undefined) fs.writeFileSync(file, text);
  return { site, world, file, read: () => fs.readFileSync(file, 'utf8') };
}

function valueIn(text: string) {
  const errors = [];
  const value = parse(text.replace(/^\ufeff/, ''), errors, { allowTrailingComma: true, allowEmptyContent: true });
  expect(errors, text).toEqual([]);
  return value ?? {};
}

function isSubsequence(part: string, whole: string) {
  let at = 0;
  for (const character of whole) if (part.startsWith(character, at)) at += character.length;
  return at === part.length;
}

async function roundTrip(original: string, { site, file, read } = given()) {
  fs.writeFileSync(file, original);
  expect((await claudeCode.install(site)).changed).toBe(true);
  const installed = read();
  expect(isSubsequence(original, installed), installed).toBe(true);
  const expected = valueIn(original);
  const entry = {
    hooks: [{ type: 'command', command: expect.stringMatching(/ hook claude-code \|\| echo /), timeout: 600 }],
  };
  expected.hooks ??= {};
  for (const event of EVENTS) expected.hooks[event] = [...(expected.hooks[event] ?? []), entry];
  expect(valueIn(installed)).toEqual(expected);

  expect((await claudeCode.install(site)).changed).toBe(false);
  expect((await claudeCode.uninstall(site)).changed).toBe(true);
  expect(read()).toBe(original);
  return installed;
}

describe('install, then uninstall', () => {
  it.each(
    Object.entries({
      empty: '',
      blank: ' \n',
      'only a comment': '// mine',
      'an empty object': '{}',
      'an open empty object': '{\n}\n',
      'one line': '{"model":"opus"}',
      'empty hooks': '{\n  "hooks": {}\n}\n',
      'an empty list': '{\n  "hooks": { "PreToolUse": [ ] }\n}\n',
      'a comment in an empty list': '{"hooks": {"PreToolUse": [ // none yet\n]}}',
      comments: '// top\n{\n  /* a, b */ "model": "opus" // why, \n  // last\n}\n// end',
      'trailing commas': `{\n  "hooks": {\n    "PreToolUse": [\n      ${THEIRS},\n    ],\n  },\n}\n`,
      'a byte-order mark': '\ufeff{\n  "model": "öpus 🙂"\n}',
      'a key twice': `{"hooks": {"Stop": []}, "hooks": {"PreToolUse": [${THEIRS}]}}`,
    }),
  )('leaves a file with %s as it was', async (_, original) => {
    await roundTrip(original);
  });

  it('writes in the line endings and indentation of the file', async () => {
    const installed = await roundTrip('{\r\n\t"model": "opus"\r\n}\r\n');
    expect(installed).toContain('"opus",\r\n\t"hooks": {\r\n\t\t"PreToolUse": [\r\n\t\t\t{\r\n');
    expect(installed).not.toMatch(/[^\r]\n|\n\t* /);
  });

  it('leaves files with any mix of blanks, comments and commas as they were', async () => {
    const place = given();
    for (let seed = 0; seed < 40; seed++) {
      const { pick, chance } = seeded(seed);
      const gap = () => pick(['', ' ', '\n', '\r\n\t', ' /* ], */ ', ' // },\n', '/*\r\n,*/']);
      const list = (members: string[]) => {
        const kept = members.filter(() => chance(0.7)).map((member) => gap() + member + gap());
        return kept.join(',') + (kept.length > 0 && chance(0.4) ? ',' : '') + gap();
      };
      const hooks = list(
        ['PreToolUse', 'Stop', 'PostToolUse'].map((event) => `"${event}":${gap()}[${list([THEIRS, THEIRS])}]`),
      );
      await roundTrip(`${gap()}{${list(['"a": "//"', `"hooks": {${hooks}}`, '"z": []'])}}${gap()}`, place);
    }
  });

  it('removes the file and the folders that it made, and no others', async () => {
    const { site, world } = siteIn();
    const before = world.sh('find "$HOME"');
    const nested = { ...site, env: { ...site.env, CLAUDE_CONFIG_DIR: `${world.home}/work/a/b` } };
    expect((await claudeCode.install(nested)).file).toBe(`${world.home}/work/a/b/settings.json`);
    await claudeCode.uninstall(nested);
    expect(world.sh('find "$HOME"')).toBe(before);
  });

  it('keeps what was added in between', async () => {
    const { site, file, read } = given();
    await claudeCode.install(site);
    fs.writeFileSync(file, read().replace('{\n', '{\n  "model": "opus",\n'));
    await claudeCode.uninstall(site);
    expect(read()).toBe('{\n  "model": "opus"\n}\n');
  });

  it('keeps a symlink, and the mode of the file behind it', async () => {
    const { site, world, file, read } = given();
    world.sh('cd; mkdir dotfiles; echo \'{"a":1}\' >dotfiles/c.json; chmod 640 dotfiles/c.json');
    fs.symlinkSync('../dotfiles/c.json', file);
    const state = () => world.sh('cd; find .claude/settings.json dotfiles -printf "%p %y %m\n"');
    const before = state();
    await claudeCode.install(site);
    expect([state(), read()]).toEqual([before, expect.stringContaining('PreToolUse')]);
    await claudeCode.uninstall(site);
    expect([state(), read()]).toEqual([before, '{"a":1}\n']);
  });

  it('writes through a symlink whose target does not exist yet', async () => {
    const { site, file } = given();
    fs.symlinkSync('../later.json', file);
    await claudeCode.install(site);
    expect((await claudeCode.inspect(site)).installed).toBe(true);
    await claudeCode.uninstall(site);
    expect([fs.readlinkSync(file), fs.existsSync(file)]).toEqual(['../later.json', false]);
  });

  it('makes no copy of ordinary settings', async () => {
    const { site, world } = given('{ "env": { "API_KEY": "secret" } }');
    await claudeCode.install(site);
    expect(world.try('grep -r API_KEY "$UNREGRET_HOME"').status).toBe(1);
  });
});

describe('an older hook of ours', () => {
  it('is replaced where it stands, and uninstall still restores the first file', async () => {
    const { site, read } = given('{"hooks":{}}');
    await claudeCode.install({ ...site, command: ['/old/node', "/it's old/cli.js"] });
    expect((await claudeCode.inspect(site)).problems).toEqual([
      'The hook runs /old/node, which no longer exists. Run: unregret install claude-code',
      "The hook runs /it's old/cli.js, which no longer exists. Run: unregret install claude-code",
    ]);
    expect((await claudeCode.install(site)).changed).toBe(true);
    expect(read().match(/hook claude-code/g)).toHaveLength(EVENTS.length);
    expect(await claudeCode.inspect(site)).toMatchObject({ installed: true, problems: [] });
    await claudeCode.uninstall(site);
    expect(read()).toBe('{"hooks":{}}');
  });

  it("is taken out of a group that it shares with the user's hook", async () => {
    const group = { matcher: 'Bash', hooks: [{ command: 'unregret hook claude-code' }, { command: 'lint' }] };
    const { site, read } = given(JSON.stringify({ hooks: { PreToolUse: [group] } }));
    expect((await claudeCode.inspect(site)).problems).toEqual([expect.stringContaining('no hook on PostToolUse')]);
    await claudeCode.install(site);
    await claudeCode.uninstall(site);
    expect(JSON.parse(read())).toEqual({ hooks: { PreToolUse: [{ matcher: 'Bash', hooks: [{ command: 'lint' }] }] } });
  });
});

describe('a file that cannot be edited', () => {
  it.each([
    ['{\r\n"a": 1\r\n"b": 2}', 'line 3: this is not JSON (comma expected)'],
    ['\n[]', 'line 2: the file should hold an object'],
    ['{\n"hooks": []}', 'line 2: "hooks" should hold an object'],
    ['{"hooks": {\n\n"PostToolUse": null}}', 'line 3: "hooks.PostToolUse" should hold an array'],
    [Buffer.from('{\n"a": "é"}', 'latin1'), 'line 2: the text is not in UTF-8'],
    [Buffer.from('{}', 'utf16le'), 'line 1: the text is not in UTF-8'],
  ])('is untouched, and the error names the line: %#', async (text, fault) => {
    const { site, file } = given(text);
    await expect(claudeCode.install(site)).rejects.toThrow(`${file}, ${fault}`);
    expect(fs.readFileSync(file)).toEqual(Buffer.from(text));
  });

  it('is refused unread when it is huge', async () => {
    const { site, file } = given('');
    fs.truncateSync(file, 2 ** 32);
    await expect(claudeCode.install(site)).rejects.toThrow('larger than 8 MiB');
  });
});
