import path from 'node:path';
import * as z from 'zod';
import { inHome } from '../../system/home.ts';
import { readJsonc } from '../../system/settings/formats/jsonc.ts';
import { type Events, parseEvent } from './dialect/claude.ts';
import { answer, asContext, replies, shown } from './dialect/reply.ts';
import { edit, mcp, reads, shell, systemShell, type Tool, type Tools, unknown } from './dialect/tools.ts';
import type { Harness, Site } from './harness.ts';
import { withCommandFiles } from './inside/command.ts';
import { GEMINI_COMMAND } from './inside/command-files.ts';
import { commandHooks } from './settings/command-hooks.ts';
import { TIMEOUT_SECONDS } from './settings/hook-command.ts';
import { type Places, placeOf, SCOPES } from './settings/places.ts';

const name = 'gemini-cli';

const events: Events = { BeforeTool: 'before', AfterTool: 'after', BeforeAgent: 'prompt' };

const tools: Tools = {
  run_shell_command: systemShell(shell({ command: 'command', folder: 'dir_path', background: 'is_background' })),
  write_file: edit('file_path'),
  replace: edit('file_path'),
  ...reads('read_file', 'read_many_files', 'list_directory', 'glob', 'grep_search', 'search_file_content'),
  ...reads('web_fetch', 'google_web_search', 'list_background_processes', 'read_background_output', 'ask_user'),
  ...reads('write_todos', 'update_topic', 'enter_plan_mode', 'exit_plan_mode', 'invoke_agent', 'activate_skill'),
};

/** Gemini CLI shows a reason as Markdown, which would turn `__init__.py` into `init.py`. */
const MARKUP = /[^\s`]*[*_~<][^\s`]*/g;

const FromMcp = z.object({ mcp_context: z.object({ server_name: z.string(), tool_name: z.string() }) });

const places: Places = {
  title: 'Gemini CLI',
  program: 'gemini',
  folder: (env) => (env.GEMINI_CLI_HOME ? path.join(env.GEMINI_CLI_HOME, '.gemini') : inHome(env, '.gemini')),
  user: 'settings.json',
  project: '.gemini/settings.json',
  machine: {
    linux: '/etc/gemini-cli/settings.json',
    darwin: '/Library/Application Support/GeminiCli/settings.json',
    win32: '/c/ProgramData/gemini-cli/settings.json',
  },
};

export const geminiCli: Harness = {
  name,
  launch: 'gemini',
  // A headless run waits for ever on `ask`, and a rewrite is reported to the model.
  canAsk: false,
  // Calls of one reply run at once unless the model says that one waits for the other.
  serial: false,

  parse(payload, env) {
    const context = FromMcp.safeParse(payload).data?.mcp_context;
    const otherwise: Tool = (use) => (context ? mcp(context.server_name, context.tool_name, use.input) : unknown(use));
    return parseEvent(payload, env, { harness: name, events, tools, otherwise, root: env.GEMINI_PROJECT_DIR });
  },

  reply: replies({
    warn: shown,
    brief: asContext('BeforeAgent'),
    intercept: (text) => ({ decision: 'deny', reason: text.replace(MARKUP, '`$&`') }),
    stop: (reason) => answer({ decision: 'deny', reason }),
  }),

  ...withCommandFiles(
    places,
    GEMINI_COMMAND,
    commandHooks({
      ...places,
      harness: name,
      events: Object.keys(events),
      entry: (command) => ({
        hooks: [{ name: 'unregret', type: 'command', command, timeout: TIMEOUT_SECONDS * 1000 }],
      }),
      tolerates: ['comment'],
      obstacles,
    }),
  ),
};

async function obstacles(site: Site): Promise<string[]> {
  const layers = await Promise.all(SCOPES.map((scope) => readJsonc(placeOf(places, { ...site, scope }))));
  const deciding = layers.findLast((settings) => settings.get(['hooksConfig', 'enabled']) !== undefined);
  const listing = layers.filter((settings) => settings.items(['hooksConfig', 'disabled']).includes('unregret'));
  const problems = listing.map(({ file }) => `"hooksConfig.disabled" in ${file} lists unregret. Take it off the list.`);
  if (deciding?.get(['hooksConfig', 'enabled']) === false) {
    problems.push(`"hooksConfig.enabled" in ${deciding.file} turns every hook off. Remove it.`);
  }
  return problems;
}
