import { describe, expect, it } from 'vitest';
import { HARNESSES } from '../../../../sdk/integrations/harnesses/registry.ts';
import { InvalidInput } from '../../../../shared/protocol/parse.ts';
import { Speaker } from './speaker.ts';

const CWD = '/scratch/home/work/app';
const shell = (command: string, more = {}) => ({ tool: 'shell', input: { command }, cwd: CWD, ...more });
const edit = (...files: string[]) => ({
  tool: 'edit',
  input: { paths: files.map((file) => file.replace(/^(?!\/)/, `${CWD}/`)) },
});
const mcp = (server: string, name = 'drop_note') => ({ tool: 'mcp', input: { server, name, arguments: { id: 7 } } });
const READ = { tool: 'read' };
const SECRET = 'the content of the file';
const PATCH = `*** Begin Patch\r\n*** Add File: new file\r\n+${SECRET}\r\n+*** Add File: quoted\r\n*** Update File: a\r\n*** Move to: /b\r\n*** Delete File: ../c\r\n*** End Patch`;
const PATCHED = edit('new file', 'a', '/b', '/scratch/home/work/c');
const HEREDOC = "apply_patch <<'EOF'\n*** Begin Patch\n*** Delete File: a\n*** End Patch\nEOF";

/** For each harness: a tool, its arguments, the call that they make, and any other fields of the event. */
const CASES: Record<string, [string, unknown, object, object?][]> = {
  'claude-code': [
    ['Bash', { command: 'make', run_in_background: true }, shell('make', { background: true })],
    ['Bash', { command: 'make' }, { agent: 'a1' }, { agent_id: 'a1' }],
    ['Monitor', { command: 'watch' }, shell('watch', { background: true })],
    ['Write', { file_path: '/a', content: SECRET }, edit('/a')],
    ['Write', { file_path: '~/a', content: SECRET }, edit('/scratch/home/a', '~/a')],
    ['MultiEdit', { file_path: 'a', edits: [{ new_string: SECRET }] }, edit('a')],
    ['NotebookEdit', { notebook_path: '/n.ipynb', new_source: SECRET }, edit('/n.ipynb')],
    ['Agent', { prompt: SECRET }, READ],
    ['mcp__my_notes__drop_note', { id: 7 }, mcp('my_notes')],
    ['ExitWorktree', { action: 'remove' }, { tool: 'ExitWorktree', input: { action: 'remove' } }],
    ['read', {}, { tool: 'claude-code:read' }],
    ['constructor', {}, { tool: 'constructor' }],
  ],
  codex: [
    ['apply_patch', { command: PATCH }, PATCHED],
    ['apply_patch', { command: SECRET }, { tool: 'apply_patch' }],
    ['Bash', { command: `cd 'my dir' && ${HEREDOC}\n` }, edit('my dir/a')],
    ['Bash', { command: `${HEREDOC}\nrm b` }, { tool: 'shell' }],
    ['Bash', { command: `${HEREDOC}\nrm b\n${HEREDOC}` }, { tool: 'shell' }],
    ['apply_patch', { command: PATCH }, { id: 'outer' }, { parent_tool_use_id: 'outer', workspace_cwd: CWD }],
    ['update_plan', {}, READ],
    ['mcp__notes__drop_note', { id: 7 }, mcp('notes')],
  ],
  hermes: [
    [
      'terminal',
      { command: 'make', workdir: '/srv', background: true },
      shell('make', { cwd: '/srv', background: true }),
    ],
    ['terminal', { command: 'rm a' }, { tool: 'terminal' }, { extra: { backend: 'ssh' } }],
    ['write_file', { path: 'a', content: SECRET }, edit('a')],
    ['write_file', { path: 'a', content: SECRET }, { tool: 'write_file' }, { extra: { backend: 'docker' } }],
    ['patch', { mode: 'patch', patch: PATCH }, PATCHED],
    ['patch', { mode: 'patch', patch: '*** Move File: a -> b' }, edit('a', 'b')],
    ['process', { action: 'poll' }, READ],
    ['process', { action: 'submit', data: 'rm a' }, { tool: 'process' }],
    ['mcp__notes__drop_note', { id: 7 }, mcp('notes')],
  ],
  openhands: [
    ['terminal', { command: 'y', is_input: true }, { tool: 'terminal' }],
    ['terminal', { command: '' }, READ],
    ['file_editor', { command: 'view', path: '/a' }, READ],
    ['file_editor', { command: 'create', path: '/a', file_text: SECRET }, edit('/a')],
    ['apply_patch', { patch: PATCH }, PATCHED],
    ['drop_note', { kind: 'MCPToolAction', data: { id: 7 } }, mcp('unknown')],
  ],
  deepseek: [
    ['pwsh', { command: 'ri a', workdir: '/srv' }, shell("pwsh -NoProfile -Command 'ri a'", { cwd: '/srv' })],
    ['pwsh', { command: 'ri a' }, shell("pwsh -Command 'ri a'", { cwdUncertain: true })],
    [
      'bash',
      { command: 'make', workdir: 'sub', run_in_background: true },
      shell('make', { cwd: `${CWD}/sub`, background: true }),
    ],
    ['write', { file_path: 'a', content: SECRET }, edit('a')],
    ['str_replace_editor', { command: 'insert', path: '/a', new_str: SECRET }, edit('/a')],
    ['mcp__notes__drop_note', { id: 7 }, mcp('notes')],
  ],
  openclaw: [
    ['exec', { command: 'rm a' }, shell('rm a', { cwdUncertain: true }), { elsewhere: true }],
    ['exec', { command: 'rm -r "$D"', env: { D: "it's $(here)" } }, shell(`export D='it'\\''s $(here)'\nrm -r "$D"`)],
    ['exec', { command: 'rm a', env: { 'A;B': '' } }, { tool: 'exec' }],
    ['exec', { command: 'rm a', host: 'node' }, { tool: 'exec' }],
    ['write', { path: 'a', content: SECRET }, edit('a')],
    ['apply_patch', { input: PATCH }, PATCHED],
    ['tool_call', { id: 'notes__drop_note', args: { id: 7 } }, READ],
    ['notes__drop_note', { id: 7 }, mcp('notes')],
  ],
  'gemini-cli': [
    [
      'run_shell_command',
      { command: 'make', dir_path: '..', is_background: true },
      shell('make', { cwd: '/scratch/home/work', background: true }),
    ],
    ['write_file', { file_path: 'a', content: SECRET }, edit('a')],
    [
      'mcp_my_notes_drop_note',
      { id: 7 },
      mcp('my_notes'),
      { mcp_context: { server_name: 'my_notes', tool_name: 'drop_note' } },
    ],
  ],
  copilot: [
    ['powershell', { command: 'ri $a' }, shell("pwsh -Command 'ri $a'")],
    ['bash', { command: 'make', mode: 'async' }, shell('make', { background: true })],
    ['bash', '{"command":"make"}', shell('make')],
    ['create', { path: '/a', file_text: SECRET }, edit('/a')],
    ['apply_patch', PATCH, PATCHED],
    ['my-notes-drop_note', { id: 7 }, mcp('my-notes')],
  ],
  opencode: [
    ['write', { filePath: 'a', content: SECRET }, edit('a')],
    ['apply_patch', { patchText: PATCH }, PATCHED],
    ['my_notes_drop_note', { id: 7 }, mcp('my notes'), { mcp_servers: ['my', 'my notes'] }],
    ['my_own_tool', {}, { tool: 'my_own_tool' }],
  ],
  cursor: [
    ['Shell', { command: 'make', cwd: '', working_directory: '/srv' }, shell('make', { cwd: '/srv' })],
    ['Write', { file_path: '/a', content: SECRET }, edit('/a')],
    ['Delete', { path: 'a' }, edit('a')],
    ['Write', { where: 'a', content: SECRET }, { tool: 'Write' }],
    ['MCP:drop_note', { id: 7 }, mcp('unknown')],
  ],
  vscode: [
    ['run_in_terminal', { command: 'make', mode: 'async' }, shell('make', { background: true })],
    ['create_file', { filePath: '/a', content: SECRET }, edit('/a')],
    [
      'multi_replace_string_in_file',
      { replacements: [{ filePath: '/a', newString: SECRET }, { filePath: '/b' }] },
      edit('/a', '/b'),
    ],
    ['apply_patch', { input: PATCH }, PATCHED],
    ['mcp_notes_drop_note', { id: 7 }, mcp('notes')],
  ],
};

