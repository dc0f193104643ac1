import { existsSync } from 'node:fs';
import * as z from 'zod';
import { AbsolutePath } from '../../../shared/protocol/planning/call.ts';
import { inHome } from '../../system/home.ts';
import { type Jsonc, type JsonPath, readJsonc } from '../../system/settings/formats/jsonc.ts';
import { type Events, fieldsOf, parseEvent } from './dialect/claude.ts';
import { patch } from './dialect/patch.ts';
import { answer, inField, replies, throughAgent } from './dialect/reply.ts';
import { Arguments, edit, mcp, read, reads, readsIf, shell, type Tool, type Tools, unknown } from './dialect/tools.ts';
import type { Harness, Site } from './harness.ts';
import { commandHooks, ourHooks } from './settings/command-hooks.ts';
import { type Places, placeOf } from './settings/places.ts';
import { snakeCase } from './settings/snake-case.ts';

const name = 'openhands';

const events: Events = { PreToolUse: 'before', PostToolUse: 'after', UserPromptSubmit: 'prompt' };

/** With `is_input` the text goes to whatever program is running. With no text the agent only looks at the screen. */
const terminal: Tool = (use) => {
  if (use.input.command === '') return read(use);
  return use.input.is_input === true ? unknown(use) : shell({ command: 'command' })(use);
};

const tools: Tools = {
  terminal,
  file_editor: readsIf('command', ['view'], edit('path')),
  planning_file_editor: readsIf('command', ['view'], edit('path')),
  write_file: edit('file_path'),
  edit: edit('file_path'),
  apply_patch: patch('patch'),
  ...reads(
    'read_file',
    'list_directory',
    'glob',
    'grep',
    'think',
    'finish',
    'task_tracker',
    'task',
    'delegate',
    'invoke_skill',
  ),
};

const McpAction = z.object({ kind: z.literal('MCPToolAction'), data: Arguments });
/** OpenHands' events do not name the server. */
const mcpTool: Tool = ({ name: tool, input }) => mcp('unknown', tool, McpAction.parse(input).data);

const stillRunning = z.object({ metadata: z.object({ exit_code: z.literal(-1) }) });
const Moved = z.object({ metadata: z.object({ working_dir: AbsolutePath }) });
const Reset = z.object({ tool_input: z.object({ reset: z.literal(true) }) });

const places: Places = {
  title: 'OpenHands',
  program: 'openhands',
  folder: (env) => inHome(env, '.openhands'),
  user: 'hooks.json',
  project: '.openhands/hooks.json',
};

export const openhands: Harness = {
  name,
  // Every pre-hook of one reply fires before the first of its calls runs.
  serial: false,

  parse(payload, env) {
    const fields = fieldsOf(payload);
    const common = { hook_event_name: fields.event_type, cwd: fields.working_dir, prompt: fields.message };
    const root = AbsolutePath.safeParse(fields.working_dir).data;
    const isMcp = McpAction.safeParse(fields.tool_input).success;
    const event = parseEvent({ ...fields, ...common }, env, {
      harness: name,
      events,
      // A server's tool may be called like one of OpenHands' own, as the filesystem server's `write_file` is.
      ...(isMcp ? { tools: {}, otherwise: mcpTool } : { tools, otherwise: unknown }),
      stillRunning,
      root,
    });
    if (!('call' in event) || isMcp || fields.tool_name !== 'terminal') return event;
    if (event.type === 'before') return { ...event, shell: Reset.safeParse(fields).success ? { folder: root } : {} };
    const reported = event.call.background ? undefined : Moved.safeParse(fields.tool_response).data;
    return { ...event, shell: { folder: reported?.metadata.working_dir } };
  },

  reply: replies({
    warn: (message, { event_type }) =>
      event_type === 'UserPromptSubmit' ? throughAgent('additionalContext', message) : undefined,
    brief: inField('additionalContext'),
    stop: (reason) => answer({ decision: 'deny', reason }),
  }),

  ...commandHooks({
    ...places,
    harness: name,
    events: Object.keys(events),
    listOf,
    noticeField: 'additionalContext',
    tolerates: [],
    obstacles,
  }),
};

/** The file may do without the `hooks` wrapper, and spell events either way. Mixing the forms loses the user's hooks. */
function listOf(settings: Jsonc, event: string): JsonPath {
  const isBare = settings.get(['hooks']) === undefined && Object.keys(settings.get([]) ?? {}).length > 0;
  const holder = isBare ? [] : ['hooks'];
  return [...holder, settings.get([...holder, snakeCase(event)]) === undefined ? event : snakeCase(event)];
}

/** OpenHands reads one file: the project's if there is one, or else the user's. */
async function obstacles(site: Site, settings: Jsonc): Promise<string[]> {
  const [user, project] = [placeOf(places, { ...site, scope: 'user' }), placeOf(places, { ...site, scope: 'project' })];
  if (user === project || !existsSync(project)) return [];
  if (site.scope === 'user') {
    const isCovered = ourHooks(await readJsonc(project)).length > 0;
    return isCovered ? [] : [`Here OpenHands reads only ${project}. Run: unregret install ${name} --project`];
  }
  const commands = ({ text }: Jsonc): number => text.match(/"command"\s*:/g)?.length ?? 0;
  const personal = await readJsonc(user);
  const hidesOthers =
    commands(personal) > ourHooks(personal).length && commands(settings) === ourHooks(settings).length;
  return hidesOthers ? [`Here OpenHands no longer runs your hooks in ${user}. Copy them into ${project}.`] : [];
}
