import fs from 'node:fs';
import { describe, expect, it } from 'vitest';
import { HARNESSES } from '../../../../sdk/integrations/harnesses/registry.ts';
import { writeFiles } from './rig/agents.ts';
import { siteIn } from './site.ts';

const TREE = `cd "$HOME"; find . -printf '%y %p\n' -type f -exec sha256sum {} + | sort`;

it.each([
  ['claude-code', '.claude/commands/unregret.md'],
  ['claude-code', '.claude/skills/unregret/SKILL.md'],
  ['codex', '.codex/skills/unregret/SKILL.md'],
  ['codex', '.agents/skills/unregret/SKILL.md'],
  ['gemini-cli', '.gemini/commands/unregret.toml'],
])("%s gets its hooks, and neither replaces nor hides the person's own %s", async (name, own) => {
  const harness = await HARNESSES[name]();
  for (const scope of ['user', 'project'] as const) {
    const { site, world } = siteIn(scope);
    writeFiles(world.home, { [own]: '' });
    const before = world.sh(TREE);
    const installed = await harness.install(site);
    expect(installed).toMatchObject({ changed: true, note: expect.stringContaining(`${own} is your own`) });
    expect(installed.command).toBeUndefined();
    expect(world.try('grep -rl "Go back to before" ~').stdout).toBe('');
    await harness.uninstall(site);
    expect(world.sh(TREE)).toBe(before);
  }
});

it('an uninstall leaves a command file that the person has made their own, and their others beside it', async () => {
  const { site, world } = siteIn();
  const harness = await HARNESSES['claude-code']();
  expect(await harness.install(site)).toMatchObject({ command: '/unregret' });
  writeFiles(world.home, { '.claude/commands/unregret.md': 'Mine now.', '.claude/commands/other.md': 'Other.' });
  await harness.uninstall(site);
  expect(world.sh('cat ~/.claude/commands/*')).toBe('Other.Mine now.');
});

describe("Claude Code's status line", () => {
  async function given(scope, settings?: object) {
    const { site, world } = siteIn(scope);
    if (settings) writeFiles(world.home, { '.claude/settings.json': settings });
    const harness = await HARNESSES['claude-code']();
    const lineIn = ({ file }) => JSON.parse(fs.readFileSync(file, 'utf8')).statusLine;
    return { site, world, harness, lineIn, before: world.sh(TREE) };
  }

  it.each([undefined, { model: 'opus' }])(
    'is offered, added when asked for, kept up to date and removed: %j',
    async (settings) => {
      const { site, world, harness, lineIn, before } = await given('user', settings);
      const offered = await harness.install(site);
      expect([offered.statusLine, lineIn(offered)]).toEqual(['offered', undefined]);
      expect(await harness.install({ ...site, statusLine: true })).toMatchObject({ changed: true, statusLine: 'on' });
      const moved = await harness.install({ ...site, command: ['/bin/echo'] });
      expect([moved.statusLine, world.sh(lineIn(moved).command)]).toEqual(['on', 'hook status-line\n']);
      await harness.uninstall(site);
      expect(world.sh(TREE)).toBe(before);
    },
  );

  it.each(['user', 'project'])("neither replaces nor hides the person's own, for a %s", async (scope) => {
    const own = { type: 'command', command: 'unregret hook status-line | tr a-z A-Z' };
    const { site, world, harness, lineIn, before } = await given(scope, { statusLine: own });
    expect((await harness.install(site)).statusLine).toBeUndefined();
    const installed = await harness.install({ ...site, statusLine: true });
    expect(installed.note).toContain('Your own status line');
    expect(lineIn(installed)).toEqual(scope === 'user' ? own : undefined);
    await harness.uninstall(site);
    expect(world.sh(TREE)).toBe(before);
  });
});