/** The field of an answer in which each harness takes a warning. Any other gets it in its log. */
const WARNS_IN = {
  'claude-code': { after: 'systemMessage', prompt: 'systemMessage' },
  codex: { after: 'systemMessage', prompt: 'systemMessage' },
  'gemini-cli': { after: 'systemMessage', prompt: 'systemMessage' },
  vscode: { after: 'systemMessage', prompt: 'systemMessage' },
  opencode: { after: 'warn', prompt: 'warn' },
  copilot: { after: 'additionalContext' },
  cursor: { after: 'additional_context' },
  openhands: { prompt: 'additionalContext' },
  hermes: { prompt: 'context' },
};

describe.each(Object.keys(HARNESSES))('%s', async (name) => {
  const harness = await HARNESSES[name]();
  const speaker = new Speaker(name, '/scratch');
  const parse = (payload: unknown) => harness.parse(payload, { HOME: '/scratch/home' });

  it.each(CASES[name])('understands %s with %j', (tool, input, expected, more) => {
    const { type, call } = parse({ ...speaker.using(tool, input), ...more });
    expect({ type, ...call }).toMatchObject({ type: 'before', harness: name, session: speaker.session, ...expected });
    expect(JSON.stringify(call)).not.toContain(SECRET);
  });

  it("passes on the user's prompt", () => {
    expect(parse(speaker.prompt)).toEqual({
      type: 'prompt',
      session: speaker.session,
      text: expect.stringContaining('Tidy up.'),
      cwd: CWD,
    });
  });

  it('ignores an event that it does not know', () => {
    expect(parse({ hook_event_name: 'toString', event_type: 'toString' })).toEqual({ type: 'other' });
  });

  it('names the field at fault in a malformed event', () => {
    expect(() => parse([])).toThrow(InvalidInput);
    expect(() => parse(speaker.using(speaker.shellTool, { command: 7 }))).toThrow(/"command"/);
    expect(() => parse({ ...speaker.shell('ls').before, cwd: 'here', working_dir: 'here' })).toThrow(
      /cwd: must be an absolute path/,
    );
  });

  it('takes a call id of any length', () => {
    const ids = ['a', 'b'].map((end) => parse(speaker.shell('ls', 'x'.repeat(999) + end).before).call.id);
    expect(ids[0] === ids[1]).toBe(!speaker.hasIds);
  });

  it.each(['after', 'prompt'])('tells of a loss in answer to the %s event, and stops nothing', (type) => {
    const event = type === 'after' ? speaker.shell('rm a').after : speaker.prompt;
    const { stdout, stderr, status } = harness.reply({ action: 'warn', message: 'why' }, event);
    const field = WARNS_IN[name]?.[type];
    expect(JSON.parse(stdout || '{}')).toEqual(field ? { [field]: expect.stringMatching(/why$/) } : {});
    if (!field) expect(stderr).toBe('why\n');
    expect(status).toBe(0);
  });

  it('passes by saying nothing, and never says "allow"', () => {
    const { before } = speaker.shell('rm a');
    expect(harness.reply({ action: 'pass' }, before)).toEqual({
      stdout: name === 'cursor' ? '{}\n' : '',
      stderr: '',
      status: 0,
    });
    for (const action of ['warn', 'ask', 'deny', 'rewrite']) {
      const { stdout, stderr, status } = harness.reply({ action, message: 'why', command: 'mv a b' }, before);
      expect(stdout).not.toMatch(/"(allow|approve)"|additional_?context/i);
      expect(status).toBe(0);
      if (action !== 'rewrite') expect(stdout + stderr).toContain('why');
    }
  });
});

