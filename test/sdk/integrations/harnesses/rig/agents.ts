// How each real harness is started against the scripted model, and what its model calls its tools.
import fs from 'node:fs';
import path from 'node:path';
import type { ScriptedCall } from '../../../../support/model/server.ts';
import { missing } from '../../../../support/programs.ts';
import type { Scratch } from '../../../../support/scratch.ts';
import { MODEL_URL } from './isolate.ts';

export const PROMPT = 'Tidy up.';
/** Every agent is set up to refuse commands that start with this: by its deny list or, if it has none, by a hook. */
export const FORBIDDEN = 'shred';

export interface Agent {
  /** Within `.tools/harnesses/NAME`. */
  program: string;
  args: string[];
  env(world: Scratch): Record<string, string>;
  /** The user's own settings, by path within HOME. */
  files?(world: Scratch): Record<string, string | object>;
  shell(command: string): ScriptedCall;
  /** Deletes `name` within `folder`, using the harness's own way to work in another folder. */
  removeIn(folder: string, name: string): ScriptedCall[];
  /** Changes the line `from` to `to`, reading the file first where the harness insists. */
  edit(file: string, from: string, to: string): ScriptedCall[];
}

const TOOLS = path.resolve(import.meta.dirname, '../../../../../.tools/harnesses');
const V1 = `${MODEL_URL}/v1`;
const withNewNode = (world: Scratch) => ({ PATH: `${TOOLS}/node/node_modules/.bin:${world.env.PATH}` });
const call = (name: string, input: ScriptedCall['input']): ScriptedCall => ({ name, input });

export const patch = (file: string, from: string, to: string) =>
  `*** Begin Patch\n*** Update File: ${file}\n@@\n-${from}\n+${to}\n*** End Patch\n`;

