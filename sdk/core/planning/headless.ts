import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import type { ModelPrompt } from '../../../shared/protocol/planning/plan.ts';
import type { Door } from '../../system/doors/door.ts';

/**
 * Asks a harness's model once, under the person's own sign-in, with no tools, hooks or MCP servers and no saved session.
 * The door's folder is empty and may be written to. Throws if there is no answer.
 */
export type Headless = (door: Door, prompt: Omit<ModelPrompt, 'seconds'>) => Promise<{ text: string; tokens: number }>;

const Count = z.int().min(0).default(0);
const ClaudeResult = z.object({
  is_error: z.literal(false),
  result: z.string(),
  usage: z.object({
    input_tokens: Count,
    output_tokens: Count,
    cache_creation_input_tokens: Count,
    cache_read_input_tokens: Count,
  }),
});

const claudeCode: Headless = async (door, { instructions, input }) => {
  // `--bare` would also leave out the subscription's sign-in.
  const bare = ['--safe-mode', '--tools', '', '--strict-mcp-config', '--no-session-persistence', '--max-turns', '1'];
  const argv = ['claude', '--print', ...bare, '--output-format', 'json', `--system-prompt=${instructions}`];
  // With the setting `verbose`, the result is the last of a list of messages.
  const { result, usage } = ClaudeResult.parse([JSON.parse(await outputOf(door, argv, input))].flat().at(-1));
  return { text: result, tokens: Object.values(usage).reduce((sum, count) => sum + count) };
};

/** Codex takes a model's tools from its catalog, whatever the features say. */
const NO_MODEL_TOOLS = {
  shell_type: 'disabled',
  apply_patch_tool_type: null,
  tool_mode: null,
  multi_agent_version: null,
  supports_search_tool: false,
  experimental_supported_tools: [],
};
const CODEX_SETTINGS = [
  'approval_policy="never"',
  'notify=[]',
  'tools.experimental_request_user_input.enabled=false',
  'web_search="disabled"',
  'project_doc_max_bytes=0',
  'skills.include_instructions=false',
  'include_environment_context=false',
  'include_permissions_instructions=false',
];
/** The features by which Codex signs in and reaches its model. Every other one that is on is turned off. */
const REACHES_MODEL = /auth|identity|proxy|api_key/;
const Catalog = z.looseObject({ models: z.array(z.looseObject({})) });
const Servers = z.array(z.object({ name: z.string() }));
const CodexEvent = z.object({
  item: z.object({ type: z.string(), text: z.string().optional() }).optional(),
  usage: z.object({ input_tokens: Count, output_tokens: Count }).optional(),
});

/** Codex has no option for "no tools", and refuses a name that it does not know, so it is asked what there is to turn off. */
const codex: Headless = async (door, { instructions, input }) => {
  const about = (...words: string[]): Promise<string> => outputOf(door, ['codex', ...words]);
  // Codex is asked one thing at a time: on a first start, each process would set up its folder.
  const features = (await about('features', 'list')).matchAll(/^(\S+) +(?!removed| ).* true$/gm);
  const off = Array.from(features, ([, name = '']) => name).filter((name) => !REACHES_MODEL.test(name));
  const disabled = off.flatMap((name) => ['--disable', name]);
  const servers = Servers.parse(JSON.parse(await about('mcp', 'list', '--json', ...disabled)));
  const catalog = Catalog.parse(JSON.parse(await about('debug', 'models')));

  const written = (name: string, text: string): string => {
    fs.writeFileSync(path.join(door.cwd, name), text);
    return JSON.stringify(path.join(door.cwd, name));
  };
  const models = catalog.models.map((model) => ({ ...model, ...NO_MODEL_TOOLS }));
  const settings = [
    ...CODEX_SETTINGS,
    `model_catalog_json=${written('models.json', JSON.stringify({ ...catalog, models }))}`,
    `model_instructions_file=${written('instructions.md', instructions)}`,
    `mcp_servers={${servers.map(({ name }) => `${JSON.stringify(name)}={enabled=false}`).join()}}`,
  ];
  const options = ['--ephemeral', '--skip-git-repo-check', '--json', '--sandbox', 'read-only', ...disabled];
  const argv = ['codex', 'exec', ...options, ...settings.flatMap((setting) => ['-c', setting]), '-'];
  const lines = (await outputOf(door, argv, input)).trim().split('\n');
  const events = lines.map((line) => CodexEvent.parse(JSON.parse(line)));
  const text = events.findLast(({ item }) => item?.type === 'agent_message')?.item?.text;
  const usage = events.at(-1)?.usage;
  if (text === undefined || !usage) throw new Error('codex gave no answer');
  return { text, tokens: usage.input_tokens + usage.output_tokens };
};

/** By the harness's name in a call. */
export const HEADLESS: Readonly<Record<string, Headless>> = { 'claude-code': claudeCode, codex };

async function outputOf(door: Door, argv: string[], input = ''): Promise<string> {
  const { status, stdout, stderr } = await door.run(argv, { input });
  if (status !== 0) throw new Error(`${argv[0]} exited with ${status}: ${stderr.trim()}`);
  return stdout.toString();
}
