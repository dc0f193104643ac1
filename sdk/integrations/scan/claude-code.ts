import path from 'node:path';
import * as z from 'zod';
import { system } from '../../system/os/index.ts';
import { places, tools } from '../harnesses/claude-code.ts';
import { Arguments, toCall } from '../harnesses/dialect/tools.ts';
import type { Happening, TranscriptFormat } from './transcript.ts';

const BOOKKEEPING =
  /^(?:summary|system|attachment|progress|queue-operation|file-history-[\w-]+|api-request[\w-]*|last-prompt|cost-state|call-started|tools-used|atis-latch|(?:custom|ai)-title|permission-mode)$/;
/** How a version without `permissionDecision` says that a call was not run. */
const REFUSAL = /^(?:Permission (?:to|for) |The user doesn't want|<tool_use_error>|PreToolUse:)/;

const Block = z.looseObject({ type: z.string() });
const Message = z.object({
  cwd: z.string().transform(system.fromNative),
  timestamp: z.string(),
  message: z.object({ content: z.union([z.string(), z.array(Block)]) }),
  permissionDecision: z.object({ decision: z.string() }).optional().catch(undefined),
});
const ToolUse = z.object({ id: z.string(), name: z.string(), input: Arguments });

export const claudeCode: TranscriptFormat = {
  folders: (env) => [path.join(places.folder(env), 'projects')],

  reader(env) {
    let root: string | undefined;
    return (line) => {
      if (line.type !== 'assistant' && line.type !== 'user') return BOOKKEEPING.test(line.type) ? [] : undefined;
      const { cwd, timestamp: at, message, permissionDecision } = Message.parse(line);
      root ??= cwd;
      const happenings: Happening[] = [];
      for (const block of typeof message.content === 'string' ? [] : message.content) {
        if (block.type === 'tool_use') {
          const { id, name, input } = ToolUse.parse(block);
          const call = toCall({ harness: 'claude-code', name, input, cwd, env }, tools);
          happenings.push({ id, made: { call, root, at } });
        } else if (block.type === 'tool_result') {
          const refused = permissionDecision?.decision === 'reject' || REFUSAL.test(String(block.content));
          happenings.push({ answered: String(block.tool_use_id), refused: refused && block.is_error === true });
        }
      }
      return happenings;
    };
  },
};
