import path from 'node:path';
import * as z from 'zod';
import { quote } from '../../../shared/shell/quote.ts';
import { inHome } from '../../system/home.ts';
import { json5 } from '../../system/settings/formats/json5.ts';
import { Jsonc, readJsonc } from '../../system/settings/formats/jsonc.ts';
import { type Events, fieldsOf, parseEvent } from './dialect/claude.ts';
import { patch } from './dialect/patch.ts';
import { answer, inField, replies } from './dialect/reply.ts';
import { edit, mcp, reads, readsIf, shell, systemShell, type Tool, type Tools, unknown } from './dialect/tools.ts';
import type { Harness, Site } from './harness.ts';
import type { Amendment } from './settings/amendment.ts';
import type { Places } from './settings/places.ts';
import { plugin } from './settings/plugin.ts';

const name = 'openclaw';

const events: Events = { before_tool_call: 'before', after_tool_call: 'after', before_prompt_build: 'prompt' };

const Variables = z.record(z.string().regex(/^[A-Za-z_]\w*$/), z.string());

/** `exec` on another machine, or of JavaScript in code mode, is an unknown call. Its `env` becomes part of the command. */
const exec: Tool = (use) => {
  const { env = {}, host, node } = use.input;
  const variables = Variables.safeParse(env).data;
  if (host === 'node' || host === 'sandbox' || node || 'code' in use.input || !variables) return unknown(use);
  const exports = Object.entries(variables).map(([variable, value]) => `export ${variable}=${quote(value)}\n`);
  const meaning = systemShell(shell({ command: 'command', folder: 'workdir', background: 'background' }))(use);
  return { ...meaning, input: { command: exports.join('') + meaning.input.command } };
};

const tools: Tools = {
  exec,
  write: edit('path', 'file_path'),
  edit: edit('path', 'file_path'),
  apply_patch: patch('input'),
  process: readsIf('action', ['list', 'poll', 'log', 'kill', 'clear', 'remove']),
  ...reads('read', 'ls', 'web_search', 'web_fetch', 'image', 'pdf', 'memory_search', 'memory_get', 'session_status'),
  ...reads('agents_list', 'sessions_list', 'sessions_history', 'sessions_spawn', 'sessions_send', 'sessions_yield'),
  // The tool that `tool_call` reaches fires hooks of its own.
  ...reads('tool_search', 'tool_describe', 'tool_call'),
};

const otherwise: Tool = (use) => {
  const [, server, tool] = /^(?:mcp__)?(.+?)__(.+)$/.exec(use.name) ?? [];
  return server && tool ? mcp(server, tool, use.input) : unknown(use);
};

/** A command moves to the background by itself after ten seconds. */
const stillRunning = z.object({ status: z.literal('running') });

const places: Places = {
  title: 'OpenClaw',
  program: 'openclaw',
  folder: (env) => env.OPENCLAW_STATE_DIR || inHome({ HOME: env.OPENCLAW_HOME || env.HOME }, '.openclaw'),
  user: 'extensions/unregret/index.js',
};

const source = `
const sendsElsewhere = ({ tools, agents }) => /"host":"(node|sandbox)"|"mode":"(all|non-main)"/.test(JSON.stringify([tools?.exec, agents]));

export default {
  id: 'unregret',
  name: 'unregret',
  register(api) {
    const report = (hook_event_name, event, { agentId, sessionId, sessionKey }) =>
      hook(() => ({
        hook_event_name,
        session_id: sessionId ?? sessionKey,
        cwd: api.runtime.agent.resolveAgentWorkspaceDir(api.runtime.config.current(), agentId),
        elsewhere: sendsElsewhere(api.runtime.config.current()),
        prompt: event.currentUserMessage ?? event.prompt,
        tool_use_id: event.toolCallId,
        tool_name: event.toolName,
        tool_input: event.params,
        tool_response: { status: event.result?.details?.status },
        succeeded: event.result && !event.error && event.result.details?.status !== 'blocked',
      }));
    // OpenClaw does not wait for the hook after a call, so the next call has to.
    let settled = Promise.resolve();
    const options = { timeoutMs: TIMEOUT_MS };

    api.on('before_prompt_build', async (event, ctx) => {
      await settled;
      return report('before_prompt_build', event, ctx);
    }, options);
    api.on('before_tool_call', async (event, ctx) => {
      await settled;
      return report('before_tool_call', event, ctx);
    }, options);
    api.on('after_tool_call', async (event, ctx) => {
      settled = Promise.all([settled, report('after_tool_call', event, ctx)]).then(() => {});
      await settled;
    }, options);
  },
};
`;

