import path from 'node:path';
import * as z from 'zod';
import { commandLine } from '../../../shared/shell/quote.ts';
import { system } from '../../system/os/index.ts';
import { places, tools } from '../harnesses/codex.ts';
import { Arguments, toCall, type Use } from '../harnesses/dialect/tools.ts';
import type { TranscriptFormat } from './transcript.ts';

const BOOKKEEPING = ['event_msg', 'compacted', 'token_usage_record', 'world_state'];
const SHELLS = ['exec_command', 'shell', 'shell_command', 'container.exec'];
const REFUSAL = /^(?:\w+ failed: .*Rejected\(|(?:exec command|patch) rejected|Command blocked by)/;

const Place = z.object({ payload: z.object({ cwd: z.string().transform(system.fromNative) }) });
const Item = z.object({ timestamp: z.string(), payload: z.looseObject({ type: z.string() }) });
const Called = z.object({ call_id: z.string(), name: z.string().default('shell'), namespace: z.string().nullish() });
const Command = z.union([z.string(), z.array(z.string()).transform((words) => commandLine(words))]);

export const codex: TranscriptFormat = {
  folders: (env) => ['sessions', 'archived_sessions'].map((name) => path.join(places.folder(env), name)),

  reader(env) {
    let [root, cwd]: (string | undefined)[] = [];
    return (line) => {
      if (line.type === 'session_meta' || line.type === 'turn_context') {
        cwd = Place.parse(line).payload.cwd;
        root ??= cwd;
        return [];
      }
      if (line.type !== 'response_item') return BOOKKEEPING.includes(line.type) ? [] : undefined;
      const { timestamp: at, payload } = Item.parse(line);
      if (payload.type.endsWith('_output')) {
        return [{ answered: String(payload.call_id), refused: REFUSAL.test(String(payload.output)) }];
      }
      const input = argumentsOf(payload);
      if (!input) return [];
      if (!root || !cwd) throw new Error('the session has not said where it runs');
      const { call_id: id, name, namespace } = Called.parse(payload);
      const tool = namespace?.startsWith('mcp__') ? `${namespace.replace(/__$/, '')}__${name}` : name;
      const call = toCall({ harness: 'codex', env, ...asHooked(tool, input, cwd) }, tools);
      return [{ id, made: { call, root, at } }];
    };
  },
};

function argumentsOf(payload: Arguments): Arguments | undefined {
  if (payload.type === 'function_call') return Arguments.parse(JSON.parse(String(payload.arguments)));
  if (payload.type === 'custom_tool_call') return { input: payload.input };
  return payload.type === 'local_shell_call' ? Arguments.parse(payload.action) : undefined;
}

/** A transcript has the model's names for tools, and the adapter knows those that hooks get. */
function asHooked(name: string, input: Arguments, cwd: string): Pick<Use, 'name' | 'input' | 'cwd'> {
  if (name === 'apply_patch') return { name, input: { command: input.input }, cwd };
  // With no input, `write_stdin` only waits for output.
  if (name === 'write_stdin' && !input.chars) return { name: 'wait_agent', input, cwd };
  if (!SHELLS.includes(name)) return { name, input, cwd };
  const folder = path.resolve(cwd, String(input.workdir ?? input.working_directory ?? '.'));
  return { name: 'Bash', input: { command: Command.parse(input.cmd ?? input.command) }, cwd: folder };
}
