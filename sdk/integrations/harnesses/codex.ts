import { createHash } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import * as z from 'zod';
import { parse } from '../../../shared/protocol/parse.ts';
import { inHome } from '../../system/home.ts';
import type { Jsonc } from '../../system/settings/formats/jsonc.ts';
import { readToml } from '../../system/settings/formats/toml.ts';
import { folderOfCommand } from './codex-rollout.ts';
import { withWayIn } from './codex-shell.ts';
import { type Events, fieldsOf, parseEvent, preToolUse } from './dialect/claude.ts';
import { filesIn, patch } from './dialect/patch.ts';
import { asContext, replies, shown } from './dialect/reply.ts';
import { editing, locate, reads, shell, systemShell, type Tool, type Tools, text } from './dialect/tools.ts';
import type { Harness, Site } from './harness.ts';
import { withCommandFiles } from './inside/command.ts';
import { CODEX_COMMAND } from './inside/command-files.ts';
import { commandHooks, ourHooksIn } from './settings/command-hooks.ts';
import type { Places } from './settings/places.ts';
import { snakeCase } from './settings/snake-case.ts';

const name = 'codex';

const events: Events = { PreToolUse: 'before', PostToolUse: 'after', UserPromptSubmit: 'prompt' };

/** A command that is only a patch never reaches a shell: Codex applies it, and reports it again as `apply_patch`. */
const HEREDOC_PATCH = /^(?:cd +(['"]?)([^'"$`\\\n;&|]+?)\1 *&& *)?apply_?patch *<< *(['"]?)(\w+)\3\n(.*?)\n\4$/s;

const bash: Tool = (use) => {
  const [, , folder = '.', , delimiter, body = ''] = HEREDOC_PATCH.exec(text(use, 'command').trim()) ?? [];
  const files = body.split('\n').includes(delimiter ?? '') ? [] : filesIn(body);
  if (files.length === 0) return shell({ command: 'command' })(use);
  const cwd = locate(use, folder);
  return { ...editing({ ...use, cwd }, files), cwd };
};

export const tools: Tools = {
  Bash: systemShell(bash),
  apply_patch: patch('command'),
  ...reads('update_plan', 'view_image', 'web_search', 'tool_search', 'request_user_input', 'list_agent_models'),
  ...reads('spawn_agent', 'send_input', 'wait_agent', 'resume_agent', 'close_agent'),
  ...reads('list_mcp_resources', 'list_mcp_resource_templates', 'read_mcp_resource'),
};

const Command = z.object({
  hook_event_name: z.literal('PreToolUse'),
  tool_name: z.literal('Bash'),
  cwd: z.string(),
  transcript_path: z.string().nullish(),
  tool_use_id: z.string().nullish(),
});

export const places: Places = {
  title: 'Codex',
  program: 'codex',
  folder: (env) => env.CODEX_HOME || inHome(env, '.codex'),
  user: 'hooks.json',
  project: '.codex/hooks.json',
  machine: {
    linux: '/etc/codex/hooks.json',
    darwin: '/etc/codex/hooks.json',
    win32: '/c/ProgramData/OpenAI/Codex/hooks.json',
  },
};

const hooked: Harness = {
  name,
  // Codex takes `ask` for a failed hook and runs the call. It rewrites only beside `allow`.
  canAsk: false,

  parse(payload, env) {
    const event = fieldsOf(payload);
    const isPatchOfCommand = event.tool_name === 'apply_patch' && 'workspace_cwd' in event;
    const tool_use_id = (isPatchOfCommand && event.parent_tool_use_id) || event.tool_use_id;
    const command = Command.safeParse(event).data;
    const cwd = command
      ? folderOfCommand(command.transcript_path ?? '', command.tool_use_id ?? '', command.cwd)
      : event.cwd;
    // If the event omits the command's folder, its `cwd` is the agent's own.
    const root = cwd === command?.cwd ? undefined : command?.cwd;
    const parsed = parseEvent({ ...event, tool_use_id, cwd: cwd ?? event.cwd }, env, {
      harness: name,
      events,
      tools,
      root,
    });
    return parsed.type === 'before' && cwd === undefined
      ? { ...parsed, call: { ...parsed.call, cwdUncertain: true } }
      : parsed;
  },

  reply: replies({
    warn: shown,
    brief: asContext('UserPromptSubmit'),
    intercept: (reason) => ({ decision: 'block', reason }),
    stop: (message) => preToolUse({ permissionDecision: 'deny', permissionDecisionReason: message }),
  }),

  ...withCommandFiles(
    places,
    CODEX_COMMAND,
    commandHooks({ ...places, harness: name, events: Object.keys(events), tolerates: [], obstacles }),
  ),
};

export const codex = withWayIn(places, hooked);

const HookState = z.object({ enabled: z.boolean().optional(), trusted_hash: z.string().optional() });
const Config = z.object({
  features: z.object({ hooks: z.boolean().optional() }).optional(),
  hooks: z.object({ state: z.record(z.string(), HookState).optional() }).optional(),
});

/** Codex silently skips each hook that the user has not trusted in its present form. */
async function obstacles(site: Site, settings: Jsonc): Promise<string[]> {
  const file = path.resolve(site.cwd, places.folder(site.env), 'config.toml');
  const config = parse(Config, await readToml(file), file);
  if (config.features?.hooks === false) return [`"features.hooks" in ${file} turns every hook off. Remove it.`];
  if (site.scope === 'machine') return [];

  const spellings = [settings.file, path.join(await fs.realpath(path.dirname(settings.file)), 'hooks.json')];
  const skipped = Object.keys(events).filter((event) =>
    ourHooksIn(settings, ['hooks', event]).some(({ handler }) => {
      const [, , entry, , member] = handler;
      const keys = spellings.map((spelling) => `${spelling}:${snakeCase(event)}:${entry}:${member}`);
      const state = keys.map((key) => config.hooks?.state?.[key]).find(Boolean);
      return state?.enabled === false || state?.trusted_hash !== trustHash(settings, event, handler);
    }),
  );
  if (skipped.length === 0) return [];
  return [`Codex skips the hook on ${skipped.join(', ')} until you trust and enable it. Start codex and type: /hooks`];
}

/** Codex hashes a hook's settings as JSON with sorted keys. */
function trustHash(settings: Jsonc, event: string, handler: readonly (string | number)[]): string {
  const [command, timeout = 600] = ['command', 'timeout'].map((key) => settings.get([...handler, key]));
  const matcher = settings.get([...handler.slice(0, 3), 'matcher']);
  const hook = { event_name: snakeCase(event), hooks: [{ async: false, command, timeout, type: 'command' }], matcher };
  return `sha256:${createHash('sha256').update(JSON.stringify(hook)).digest('hex')}`;
}