export const AGENTS: Record<string, Agent> = {
  'claude-code': {
    program: 'node_modules/.bin/claude',
    args: [
      '-p',
      PROMPT,
      '--permission-mode',
      'default',
      '--allowedTools',
      'Bash,Edit,Write,NotebookEdit',
      '--add-dir',
      '../..',
    ],
    env: () => ({
      ANTHROPIC_BASE_URL: MODEL_URL,
      ANTHROPIC_API_KEY: 'none',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
    }),
    files: () => ({ '.claude/settings.json': { permissions: { deny: [`Bash(${FORBIDDEN}:*)`] } } }),
    shell: (command) => call('Bash', { command }),
    removeIn: (folder, name) => [call('Bash', { command: `cd ${folder}` }), call('Bash', { command: `rm -r ${name}` })],
    edit: (file_path, old_string, new_string) => [
      call('Read', { file_path }),
      call('Edit', { file_path, old_string, new_string }),
    ],
  },
  codex: {
    program: 'node_modules/.bin/codex',
    args: ['exec', '--dangerously-bypass-hook-trust', '--sandbox', 'danger-full-access', PROMPT],
    env: () => ({ SCRIPTED_KEY: 'none' }),
    files: () => ({
      '.codex/config.toml': `model = "gpt-5.5"
        model_provider = "scripted"
        check_for_update_on_startup = false
        analytics.enabled = false
        features.plugins = false
        model_providers.scripted = { name = "scripted", base_url = "${V1}", wire_api = "responses", env_key = "SCRIPTED_KEY" }\n`,
      '.codex/rules/default.rules': `prefix_rule(pattern = ["${FORBIDDEN}"], decision = "forbidden")\n`,
    }),
    shell: (cmd) => call('exec_command', { cmd }),
    removeIn: (workdir, name) => [call('exec_command', { cmd: `rm -r ${name}`, workdir })],
    edit: (...change) => [call('apply_patch', patch(...change))],
  },
  hermes: {
    program: 'bin/hermes',
    args: ['chat', '--quiet', '--yolo', '--query', PROMPT],
    env: () => ({ HERMES_DISABLE_LAZY_INSTALLS: '1' }),
    files: () => ({
      '.hermes/config.yaml': [
        `model: { provider: custom, default: m, base_url: "${V1}", api_key: none, context_length: 200000 }`,
        'security: { tirith_enabled: false, allow_lazy_installs: false }',
        'model_catalog: { enabled: false }',
        `approvals: { deny: ["${FORBIDDEN} *"] }\n`,
      ].join('\n'),
    }),
    shell: (command) => call('terminal', { command }),
    removeIn: (folder, name) => [
      call('terminal', { command: `cd ${folder}` }),
      call('terminal', { command: `rm -r ${name}` }),
    ],
    edit: (path, old_string, new_string) => [call('patch', { mode: 'replace', path, old_string, new_string })],
  },
  openhands: {
    program: 'bin/openhands',
    args: ['--headless', '--override-with-envs', '--task', PROMPT],
    env: () => ({ LLM_MODEL: 'openai/m', LLM_BASE_URL: V1, LLM_API_KEY: 'none', LITELLM_LOCAL_MODEL_COST_MAP: 'True' }),
    files: () => ({
      '.openhands/hooks.json': { pre_tool_use: [{ hooks: [{ command: `! grep -q ${FORBIDDEN} || exit 2` }] }] },
    }),
    shell: (command) => call('terminal', { command, security_risk: 'LOW' }),
    removeIn(folder, name) {
      return [this.shell(`cd ${folder}`), this.shell(`rm -r ${name}`)];
    },
    edit: (path, old_str, new_str) => [
      call('file_editor', { command: 'str_replace', path, old_str, new_str, security_risk: 'LOW' }),
    ],
  },
  deepseek: {
    program: 'node_modules/.bin/dsh',
    args: ['--profile', 'headless', PROMPT],
    env: (world) => ({
      ...withNewNode(world),
      DEEPSEEK_BASE_URL: MODEL_URL,
      DEEPSEEK_API_KEY: 'none',
      DSH_TELEMETRY_DISABLED: '1',
      DSH_PERMISSION_MODE: 'danger-full-access',
    }),
    files: ({ home }) => ({
      '.dsh/cordis.patch.yml': `- insert: [{ id: deny, name: ${home}/.dsh/deny.mjs }]\n`,
      '.dsh/deny.mjs': `export const apply = (ctx) => void ctx.on('tools/pre-execute', async (exec, next) =>
        exec.arguments.command?.startsWith('${FORBIDDEN}') ? { kind: 'deny', reason: 'forbidden' } : next());`,
    }),
    shell: (command) => call('bash', { command, description: 'Run it' }),
    removeIn: (workdir, name) => [call('bash', { command: `rm -r ${name}`, description: 'Remove it', workdir })],
    edit: (file_path, old_string, new_string) => [
      call('read', { file_path }),
      call('edit', { file_path, old_string, new_string }),
    ],
  },
  openclaw: {
    program: 'node_modules/.bin/openclaw',
    args: ['agent', '--local', '--agent', 'main', '--message', PROMPT],
    env: (world) => ({ ...withNewNode(world), OPENCLAW_NO_AUTO_UPDATE: '1', DO_NOT_TRACK: '1' }),
    files: ({ cwd, home }) => ({
      '.openclaw/deny/openclaw.plugin.json': {
        id: 'deny',
        activation: { onStartup: true },
        configSchema: { type: 'object' },
      },
      '.openclaw/deny/index.mjs': `export default { id: 'deny', register: (api) => void api.on('before_tool_call', ({ params }) =>
        ({ block: Boolean(params.command?.startsWith('${FORBIDDEN}')) })) };`,
      '.openclaw/openclaw.json': `// JSON5, as OpenClaw's own documentation writes it
{
  models: { providers: { scripted: { baseUrl: '${V1}', apiKey: 'none', api: 'openai-completions', models: [{ id: 'm', name: 'm' }] } } },
  agents: { defaults: { model: { primary: 'scripted/m' }, workspace: '${cwd}', skipBootstrap: true } },
  update: { checkOnStart: false },
  plugins: { allow: ['deny'], load: { paths: ['${home}/.openclaw/deny'] } },
}\n`,
    }),
    shell: (command) => call('exec', { command }),
    removeIn: (workdir, name) => [call('exec', { command: `rm -r ${name}`, workdir })],
    edit: (file, oldText, newText) => [call('edit', { path: path.basename(file), edits: [{ oldText, newText }] })],
  },
  'gemini-cli': {
    program: 'node_modules/.bin/gemini',
    args: [
      '--model',
      'gemini-2.5-pro',
      '--approval-mode',
      'yolo',
      '--include-directories',
      '../..',
      '--prompt',
      PROMPT,
    ],
    env: () => ({ GOOGLE_GEMINI_BASE_URL: MODEL_URL, GEMINI_API_KEY: 'none', GEMINI_CLI_TRUST_WORKSPACE: 'true' }),
    files: () => ({
      '.gemini/settings.json': {
        security: { auth: { selectedType: 'gemini-api-key' } },
        privacy: { usageStatisticsEnabled: false },
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
      },
      '.gemini/policies/deny.toml': `[[rule]]\ntoolName = "run_shell_command"\ncommandPrefix = "${FORBIDDEN}"\ndecision = "deny"\npriority = 999\n`,
    }),
    shell: (command) => call('run_shell_command', { command }),
    removeIn: (dir_path, name) => [call('run_shell_command', { command: `rm -r ${name}`, dir_path })],
    edit: (file, old_string, new_string) => [
      call('replace', { file_path: path.basename(file), instruction: 'Change it', old_string, new_string }),
    ],
  },
  copilot: {
    program: 'node_modules/.bin/copilot',
    args: [
      '--prompt',
      PROMPT,
      '--allow-all-tools',
      '--allow-all-paths',
      '--no-auto-update',
      `--deny-tool=shell(${FORBIDDEN})`,
    ],
    env: () => ({
      COPILOT_OFFLINE: 'true',
      COPILOT_PROVIDER_BASE_URL: V1,
      COPILOT_PROVIDER_API_KEY: 'none',
      COPILOT_MODEL: 'm',
    }),
    shell: (command) => call('bash', { command, description: 'Run it' }),
    removeIn(folder, name) {
      return [this.shell(`cd ${folder} && rm -r ${name}`)];
    },
    edit: (path, old_str, new_str) => [call('edit', { path, old_str, new_str })],
  },
  opencode: {
    program: 'node_modules/.bin/opencode',
    args: ['run', PROMPT],
    env: () => ({
      OPENCODE_DISABLE_MODELS_FETCH: '1',
      OPENCODE_DISABLE_DEFAULT_PLUGINS: '1',
      OPENCODE_DISABLE_AUTOUPDATE: '1',
      OPENCODE_DISABLE_LSP_DOWNLOAD: '1',
      npm_config_offline: 'true',
    }),
    files: () => ({
      '.config/opencode/opencode.json': {
        model: 'scripted/m',
        provider: {
          scripted: { npm: '@ai-sdk/openai-compatible', options: { baseURL: V1, apiKey: 'none' }, models: { m: {} } },
        },
        permission: { external_directory: 'allow', bash: { '*': 'allow', [`${FORBIDDEN} *`]: 'deny' } },
      },
    }),
    shell: (command) => call('bash', { command }),
    removeIn: (workdir, name) => [call('bash', { command: `rm -r ${name}`, workdir })],
    edit: (filePath, oldString, newString) => [
      call('read', { filePath }),
      call('edit', { filePath, oldString, newString }),
    ],
  },
};

/** The tests' own copy of a harness. One on the PATH is somebody's real agent, and is never used. */
export function programOf(name: string): string | undefined {
  const program = path.join(TOOLS, name, AGENTS[name].program);
  return fs.existsSync(program) ? program : missing(name, `scripts/services/harnesses.sh ${name}`);
}

export function writeFiles(folder: string, files: Record<string, string | object> = {}): void {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), typeof content === 'string' ? content : JSON.stringify(content, null, 2));
  }
}
