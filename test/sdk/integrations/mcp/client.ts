import { Client } from '@modelcontextprotocol/sdk/client/index.js';
import { StdioClientTransport } from '@modelcontextprotocol/sdk/client/stdio.js';
import { onTestFinished } from 'vitest';
import { needs } from '../../../support/programs.ts';
import { CLI, type World } from '../../../support/world.ts';

const HOW = 'bash scripts/services/mcp.sh';
export const filesystem = needs('mcp-server-filesystem', HOW);
export const memory = needs('mcp-server-memory', HOW);

/** The official client, connected to the built command as a harness would connect it. */
export async function connect(
  world: World,
  args: string[],
  env = {},
  client = new Client({ name: 'a', version: '1' }),
) {
  const server = { command: process.execPath, args: [CLI, 'mcp', ...args], cwd: world.cwd };
  await client.connect(new StdioClientTransport({ ...server, env: { ...world.env, ...env }, stderr: 'ignore' }));
  onTestFinished(() => client.close());
  const attempt = async (name: string, input = {}, _meta?: Record<string, unknown>) => {
    const { content, isError = false } = await client.callTool({ name, arguments: input, _meta });
    return { isError, text: content[0].text as string };
  };
  const call = async (...request: Parameters<typeof attempt>) => {
    const { isError, text } = await attempt(...request);
    if (isError) throw new Error(text);
    return text;
  };
  return { client, attempt, call, json: (...request: Parameters<typeof attempt>) => call(...request).then(JSON.parse) };
}

/** Makes a call between Claude Code's two hook events about it. */
export async function hooked<T>(world: World, tool: string, input: object, make: (meta) => T, session = 'session') {
  const id = `toolu_${Math.random()}`;
  const fields = { tool_name: tool, tool_input: input, tool_use_id: id, session_id: session };
  const { stdout: answer } = world.hook('PreToolUse', '', fields);
  const result = await make({ 'claudecode/toolUseId': id });
  world.hook('PostToolUse', '', fields);
  return { answer, result };
}
