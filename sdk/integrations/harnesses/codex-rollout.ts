import fs from 'node:fs';
import path from 'node:path';
import * as z from 'zod';
import { AbsolutePath } from '../../../shared/protocol/planning/call.ts';
import { bytesAt } from '../../system/disk/text-files.ts';
import { system } from '../../system/os/index.ts';

/**
 * Before 0.166, Codex's events leave out a command's `workdir`. Its rollout, the transcript that the event names, has
 * the model's call by the time that the hook runs.
 */

const FIRST_WITH_WORKDIR = 166;
const HEAD_BYTES = 16 << 10;
const TAIL_BYTES = 4 << 20;

const Call = z.object({
  payload: z.object({ type: z.literal('function_call'), call_id: z.string(), arguments: z.string() }),
});
const Arguments = z.object({ workdir: z.string().nullish() });
const Turn = z.object({
  type: z.literal('turn_context'),
  payload: z.object({ cwd: z.string().transform(system.fromNative).pipe(AbsolutePath) }),
});

/** The folder in which a command will run, or nothing if neither the event nor the rollout tells. */
export function folderOfCommand(rollout: string, id: string, cwd: string): string | undefined {
  try {
    const [, major, minor] = /"cli_version":\s*"(\d+)\.(\d+)/.exec(String(bytesAt(rollout, 0, HEAD_BYTES))) ?? [];
    if (Number(major) > 0 || Number(minor) >= FIRST_WITH_WORKDIR) return cwd;
    const tail = bytesAt(rollout, Math.max(0, fs.statSync(rollout).size - TAIL_BYTES), TAIL_BYTES);
    const lines = String(tail).split('\n');
    const call = lastOf(Call, lines, JSON.stringify(id));
    if (call?.payload.call_id !== id) return undefined;
    const { workdir } = Arguments.parse(JSON.parse(call.payload.arguments));
    // A newer Codex may have resumed the session, and then `cwd` is no longer the turn's.
    return workdir ? path.resolve(lastOf(Turn, lines, '"turn_context"')?.payload.cwd ?? cwd, workdir) : cwd;
  } catch {
    return undefined;
  }
}

function lastOf<Schema extends z.ZodType>(schema: Schema, lines: string[], sign: string): z.output<Schema> | undefined {
  // The first line and the last may be cut short.
  for (const line of lines.filter((one) => one.includes(sign) && /^\{.*\}\r?$/s.test(one)).reverse()) {
    const { data } = schema.safeParse(JSON.parse(line));
    if (data) return data;
  }
  return undefined;
}
