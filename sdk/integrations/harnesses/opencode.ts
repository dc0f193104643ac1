import path from 'node:path';
import * as z from 'zod';
import { inHome } from '../../system/home.ts';
import { type Events, parseEvent } from './dialect/claude.ts';
import { patch } from './dialect/patch.ts';
import { answer, replies } from './dialect/reply.ts';
import { edit, mcp, reads, shell, type Tool, type Tools, unknown } from './dialect/tools.ts';
import type { Harness } from './harness.ts';
import { plugin } from './settings/plugin.ts';
import { SHELL_VARIABLES, throughVariables } from './shell-variables.ts';

const name = 'opencode';

const events: Events = { 'tool.execute.before': 'before', 'tool.execute.after': 'after', 'chat.message': 'prompt' };

const tools: Tools = {
  bash: shell({ command: 'command', folder: 'workdir' }),
  write: edit('filePath'),
  edit: edit('filePath'),
  multiedit: edit('filePath'),
  apply_patch: patch('patchText'),
  ...reads('read', 'list', 'glob', 'grep', 'lsp', 'webfetch', 'websearch', 'codesearch'),
  ...reads('task', 'skill', 'question', 'todoread', 'todowrite', 'invalid'),
};

const Context = z.object({ cwd: z.string(), mcp_servers: z.array(z.string()) }).partial();

const source = `
export const Unregret = async ({ client, directory }) => {
  let mcp_servers = [];
  const report = async (hook_event_name, { sessionID, callID, tool }, more) => {
    const { deny, warn } = await hook(() => ({ hook_event_name, session_id: sessionID, cwd: directory, tool_use_id: callID, tool_name: tool, mcp_servers, ...more() }));
    if (deny) throw new Error(deny);
    if (warn) client.tui?.showToast({ body: { message: warn, variant: 'warning' } }).catch(() => {});
  };

  return {
    config: async (config) => {
      mcp_servers = Object.keys(config.mcp ?? {});
    },
    'chat.message': async (input, { parts }) => {
      const typed = () => parts.filter(({ type, synthetic }) => type === 'text' && !synthetic);
      await report('chat.message', input, () => ({ prompt: typed().map(({ text }) => text).join('\\n') }));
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

  reply: replies({ warn: (warn) => answer({ warn }), stop: (deny) => answer({ deny }) }),

  ...plugin({
    title: 'OpenCode',
    program: 'opencode',
    folder: (env) => path.join(env.XDG_CONFIG_HOME || inHome(env, '.config'), 'opencode'),
    user: 'plugins/unregret.js',
    project: '.opencode/plugins/unregret.js',
    harness: name,
    source,
  }),
};
