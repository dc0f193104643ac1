import path from 'node:path';
import { isDeepStrictEqual } from 'node:util';
import * as z from 'zod';
import { inHome } from '../../system/home.ts';
import { YamlList } from '../../system/settings/formats/yaml.ts';
import { type Events, fieldsOf, parseEvent } from './dialect/claude.ts';
import { answer, inField, replies } from './dialect/reply.ts';
import { edit, powerShell, reads, readsIf, shell, type Tool, type Tools } from './dialect/tools.ts';
import type { Harness } from './harness.ts';
import type { Places } from './settings/places.ts';
import { plugin } from './settings/plugin.ts';
import { SHELL_VARIABLES, throughVariables } from './shell-variables.ts';

const name = 'deepseek';

const events: Events = {
  start: 'start',
  'tools/pre-execute': 'before',
  'tools/post-execute': 'after',
  'agent/pre-step': 'prompt',
};

const bash = shell({ command: 'command', folder: 'workdir', background: 'run_in_background' });

/** The `pwsh` that takes only a command lives on between calls, and does not tell its folder. */
const pwsh: Tool = (use) =>
  Object.keys(use.input).length > 1
    ? powerShell(bash, true)(use)
    : { ...powerShell(bash, false)(use), cwdUncertain: true };

const tools: Tools = {
  bash,
  pwsh,
  write: edit('file_path'),
  edit: edit('file_path'),
  str_replace_editor: readsIf('command', ['view'], edit('path')),
  ...reads('read', 'read_image', 'glob', 'grep', 'web_search', 'web_fetch', 'skill', 'ask_user_question'),
  ...reads(
    'todo_write',
    'create_goal',
    'get_goal',
    'update_goal',
    'exit_plan_mode',
    'job_list',
    'job_output',
    'job_kill',
  ),
  ...reads(
    'subagent',
    'subagent_fork',
    'workflow',
    'ralph',
    'list_agents',
    'send_message',
    'interrupt_agent',
    'report',
  ),
};

const places: Places = {
  title: 'DeepSeek Harness',
  program: 'dsh',
  folder: (env) => env.DSH_HOME || inHome(env, '.dsh'),
  user: 'unregret.mjs',
};

const source = `${SHELL_VARIABLES}
const about = (hook_event_name, agent) => {
  const { id, cwd = process.cwd() } = agent?.session.header ?? {};
  return { hook_event_name, session_id: id, cwd };
};

const report = (event, { agent, callId, name, arguments: input }, succeeded) =>
  hook(() => ({ ...about(event, agent), tool_use_id: callId, tool_name: name, tool_input: input, succeeded }));

export const name = 'unregret';

export function apply(ctx) {
  // The other listeners decide first, so that our question can never replace their refusal.
  ctx.on('tools/pre-execute', async (exec, next) => {
    const theirs = await next();
    if (theirs.kind === 'deny') return theirs;
    if (exec.name === 'bash') Object.assign(process.env, await shellVariables());
    const ours = await report('tools/pre-execute', exec);
    return ours.kind ? ours : theirs;
  });
  ctx.on('tools/post-execute', async (exec, result, next) => {
    await report('tools/post-execute', exec, !result.isError);
    return next();
  });
  ctx.on('agent/pre-step', async ({ agent, messages }, next) => {
    const added = [];
    for (const { content } of messages?.filter(({ source }) => source?.kind === 'user') ?? []) {
      const { context } = await hook(() => ({ ...about('agent/pre-step', agent), prompt: content.map(({ text }) => text).join('\\n') }));
      const source = { kind: 'plugin', plugin: name };
      if (context) added.push({ id: crypto.randomUUID(), role: 'user', content: [{ type: 'text', text: context }], source });
    }
    const decision = await next();
    return decision.kind === 'enter' ? { ...decision, messages: [...decision.messages, ...added] } : decision;
  });
}
`;

/** The minimal preset's `bash` keeps its folder between calls. It takes only a command; the usual one takes more. */
const PersistentBash = z.object({ tool_name: z.literal('bash'), tool_input: z.strictObject({ command: z.string() }) });

const OurPatch = z.object({ insert: z.tuple([z.object({ id: z.literal('unregret') })]) });
const isOurs = (item: unknown): boolean => OurPatch.safeParse(item).success;

export const deepseek: Harness = {
  name,
  canAsk: true,

  parse(payload, env) {
    const root = z.string().safeParse(fieldsOf(payload).cwd).data;
    const event = parseEvent(payload, env, { harness: name, events, tools, root });
    return 'call' in event && PersistentBash.safeParse(payload).success ? { ...event, shell: {} } : event;
  },

  reply: replies({ brief: inField('context'), stop: (reason, kind) => answer({ kind, reason }) }),

  wayIn: throughVariables,

  ...plugin({
    ...places,
    harness: name,
    source,
    enabling(_, main) {
      const file = path.join(path.dirname(main), 'cordis.patch.yml');
      const ours = { insert: [{ id: 'unregret', name: main }] };
      return {
        file,
        add(text) {
          const patches = new YamlList(file, text, []);
          return isDeepStrictEqual(patches.items.filter(isOurs), [ours])
            ? text
            : patches.remove(isOurs).append(ours).text;
        },
        remove(text) {
          const rest = new YamlList(file, text, []).remove(isOurs);
          // The harness does not start if this file holds only comments.
          return rest.text && rest.text !== text && !rest.exists ? `${rest.text.trimEnd()}\n[]\n` : rest.text;
        },
      };
    },
  }),
};
