import path from 'node:path';
import * as z from 'zod';
import { inHome } from '../../system/home.ts';
import { type Events, parseEvent } from './dialect/claude.ts';
import { patch } from './dialect/patch.ts';
import { answer, replies } from './dialect/reply.ts';
import { edit, mcp, reads, shell, systemShell, type Tool, type Tools, unknown } from './dialect/tools.ts';
import type { Harness } from './harness.ts';
import { DESCRIPTION, IF_UNANSWERED } from './inside/command-files.ts';
import { plugin } from './settings/plugin.ts';
import { SHELL_VARIABLES, throughVariables } from './shell-variables.ts';

const name = 'opencode';

const events: Events = {
  'tool.execute.before': 'before',
  'tool.execute.after': 'after',
  'chat.message': 'prompt',
  'command.execute.before': 'prompt',
};

const tools: Tools = {
  bash: systemShell(shell({ command: 'command', folder: 'workdir' }), { followsShell: true }),
  write: edit('filePath'),
  edit: edit('filePath'),
  multiedit: edit('filePath'),
  apply_patch: patch('patchText'),
  ...reads('read', 'list', 'glob', 'grep', 'lsp', 'webfetch', 'websearch', 'codesearch'),
  ...reads('task', 'skill', 'question', 'todoread', 'todowrite', 'invalid'),
};

const Context = z.object({ cwd: z.string(), mcp_servers: z.array(z.string()) }).partial();

const source = `
const COMMAND_ENTRY = ${JSON.stringify({ description: DESCRIPTION, template: IF_UNANSWERED })};

export const Unregret = async ({ client, directory }) => {
  let mcp_servers = [];
  let hasOwnCommand = false;
  const report = async (hook_event_name, { sessionID, callID, tool }, more) => {
    const { deny, warn, ...rest } = await hook(() => ({ hook_event_name, session_id: sessionID, cwd: directory, tool_use_id: callID, tool_name: tool, mcp_servers, ...more() }));
    if (deny) throw new Error(deny);
    if (warn) client.tui?.showToast({ body: { message: warn, variant: 'warning' } }).catch(() => {});
    return rest;
  };

  return {
    config: async (config) => {
      mcp_servers = Object.keys(config.mcp ?? {});
      config.command ??= {};
      hasOwnCommand = 'unregret' in config.command && config.command.unregret.template !== COMMAND_ENTRY.template;
      config.command.unregret ??= COMMAND_ENTRY;
    },
    'command.execute.before': async (input) => {
      if (input.command !== 'unregret' || hasOwnCommand) return;
      const { shown } = await report('command.execute.before', input, () => ({ prompt: '/unregret ' + input.arguments }));
      if (!shown) return;
      // The answer is a message that the model is never sent. It keeps the session's agent, and so its permissions.
      const path = { id: input.sessionID };
      const { data = [] } = await client.session.messages({ path });
      const { agent, model } = data.findLast(({ info }) => info.role === 'user')?.info ?? {};
      await client.session.prompt({ path, body: { agent, model, noReply: true, parts: [{ type: 'text', text: shown, ignored: true }] } });
      // Only an error keeps OpenCode from asking the model.
      throw new Error(shown);
    },
    'chat.message': async (input, { parts }) => {
      if (parts.every(({ ignored }) => ignored)) return;
      const typed = () => parts.filter(({ type, synthetic }) => type === 'text' && !synthetic);
      const { context } = await report('chat.message', input, () => ({ prompt: typed().map(({ text }) => text).join('\\n') }));
      const { id, messageID, sessionID } = parts.at(-1);
      if (context) parts.push({ id: id + 'u', messageID, sessionID, type: 'text', text: context, synthetic: true });
    },
    'tool.execute.before': async (input, { args }) => {
      if (input.tool === 'bash') await shellVariables();
      await report('tool.execute.before', input, () => ({ tool_input: args }));
    },
    'shell.env': async (_, { env }) => {
      // What another plug-in has set counts as the user's own.
      const theirs = ['BASH_ENV', 'ZDOTDIR'].filter((name) => env[name]).map((name) => ['UNREGRET_OWN_' + name, env[name]]);
      Object.assign(env, await shellVariables(), Object.fromEntries(theirs));
    },
    'tool.execute.after': async (input) => {
      await report('tool.execute.after', input, () => ({ tool_input: input.args }));
    },
  };
};
${SHELL_VARIABLES}`;

export const opencode: Harness = {
  name,

  wayIn: throughVariables,

  parse(payload, env) {
    const { cwd: root, mcp_servers = [] } = Context.safeParse(payload).data ?? {};
    // Splitting `SERVER_TOOL` needs the list of servers. The longest matching name wins.
    const prefix = (server: string): string => `${server.replace(/[^\w-]/g, '_')}_`;
    const otherwise: Tool = (use) => {
      const [server] = mcp_servers
        .filter((known) => use.name.startsWith(prefix(known)))
        .sort((a, b) => b.length - a.length);
      return server ? mcp(server, use.name.slice(prefix(server).length), use.input) : unknown(use);
    };
    return parseEvent(payload, env, { harness: name, events: { ...events, start: 'start' }, tools, otherwise, root });
  },

  reply: replies({
    brief: (context, warn) => ({ context, warn }),
    intercept: (shown) => ({ shown }),
    warn: (warn) => answer({ warn }),
    stop: (deny) => answer({ deny }),
  }),

  slash: { word: '/unregret', event: 'command.execute.before' },

  ...plugin({
    title: 'OpenCode',
    program: 'opencode',
    folder: (env) => path.join(env.XDG_CONFIG_HOME || inHome(env, '.config'), 'opencode'),
    user: 'plugins/unregret.js',
    project: '.opencode/plugins/unregret.js',
    harness: name,
    source,
    command: '/unregret',
  }),
};
