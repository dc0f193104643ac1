import type { ToolCall } from '../protocol/planning/call.ts';
import { leavesOf } from '../protocol/planning/words.ts';
import { textOf } from '../shell/arg.ts';
import type { Findings } from '../shell/findings.ts';
import { ANY_VALUE } from './organisation-rules/like.ts';
import type { Subject } from './organisation-rules/match.ts';

const MOST_SUBJECTS = 64;

/** With this anywhere in a call, the agent says that it destroys something. */
export const MARKER = '[BACKUP NEEDED]';

export function isMarked({ input }: ToolCall): boolean {
  return leavesOf(input).some((text) => text.includes(MARKER));
}

/**
 * What an organisation's rules can match in an opaque call. `whole` says that nothing else made it opaque. Finding the
 * variables that the call sets for a command may take more facts, so that is done only `withVariables`.
 */
export function subjectsOf(
  call: ToolCall,
  { suspects }: Findings,
  withVariables: boolean,
): { subjects: Subject[]; whole: boolean } {
  if (call.tool !== 'shell') return { subjects: [toolSubject(call)], whole: true };
  const subjects = [...suspects].slice(0, MOST_SUBJECTS).flatMap((suspect) => {
    if (!suspect?.cwd) return [];
    const { program, args, cwd, door } = suspect;
    const set = Array.from(withVariables ? (suspect.assigned ?? []) : [], ([name, value]) => [
      name,
      value === undefined ? ANY_VALUE : value,
    ]);
    return {
      program,
      args: args.map((arg) => textOf(arg) ?? null),
      cwd,
      ...(door.length > 0 && { door }),
      ...(set.length > 0 && { assigned: Object.fromEntries(set) }),
    };
  });
  return { subjects, whole: subjects.length === suspects.size };
}

/** An MCP tool is `server/name`. */
function toolSubject({ tool, input, cwd }: ToolCall): Subject {
  if (tool !== 'mcp') return { tool, input, cwd };
  const given = typeof input.arguments === 'object' ? input.arguments : undefined;
  return { tool: `${input.server}/${input.name}`, input: { ...given }, cwd };
}
