import { existsSync } from 'node:fs';
import * as z from 'zod';
import { inHome } from '../../system/home.ts';
import { type Events, fieldsOf, isFromVsCode, parseEvent, preToolUse } from './dialect/claude.ts';
import { patch } from './dialect/patch.ts';
import { replies, shown } from './dialect/reply.ts';
import { edit, editing, mcp, reads, shell, systemShell, type Tool, type Tools, unknown } from './dialect/tools.ts';
import type { Harness } from './harness.ts';
import { commandHooks } from './settings/command-hooks.ts';
import { TIMEOUT_SECONDS } from './settings/hook-command.ts';

const name = 'vscode';

const events: Events = { PreToolUse: 'before', PostToolUse: 'after', UserPromptSubmit: 'prompt' };

const Replacements = z.object({ replacements: z.array(z.object({ filePath: z.string() })).min(1) });

const replaceInFiles: Tool = (use) => {
  const files = Replacements.safeParse(use.input).data?.replacements.map(({ filePath }) => filePath);
  return files ? editing(use, files) : unknown({ ...use, input: {} });
};

const tools: Tools = {
  run_in_terminal: systemShell((use) =>
    shell({ command: 'command', background: use.input.mode === 'async' || 'isBackground' })(use),
  ),
  create_file: edit('filePath'),
  replace_string_in_file: edit('filePath'),
  insert_edit_into_file: edit('filePath'),
  edit_notebook_file: edit('filePath'),
  multi_replace_string_in_file: replaceInFiles,
  create_directory: edit('dirPath'),
  apply_patch: patch('input'),
  ...reads('read_file', 'list_dir', 'file_search', 'grep_search', 'semantic_search', 'test_search', 'list_code_usages'),
  ...reads('search_workspace_symbols', 'read_project_structure', 'get_errors', 'get_changed_files', 'test_failure'),
  ...reads('get_terminal_output', 'terminal_selection', 'terminal_last_command', 'get_task_output', 'get_vscode_api'),
  ...reads('copilot_getNotebookSummary', 'read_notebook_cell_output', 'fetch_webpage', 'github_repo'),
  ...reads('manage_todo_list', 'runSubagent'),
};

/** `mcp_SERVER_TOOL`. A tool's name has an underscore more often than a server's does. */
const otherwise: Tool = (use) => {
  const [, server, tool] = /^mcp_([^_]+)_(.+)$/.exec(use.name) ?? [];
  return server && tool ? mcp(server, tool, use.input) : unknown(use);
};

const stillRunning = z.string().regex(/timed out|moved to (?:the )?background|still (?:be )?running/i);

/** Copilot CLI reads the same folders. */
const FILE = 'hooks/unregret-vscode.json';

export const vscode: Harness = {
  name,
  canAsk: true,

  sender: (payload) => (isFromVsCode(payload) ? undefined : 'copilot'),

  parse(payload, env) {
    const event = fieldsOf(payload);
    // The documentation spells these two fields in both ways.
    const common = {
      hook_event_name: event.hook_event_name ?? event.hookEventName,
      session_id: event.session_id ?? event.sessionId,
    };
    const root = z.string().safeParse(event.cwd).data;
    const parsed = parseEvent({ ...event, ...common }, env, {
      harness: name,
      events,
      tools,
      otherwise,
      stillRunning,
      root,
    });
    if (!('call' in parsed) || parsed.call.tool !== 'shell') return parsed;
    return { ...parsed, shell: { mayReset: true, ran: parsed.type === 'after' && !parsed.call.background } };
  },

  reply: replies({
    warn: shown,
    stop: (message, action) => preToolUse({ permissionDecision: action, permissionDecisionReason: message }),
  }),

  ...commandHooks({
    title: 'VS Code',
    program: 'code',
    folder: (env) => inHome(env, '.copilot'),
    user: FILE,
    project: `.github/${FILE}`,
    harness: name,
    events: Object.keys(events),
    entry: (command) => ({ type: 'command', command, timeout: TIMEOUT_SECONDS }),
    version: 1,
    tolerates: ['byte-order mark', 'comment', 'trailing comma'],
  }),

  detect: (env) => ['.vscode', '.vscode-server', `.copilot/${FILE}`].some((each) => existsSync(inHome(env, each))),
};