describe('Claude Code', async () => {
  const [claudeCode, copilot] = await Promise.all([HARNESSES['claude-code'](), HARNESSES.copilot()]);
  const speaker = new Speaker('claude-code', '/scratch');
  const { before, after } = speaker.shell('rm a');

  it('keeps the other arguments in a rewrite, and decides nothing', () => {
    const { stdout } = claudeCode.reply(
      { action: 'rewrite', command: 'mv a b' },
      speaker.using('Bash', { command: 'rm a', timeout: 5 }),
    );
    const updatedInput = { command: 'mv a b', timeout: 5 };
    expect(JSON.parse(stdout)).toEqual({ hookSpecificOutput: { hookEventName: 'PreToolUse', updatedInput } });
  });

  it('warns the user, and not the model', () => {
    expect(JSON.parse(claudeCode.reply({ action: 'warn', message: 'why' }, before).stdout)).toEqual({
      systemMessage: 'why',
    });
  });

  it('takes the root from the environment', () => {
    expect(claudeCode.parse(before, { CLAUDE_PROJECT_DIR: '/start' })).toMatchObject({ root: '/start' });
  });

  it('ends a call that failed, but not one that outlasted its timeout', () => {
    expect(claudeCode.parse({ ...before, hook_event_name: 'PostToolUseFailure' }, {}).type).toBe('after');
    expect(claudeCode.parse({ ...after, tool_response: { backgroundTaskId: 'b1' } }, {}).call.background).toBe(true);
  });

  it('does not take the end of a background command for a prompt', () => {
    expect(claudeCode.parse({ ...speaker.prompt, prompt: '<task-notification>\n' }, {})).toEqual({ type: 'other' });
  });

  it('hands over the events of other harnesses that run its hooks', () => {
    const own = new Speaker('copilot', '/scratch');
    const borrowed = new Speaker('copilot-through-claude-code', '/scratch');
    expect(speaker.events.map(claudeCode.sender)).toEqual(speaker.events.map(() => undefined));
    expect(new Set(borrowed.events.map(claudeCode.sender))).toEqual(new Set(['copilot']));
    expect(new Set(new Speaker('cursor', '/scratch').events.map(claudeCode.sender))).toEqual(new Set(['cursor']));
    const understood = ({ events }: Speaker) => events.map((event) => copilot.parse(event, {}));
    expect(understood(borrowed)).toEqual(understood(own));
  });
});
