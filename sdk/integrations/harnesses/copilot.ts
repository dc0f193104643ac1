import * as z from 'zod';
import { inHome } from '../../system/home.ts';
import { system } from '../../system/os/index.ts';
import { type Events, fieldsOf, isFromVsCode, parseEvent } from './dialect/claude.ts';
import { patch } from './dialect/patch.ts';
import { answer, inField, replies, throughAgent } from './dialect/reply.ts';
import {
  type Arguments,
  edit,
  mcp,
  powerShell,
  reads,
  readsIf,
  shell,
  type Tool,
  type Tools,
  unknown,
} from './dialect/tools.ts';
import type { Harness } from './harness.ts';
import { commandHooks } from './settings/command-hooks.ts';
import { TIMEOUT_SECONDS } from './settings/hook-command.ts';

const name = 'copilot';

/** Copilot also runs Claude Code's hooks, with these names for events and tools but with its own arguments. */
const events: Events = {
  PreToolUse: 'before',
  PostToolUse: 'after',
  PostToolUseFailure: 'after',
  UserPromptSubmit: 'prompt',
};

const bash: Tool = (use) => shell({ command: 'command', background: use.input.mode === 'async' || 'detach' })(use);
const write: Tool = (use) => ('patch' in use.input ? patch('patch') : readsIf('command', ['view'], edit('path')))(use);

const tools: Tools = {
  bash,
  Bash: bash,
  powershell: powerShell(bash, false),
  ...Object.fromEntries(
    ['create', 'edit', 'str_replace_editor', 'apply_patch', 'Write', 'Edit'].map((tool) => [tool, write]),
  ),
  ...reads('view', 'grep', 'rg', 'glob', 'web_fetch', 'web_search', 'fetch_copilot_cli_documentation', 'ask_user'),
  ...reads('read_bash', 'list_bash', 'stop_bash', 'task', 'read_agent', 'list_agents', 'write_agent', 'skill'),
  ...reads('read_powershell', 'list_powershell', 'stop_powershell'),
  // Both tools query the session's own scratch database.
  ...reads('sql', 'session_store_sql'),
  ...reads('report_intent', 'update_todo', 'task_complete', 'exit_plan_mode'),
  ...reads('Read', 'Grep', 'Glob', 'WebFetch', 'WebSearch', 'AskUserQuestion', 'TodoWrite', 'Task', 'Agent', 'Skill'),
};

/** `SERVER-TOOL`. A server's name has a hyphen more often than a tool's does. */
const otherwise: Tool = (use) => {
  const [, server, tool] = /^(.+)-(.+)$/.exec(use.name) ?? [];
  return server && tool ? mcp(server, tool, use.input) : unknown(use);
};

const stillRunning = z.string().regex(/<command with shellId: \S+ is still running/);

export const copilot: Harness = {
  name,
  canAsk: true,

  sender: (payload) => (isFromVsCode(payload) ? 'vscode' : undefined),
  launch: 'copilot --bash-env',

  parse(payload, env) {
    const event = fieldsOf(payload);
    const result = Result.safeParse(event.toolResult ?? event.tool_result).data;
    const common = {
      hook_event_name: event.hook_event_name ?? eventName(event),
      session_id: event.session_id ?? event.sessionId,
      tool_name: event.tool_name ?? event.toolName,
      tool_input: argumentsOf(event.tool_input ?? event.toolArgs),
      tool_response: result?.textResultForLlm ?? result?.text_result_for_llm,
    };
    const dialect = { harness: name, events, tools, otherwise, stillRunning, root: env.COPILOT_PROJECT_DIR };
    return parseEvent({ ...event, ...common }, env, dialect);
  },

  reply: replies({
    warn: (message, event) =>
      (event.hook_event_name ?? eventName(event)) === 'PostToolUse'
        ? throughAgent('additionalContext', message)
        : undefined,
    brief: inField('additionalContext'),
    stop: (message, action) => answer({ permissionDecision: action, permissionDecisionReason: message }),
  }),

  ...commandHooks({
    title: 'Copilot CLI',
    program: 'copilot',
    folder: (env) => env.COPILOT_HOME || inHome(env, '.copilot'),
    user: 'hooks/unregret.json',
    project: '.github/hooks/unregret.json',
    harness: name,
    events: ['preToolUse', 'postToolUse', 'postToolUseFailure', 'userPromptSubmitted'],
    entry: (command) => ({
      type: 'command',
      bash: command,
      ...(system.name === 'win32' && { powershell: command }),
      timeoutSec: TIMEOUT_SECONDS,
    }),
    noticeField: 'additionalContext',
    version: 1,
    tolerates: [],
  }),
};

const Result = z.object({ textResultForLlm: z.string(), text_result_for_llm: z.string() }).partial();

/** Infers the event's name, which Copilot's own events omit. */
function eventName(event: Arguments): string {
  if ('toolName' in event) return 'toolResult' in event || 'error' in event ? 'PostToolUse' : 'PreToolUse';
  return 'prompt' in event ? 'UserPromptSubmit' : 'other';
}

/** Older versions send the arguments as JSON text, and a patch is bare text in all. */
function argumentsOf(given: unknown): unknown {
  if (typeof given !== 'string') return given;
  try {
    return JSON.parse(given);
  } catch {
    return { patch: given };
  }
}
