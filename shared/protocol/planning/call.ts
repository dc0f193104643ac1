import * as z from 'zod';

export const AbsolutePath = z.string().max(4096).startsWith('/', 'must be an absolute path');

/**
 * One tool call, in the same terms for every harness.
 *
 * | `tool`  | `input`                       |
 * |---------|-------------------------------|
 * | `shell` | `{ command }`                 |
 * | `edit`  | `{ paths, recursive? }`       |
 * | `read`  | anything; known not to write  |
 * | `mcp`   | `{ server, name, arguments }` |
 *
 * Any other name is a tool that no rule knows.
 */
export const ToolCall = z
  .object({
    tool: z.string().min(1).max(200),
    input: z.record(z.string(), z.unknown()),
    cwd: AbsolutePath,
    id: z.string().max(200).optional().meta({ description: 'Pairs the events before and after the call.' }),
    session: z.string().max(200).optional(),
    agent: z.string().max(200).optional().meta({ description: 'The subagent that made the call, within its session.' }),
    harness: z.string().max(64).optional(),
    background: z.boolean().optional().meta({ description: 'The call goes on after the harness reports it done.' }),
    cwdUncertain: z
      .boolean()
      .optional()
      .meta({ description: 'The harness did not tell the folder, so `cwd` is a guess.' }),
  })
  .superRefine((call, context) => {
    const schema = call.tool === 'shell' ? ShellInput : call.tool === 'edit' ? EditInput : undefined;
    for (const { path, message } of schema?.safeParse(call.input).error?.issues ?? []) {
      context.addIssue({ code: 'custom', path: ['input', ...path], message });
    }
  })
  .meta({ id: 'ToolCall' });
export type ToolCall = z.infer<typeof ToolCall>;

export const ShellInput = z.object({ command: z.string() });

export const EditInput = z.object({
  paths: z.array(z.string().min(1).max(4096)).min(1),
  recursive: z.boolean().optional(),
});
