import fs from 'node:fs';
import path from 'node:path';
import { describe, expect, it } from 'vitest';
import { cmd, type Machine, machine, WINDOWS } from './machine.ts';

const SILENT = { status: 0, stdout: '', stderr: '' };

function event(made: Machine, name: string, fields: object): string {
  return JSON.stringify({
    hook_event_name: name,
    session_id: 's',
    cwd: made.cwd,
    permission_mode: 'default',
    ...fields,
  });
}

/** Runs a hook's command as a harness does, through the system's shell. */
function inShell(made: Machine, command: string, input: string) {
  return WINDOWS
    ? made.start('cmd.exe', ['/d', '/s', '/c', `"${command}"`], input, { windowsVerbatimArguments: true })
    : made.start('/bin/sh', ['-c', command], input);
}

describe('hooks', () => {
  it('are installed by init, back up through the resident process, and are removed again', async () => {
    const made = machine().write({ 'data/a.txt': 'a', 'notes.md': 'old', '../.claude/settings.json': '\ufeff{}\r\n' });
    fs.rmSync(made.own, { recursive: true });
    const before = made.tree();
    expect(await made.json('init', '--local')).toMatchObject({
      hooks: expect.arrayContaining([expect.objectContaining({ harness: 'claude-code' })]),
    });
    const [{ command }] = JSON.parse(made.read('../.claude/settings.json').slice(1)).hooks.PreToolUse[0].hooks;

    expect(await inShell(made, command, event(made, 'UserPromptSubmit', { prompt: 'Tidy up' }))).toMatchObject({
      status: 0,
    });
    const removal = WINDOWS
      ? { tool_name: 'PowerShell', tool_input: { command: `rm -r -fo '${made.at('data')}'` } }
      : { tool_name: 'Bash', tool_input: { command: 'rm -r data' } };
    const calls = [
      [removal, () => (WINDOWS ? cmd('rd /s /q data', made.cwd) : made.remove('data'))],
      [{ tool_name: 'Write', tool_input: { file_path: made.at('notes.md') } }, () => made.write({ 'notes.md': 'new' })],
    ] as const;
    for (const [call, effect] of calls) {
      const fields = { ...call, tool_use_id: call.tool_name };
      expect(await inShell(made, command, event(made, 'PreToolUse', fields))).toEqual(SILENT);
      effect();
      expect(await inShell(made, command, event(made, 'PostToolUse', fields))).toEqual(SILENT);
    }
    expect(fs.readdirSync(made.own).filter((name) => /^resident-.*\.pid$/.test(name))).toHaveLength(1);
    expect(await made.json('stop')).toMatchObject({ stopped: true });

    const { checks } = await made.json('doctor');
    expect(checks.filter(({ ok }: { ok: boolean }) => !ok)).toEqual([]);
    expect(checks).toContainEqual(
      expect.objectContaining({ name: 'watch', detail: expect.stringMatching(/Python.*Node/) }),
    );
    expect(await made.unregret(['rewind', '--yes'])).toMatchObject({
      status: 0,
      stdout: expect.stringContaining('Tidy up'),
    });
    expect(made.tree()).toEqual(before);

    expect(await made.json('uninstall', '--all', '--purge', '--yes')).toMatchObject({ purged: true, left: [] });
    expect([made.read('../.claude/settings.json'), fs.existsSync(made.own)]).toEqual(['\ufeff{}\r\n', false]);
  });

  it('start another resident process once one was killed', async () => {
    const made = machine().write({ a: 'a' });
    const hook = () =>
      made.unregret(
        ['hook', 'claude-code'],
        event(made, 'PreToolUse', { tool_name: 'Bash', tool_input: { command: 'rm a' } }),
      );
    const resident = () => {
      const note = path.join(made.own, fs.readdirSync(made.own).find((name) => name.endsWith('.pid')) ?? '');
      return Number.parseInt(WINDOWS ? fs.readFileSync(note, 'utf8') : fs.readlinkSync(note), 10);
    };
    expect(await hook()).toEqual(SILENT);
    const first = resident();
    process.kill(first, 'SIGKILL');
    expect(await hook()).toEqual(SILENT);
    expect(resident()).not.toBe(first);
  });
});

describe.runIf(WINDOWS)('hooks on Windows', () => {
  const removal = String.raw`Remove-Item -Recurse ..\data`;
  const harnesses = {
    codex: ['PreToolUse', { tool_name: 'Bash', tool_input: { command: removal } }],
    'gemini-cli': ['BeforeTool', { tool_name: 'run_shell_command', tool_input: { command: removal } }],
    copilot: ['PreToolUse', { tool_name: 'powershell', tool_input: { command: removal } }],
    opencode: ['tool.execute.before', { tool_name: 'bash', tool_input: { command: removal } }],
    openclaw: ['before_tool_call', { tool_name: 'exec', tool_input: { command: removal } }],
  } as const;

  it.each(Object.entries(harnesses))("read %s's commands as PowerShell", async (harness, [name, fields]) => {
    const made = machine().write({ '../data/a': 'a' });
    const guard = await made.guard();
    await guard.hook(harness, JSON.parse(event(made, name, fields)));
    made.remove('../data');
    await guard.undo({ yes: true, force: true });
    expect(made.read('../data/a')).toBe('a');
  });

  it("follow a PowerShell that lives on into its folder, from Cursor's spelling of the project", async () => {
    const made = machine().write({ '../data/a': 'a' });
    const guard = await made.guard();
    const send = (hook_event_name: string, command: string) =>
      guard.hook('cursor', {
        hook_event_name,
        conversation_id: 's',
        workspace_roots: [`/${made.cwd.replaceAll('\\', '/').replace(/^\w/, (drive) => drive.toLowerCase())}`],
        tool_name: 'Shell',
        tool_use_id: command,
        tool_input: { command },
      });
    for (const name of ['preToolUse', 'postToolUse']) await send(name, String.raw`Set-Location ..\data`);
    await send('preToolUse', 'del a');
    made.remove('../data/a');
    await send('postToolUse', 'del a');
    await guard.undo({ yes: true });
    expect(made.read('../data/a')).toBe('a');
  });

  it('install for every harness, and find nothing wrong with what they wrote', async () => {
    const made = machine();
    for (const folder of [
      '.claude',
      '.codex',
      '.gemini',
      '.copilot',
      '.cursor',
      '.vscode',
      '.config/opencode',
      '../.openclaw',
    ])
      fs.mkdirSync(path.join(made.home, folder), { recursive: true });
    // Git Bash takes a network drive for its home, where the machine has one. Only OpenClaw follows it.
    made.env.HOME = made.root;
    const { hooks } = await made.json('init', '--local');
    expect(hooks.filter(({ changed }: { changed?: boolean }) => changed)).toHaveLength(8);
    expect(JSON.stringify(hooks)).not.toMatch(/no longer exists|not as an install/);
    expect(JSON.parse(made.read('../.copilot/hooks/unregret.json')).hooks.preToolUse[0].powershell).toMatch(/^[^" ]+ /);
    expect((await made.json('uninstall', '--all')).hooks).toHaveLength(8);
  });
});