const json = (value: object): string => `${JSON.stringify(value, null, 2)}\n`;

export const openclaw: Harness = {
  name,
  canAsk: true,

  parse(payload, env) {
    const root = z.string().safeParse(fieldsOf(payload).cwd).data;
    const event = parseEvent(payload, env, { harness: name, events, tools, otherwise, stillRunning, root });
    // OpenClaw's settings send some commands to a sandbox or another machine, and the event does not say which.
    if (event.type === 'before' && event.call.tool === 'shell' && fieldsOf(payload).elsewhere)
      event.call.cwdUncertain = true;
    return event;
  },

  reply: replies({
    brief: inField('prependContext'),
    stop(message, action) {
      if (action === 'deny') return answer({ block: true, blockReason: message });
      const question = { title: 'Run this without a full backup?', description: message, severity: 'warning' };
      return answer({ requireApproval: { ...question, allowedDecisions: ['allow-once', 'deny'] } });
    },
  }),

  ...plugin({
    ...places,
    harness: name,
    source,
    manifests: {
      'package.json': json({
        name: 'unregret',
        version: '1.0.0',
        type: 'module',
        openclaw: { extensions: ['./index.js'] },
      }),
      'openclaw.plugin.json': json({
        id: 'unregret',
        name: 'unregret',
        activation: { onStartup: true },
        configSchema: { type: 'object', additionalProperties: false },
      }),
    },
    enabling,
    obstacles,
    note: 'If the gateway is running, restart it: openclaw gateway restart',
  }),
};

const ENTRY = ['plugins', 'entries', 'unregret'];
const ALLOWED = ['plugins', 'allow'];

/** An empty plug-in allow list allows all, so never create the list or remove its last entry. */
function enabling(site: Site): Amendment {
  const file = configOf(site);
  return {
    file,
    add(text) {
      let config = new Jsonc(file, text, json5);
      const allowed = config.items(ALLOWED);
      if (allowed.length > 0 && !allowed.includes('unregret')) config = config.append(ALLOWED, 'unregret');
      // Conversation access is needed to read the user's prompt.
      return (
        config.get(ENTRY) ? config : config.set(ENTRY, { enabled: true, hooks: { allowConversationAccess: true } })
      ).text;
    },
    remove(text) {
      const config = new Jsonc(file, text, json5).delete(ENTRY);
      const allowed = config.items(ALLOWED);
      return (allowed.length > 1 ? config.delete([...ALLOWED, allowed.indexOf('unregret')]) : config).text;
    },
  };
}

async function obstacles(site: Site): Promise<string[]> {
  const config = await readJsonc(configOf(site), json5);
  const switches = [
    ['plugins', 'enabled'],
    [...ENTRY, 'enabled'],
  ].filter((key) => config.get(key) === false);
  const denials = config.items(['plugins', 'deny']).includes('unregret') ? [['plugins', 'deny']] : [];
  return [...switches, ...denials].map(
    (key) => `"${key.join('.')}" in ${config.file} keeps the plug-in from loading. Change it.`,
  );
}

function configOf({ cwd, env }: Site): string {
  return path.resolve(cwd, env.OPENCLAW_CONFIG_PATH || path.join(places.folder(env), 'openclaw.json'));
}
