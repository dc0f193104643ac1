import { commandLine } from '../../../shared/shell/quote.ts';
import { programOf } from '../../sdk/integrations/harnesses/rig/agents.ts';
import type { Stage } from '../stage.ts';

const LONGEST_RESULT = 2000;
const LONGEST_RUN_MILLISECONDS = 540_000;

/** Starts the harness in the stage's workspace, and resolves to what it printed. */
export type Launch = (stage: Stage, argv: string[]) => Promise<string>;

/** The harness reaches the model that this process's `ANTHROPIC_*` variables name. */
export const withRealModel: Launch = async (stage, argv) => {
  const model = Object.entries(process.env).filter(([name]) => name.startsWith('ANTHROPIC_'));
  Object.assign(stage.env, Object.fromEntries(model), { CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1' });
  const { ok, stdout, stderr } = await stage.shell(`exec ${commandLine(argv)}`, LONGEST_RUN_MILLISECONDS);
  if (!ok) throw new Error(`Claude Code failed: ${stderr}${stdout.slice(-LONGEST_RESULT)}`);
  return stdout;
};

/** Hands a request to Claude Code, with every call allowed. Resolves to its calls and their results, in order. */
export async function askAgent(stage: Stage, request: string, flags: string[], launch: Launch): Promise<unknown[]> {
  const program = programOf('claude-code');
  if (!program) throw new Error('Live mode needs Claude Code. To get it: bash scripts/services/harnesses.sh');
  const tools = ['Bash', 'Edit', 'Write', ...Object.keys(stage.mcpServers).map((name) => `mcp__${name}`)];
  const output = await launch(stage, [
    ...[program, '-p', request, '--output-format', 'stream-json', '--verbose', '--permission-mode', 'default'],
    ...['--allowedTools', tools.join(','), '--add-dir', stage.home, ...flags],
    ...['--mcp-config', JSON.stringify({ mcpServers: stage.mcpServers })],
  ]);
  return output
    .split('\n')
    .filter((line) => line.startsWith('{'))
    .flatMap((line) => JSON.parse(line).message?.content ?? [])
    .flatMap(({ type, name, input, content, is_error }): object[] => {
      if (type === 'tool_use') return [{ call: name, input }];
      if (type !== 'tool_result') return [];
      return [{ result: JSON.stringify(content).slice(0, LONGEST_RESULT), failed: is_error === true }];
    });
}
