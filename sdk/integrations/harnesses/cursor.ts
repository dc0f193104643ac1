import fs from 'node:fs/promises';
import * as z from 'zod';
import { inHome } from '../../system/home.ts';
import { type Events, fieldsOf, parseEvent } from './dialect/claude.ts';
import { answer, replies, throughAgent } from './dialect/reply.ts';
import { edit, mcp, reads, shell, systemShell, type Tool, type Tools, unknown } from './dialect/tools.ts';
import type { Harness } from './harness.ts';
import { commandHooks } from './settings/command-hooks.ts';
import { TIMEOUT_SECONDS } from './settings/hook-command.ts';

const name = 'cursor';

const events: Events = {
  preToolUse: 'before',
  postToolUse: 'after',
  postToolUseFailure: 'after',
  beforeSubmitPrompt: 'prompt',
};

/** Cursor does not document the arguments of its file tools. One that names no known path is an unknown call. */
const PATH_FIELDS = ['file_path', 'path', 'target_file', 'target_notebook'];
const write: Tool = (use) => {
  const field = PATH_FIELDS.find((candidate) => typeof use.input[candidate] === 'string');
  return field ? edit(field)(use) : unknown({ ...use, input: {} });
};

const tools: Tools = {
  Shell: systemShell(
    (use) =>
      shell({ command: 'command', folder: use.input.cwd ? 'cwd' : 'working_directory', background: 'is_background' })(
        use,
      ),
    { followsShell: true },
  ),
  ...Object.fromEntries(['Write', 'Edit', 'StrReplace', 'EditNotebook', 'Delete'].map((tool) => [tool, write])),
  ...reads('Read', 'Grep', 'Glob', 'List', 'ReadLints', 'SemanticSearch', 'WebFetch', 'WebSearch', 'Task', 'TodoWrite'),
};

/** `MCP:TOOL` does not name the server. */
const otherwise: Tool = (use) =>
  use.name.startsWith('MCP:') ? mcp('unknown', use.name.slice(4), use.input) : unknown(use);

export const cursor: Harness = {
  name,

  parse(payload, env) {
    const event = fieldsOf(payload);
    const root = z.array(z.string()).safeParse(event.workspace_roots).data?.[0] ?? env.CURSOR_PROJECT_DIR;
    const common = { cwd: event.cwd || root, session_id: event.conversation_id ?? event.session_id };
    const parsed = parseEvent({ ...event, ...common }, env, { harness: name, events, tools, otherwise, root });
    if (!('call' in parsed) || parsed.call.tool !== 'shell') return parsed;
    const { cwd, working_directory } = fieldsOf(event.tool_input);
    const ran = event.hook_event_name === 'postToolUse' && !parsed.call.background;
    return { ...parsed, shell: { named: Boolean(cwd || working_directory), mayReset: true, ran } };
  },

  reply: replies({
    // Cursor blocks a call for an answer that is not JSON. One with no `permission` leaves the decision to its own rules.
    neutral: {},
    warn: (message, { hook_event_name }) =>
      hook_event_name === 'postToolUse' ? throughAgent('additional_context', message) : undefined,
    stop: (message) => answer({ permission: 'deny', user_message: message, agent_message: message }),
  }),

  ...commandHooks({
    title: 'Cursor',
    program: 'cursor-agent',
    folder: (env) => inHome(env, '.cursor'),
    user: 'hooks.json',
    project: '.cursor/hooks.json',
    machine: {
      linux: '/etc/cursor/hooks.json',
      darwin: '/Library/Application Support/Cursor/hooks.json',
      win32: '/c/ProgramData/Cursor/hooks.json',
    },
    harness: name,
    events: Object.keys(events),
    entry: (command) => ({ command, timeout: TIMEOUT_SECONDS }),
    noticeField: 'additional_context',
    version: 1,
    // Cursor's JSON tolerance is not known, so report none of these.
    tolerates: ['byte-order mark', 'comment', 'trailing comma'],
    async obstacles(_, { file }) {
      const isLink = (await fs.lstat(file)).isSymbolicLink();
      return isLink
        ? [`Cursor is reported to ignore ${file} while it is a symbolic link. Put a copy in its place.`]
        : [];
    },
  }),
};
