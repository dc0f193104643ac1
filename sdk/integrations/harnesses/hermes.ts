import path from 'node:path';
import * as z from 'zod';
import { inHome } from '../../system/home.ts';
import { readText } from '../../system/settings/formats/file.ts';
import { YamlList } from '../../system/settings/formats/yaml.ts';
import { STARTUP_FOLDER } from '../../system/watch/startup.ts';
import { type Events, fieldsOf, parseEvent } from './dialect/claude.ts';
import { patch } from './dialect/patch.ts';
import { answer, inField, replies, throughAgent } from './dialect/reply.ts';
import { edit, reads, readsIf, shell, type Tools, unknown } from './dialect/tools.ts';
import type { Harness, Site } from './harness.ts';
import type { Places } from './settings/places.ts';
import { plugin } from './settings/plugin.ts';
import { throughVariables } from './shell-variables.ts';

const name = 'hermes';

const events: Events = { pre_tool_call: 'before', post_tool_call: 'after', pre_llm_call: 'prompt' };

const tools: Tools = {
  terminal: shell({ command: 'command', folder: 'workdir', background: 'background' }),
  write_file: edit('path'),
  patch: (use) => (use.input.mode === 'patch' ? patch('patch') : edit('path'))(use),
  process: readsIf('action', ['list', 'poll', 'log', 'wait', 'kill']),
  ...reads(
    'read_file',
    'search_files',
    'read_terminal',
    'web_search',
    'web_extract',
    'vision_analyze',
    'session_search',
  ),
  ...reads('todo', 'clarify', 'delegate_task', 'skills_list', 'skill_view'),
  ...reads('browser_snapshot', 'browser_vision', 'browser_get_images'),
};

/** In a container or over SSH a path is not this machine's. As unknown calls, these get the standing set saved. */
const toolsElsewhere: Tools = {
  ...tools,
  terminal: unknown,
  write_file: (use) => unknown({ ...use, input: { path: use.input.path } }),
  patch: (use) => unknown({ ...use, input: { path: use.input.path } }),
};

const Extra = z
  .object({ tool_call_id: z.string(), user_message: z.unknown(), root: z.string(), backend: z.string() })
  .partial();

const places: Places = {
  title: 'Hermes',
  program: 'hermes',
  folder: (env) => env.HERMES_HOME || inHome(env, '.hermes'),
  user: 'plugins/unregret/__init__.py',
};

/** The plug-in sends what Hermes's script hooks would, plus the terminal's folder, which only a plug-in can learn. */
const source = `

def place(task_id):
    backend = os.environ.get("TERMINAL_ENV") or "local"
    configured = os.environ.get("TERMINAL_CWD", "")
    root = configured if backend == "local" and os.path.isabs(configured) else os.getcwd()
    try:
        from tools.approval import get_current_session_key
        from tools.terminal_tool import get_session_cwd

        current = get_session_cwd(get_current_session_key(default="") or task_id)
    except ImportError:
        current = None
    return backend, root, current if current and backend == "local" else root


def forward(event):
    def describe(tool_name=None, args=None, session_id=None, task_id=None, tool_call_id="", user_message="", **_):
        backend, root, cwd = place(task_id)
        extra = {"tool_call_id": tool_call_id or "", "user_message": user_message, "root": root, "backend": backend}
        ids = {"hook_event_name": event, "session_id": session_id or task_id}
        return {**ids, "tool_name": tool_name, "tool_input": args, "cwd": cwd, "extra": extra}

    return lambda **fields: hook(lambda: describe(**fields))


def watch_shells(tool_name=None, **_):
    """Sets the variables by which a call's shell gets into unregret's watch."""
    startup = os.environ.get("BASH_ENV", "")
    if tool_name == "terminal" and not ("${STARTUP_FOLDER}" in startup and os.path.exists(startup)):
        os.environ.update(hook(lambda: {"hook_event_name": "start"}) or {})


def register(ctx):
    ctx.register_hook("pre_tool_call", watch_shells)
    for event in ${JSON.stringify(Object.keys(events))}:
        ctx.register_hook(event, forward(event))
`;

export const hermes: Harness = {
  name,
  // Hermes's approval gate approves automatically when nobody is there to ask.
  canAsk: false,

  parse(payload, env) {
    const event = fieldsOf(payload);
    const {
      tool_call_id,
      user_message,
      root,
      backend = env.TERMINAL_ENV || 'local',
    } = Extra.safeParse(event.extra).data ?? {};
    const common = { tool_use_id: tool_call_id, prompt: typeof user_message === 'string' ? user_message : '' };
    return parseEvent({ ...event, ...common }, env, {
      harness: name,
      events: { ...events, start: 'start' },
      tools: backend === 'local' ? tools : toolsElsewhere,
      root,
    });
  },

  reply: replies({
    warn: (message, { hook_event_name }) =>
      hook_event_name === 'pre_llm_call' ? throughAgent('context', message) : undefined,
    brief: inField('context'),
    stop: (message) => answer({ action: 'block', message }),
  }),

  wayIn: throughVariables,

  ...plugin({
    ...places,
    harness: name,
    source,
    manifests: { 'plugin.yaml': 'name: unregret\ndescription: Backs up what each tool call is about to change.\n' },
    enabling(site) {
      const file = configOf(site);
      const enabled = (text: string): YamlList => new YamlList(file, text, ['plugins', 'enabled']);
      return {
        file,
        add: (text) => (enabled(text).items.includes('unregret') ? text : enabled(text).append('unregret').text),
        remove: (text) => enabled(text).remove((item) => item === 'unregret').text,
      };
    },
    async obstacles(site) {
      const file = configOf(site);
      const disabled = new YamlList(file, (await readText(file)) ?? '', ['plugins', 'disabled']).items;
      return disabled.includes('unregret') ? [`${file} disables the plug-in. Run: hermes plugins enable unregret`] : [];
    },
    note: 'Restart Hermes, and its gateway if you run one.',
  }),
};

function configOf({ cwd, env }: Site): string {
  return path.resolve(cwd, places.folder(env), 'config.yaml');
}
