import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { quote } from '../../../shared/shell/quote.ts';
import { readableText } from '../../system/disk/text-files.ts';
import { inHome } from '../../system/home.ts';
import { readJsonc } from '../../system/settings/formats/jsonc.ts';
import { writeEntry } from '../../system/watch/entry.ts';
import { type Events, fieldsOf, isFromVsCode, parseEvent, preToolUse, withCommand } from './dialect/claude.ts';
import { asContext, replies, shown } from './dialect/reply.ts';
import { edit, ifPresent, powerShell, reads, shell, type Tools } from './dialect/tools.ts';
import type { Harness, Site } from './harness.ts';
import { withCommandFiles } from './inside/command.ts';
import { CLAUDE_CODE_COMMAND } from './inside/command-files.ts';
import { offeringStatusLine, statusLineIn } from './inside/status-line-setting.ts';
import { commandHooks } from './settings/command-hooks.ts';
import { type Places, placeOf } from './settings/places.ts';

const name = 'claude-code';

const events: Events = {
  PreToolUse: 'before',
  PostToolUse: 'after',
  PostToolUseFailure: 'after',
  UserPromptSubmit: 'prompt',
  SessionStart: 'start',
};

export const tools: Tools = {
  Bash: shell({ command: 'command', background: 'run_in_background' }),
  PowerShell: powerShell(shell({ command: 'command', background: 'run_in_background' }), true),
  Monitor: ifPresent('command', shell({ command: 'command', background: true })),
  Write: edit('file_path'),
  Edit: edit('file_path'),
  MultiEdit: edit('file_path'),
  NotebookEdit: edit('notebook_path'),
  ...reads('Read', 'NotebookRead', 'Grep', 'Glob', 'LS', 'LSP', 'WebFetch', 'WebSearch', 'ToolSearch'),
  ...reads('Task', 'Agent', 'Skill', 'SlashCommand', 'SendMessage', 'AskUserQuestion', 'StructuredOutput'),
  ...reads('TodoRead', 'TodoWrite', 'TaskCreate', 'TaskGet', 'TaskList', 'TaskUpdate', 'EnterPlanMode', 'ExitPlanMode'),
  ...reads('BashOutput', 'TaskOutput', 'KillShell', 'TaskStop', 'ListMcpResourcesTool', 'ReadMcpResourceTool'),
  ...reads('Workflow', 'ListAgents', 'ReportFindings', 'ScheduleWakeup', 'CronList'),
};

/** A command that outlasts its timeout is moved to the background. */
const stillRunning = z.object({ backgroundTaskId: z.string() });

export const places: Places = {
  title: 'Claude Code',
  program: 'claude',
  folder: (env) => env.CLAUDE_CONFIG_DIR || inHome(env, '.claude'),
  user: 'settings.json',
  project: '.claude/settings.json',
  machine: {
    linux: '/etc/claude-code/managed-settings.json',
    darwin: '/Library/Application Support/ClaudeCode/managed-settings.json',
    win32: '/c/Program Files/ClaudeCode/managed-settings.json',
  },
};

export const claudeCode: Harness = {
  name,
  canAsk: true,
  canRewrite: true,
  serial: true,

  // Go by the event, not the environment: a Claude Code started by another harness inherits its variables.
  sender(payload) {
    const event = fieldsOf(payload);
    if ('cursor_version' in event) return 'cursor';
    if (isFromVsCode(event)) return 'vscode';
    return 'timestamp' in event && !('permission_mode' in event) && !('tool_use_id' in event) ? 'copilot' : undefined;
  },

  // Claude Code runs what this file holds before each of the session's commands.
  wayIn({ type }, env) {
    if (type === 'start' && env.CLAUDE_ENV_FILE) {
      const entry = quote(writeEntry(env));
      const line = `[ ! -r ${entry} ] || . ${entry}\n`;
      if (!readableText(env.CLAUDE_ENV_FILE)?.includes(line)) fs.appendFileSync(env.CLAUDE_ENV_FILE, `\n${line}`);
    }
    return undefined;
  },

  parse: (payload, env) =>
    parseEvent(payload, env, { harness: name, events, tools, stillRunning, root: env.CLAUDE_PROJECT_DIR }),

  reply: replies({
    warn: shown,
    brief: asContext('UserPromptSubmit'),
    intercept: (reason) => ({
      decision: 'block',
      reason,
      hookSpecificOutput: { hookEventName: 'UserPromptSubmit', suppressOriginalPrompt: true },
    }),
    stop: (message, action) => preToolUse({ permissionDecision: action, permissionDecisionReason: message }),
    rewrite: (command, payload) => preToolUse({ updatedInput: withCommand(payload, command) }),
  }),

  ...withCommandFiles(
    places,
    CLAUDE_CODE_COMMAND,
    offeringStatusLine(
      places,
      commandHooks({
        ...places,
        harness: name,
        events: Object.keys(events),
        tolerates: ['byte-order mark'],
        obstacles,
        addition: statusLineIn,
      }),
    ),
  ),
};

/** Machine-wide hooks obey only the machine's settings. For other hooks, the most specific file wins. */
async function obstacles(site: Site): Promise<string[]> {
  const managed = await readJsonc(placeOf(places, { ...site, scope: 'machine' }));
  const project = placeOf(places, { ...site, scope: 'project' });
  const local = path.join(path.dirname(project), 'settings.local.json');
  const others = site.scope === 'machine' ? [] : [local, project, placeOf(places, { ...site, scope: 'user' })];
  const layers = [managed, ...(await Promise.all(others.map((file) => readJsonc(file))))];

  const problems: string[] = [];
  const deciding = layers.find((settings) => settings.get(['disableAllHooks']) !== undefined);
  if (deciding?.get(['disableAllHooks']) === true) {
    problems.push(`"disableAllHooks" in ${deciding.file} turns every hook off. Remove it.`);
  }
  if (site.scope !== 'machine' && managed.get(['allowManagedHooksOnly']) === true) {
    problems.push(`${managed.file} allows only the machine's hooks. As root, run: unregret install ${name} --machine`);
  }
  return problems;
}
