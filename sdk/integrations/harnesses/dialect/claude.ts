// The events and answers that Claude Code defined and that other harnesses took over.
import * as z from 'zod';
import { parse } from '../../../../shared/protocol/parse.ts';
import { AbsolutePath } from '../../../../shared/protocol/planning/call.ts';
import type { Env } from '../../../system/doors/door.ts';
import type { HookEvent, HookReply } from '../harness.ts';
import { answer } from './reply.ts';
import { Arguments, EVENT, shorten, type Tool, type Tools, toCall } from './tools.ts';

const Named = z.object({ hook_event_name: z.string() });
const Prompt = z.object({ session_id: z.string(), prompt: z.string(), cwd: AbsolutePath.optional().catch(undefined) });
const ToolEvent = z.object({
  cwd: AbsolutePath,
  tool_name: z.string().min(1),
  tool_input: Arguments,
  tool_use_id: z.string().nullish(),
  session_id: z.string().nullish(),
  agent_id: z.string().nullish(),
  tool_response: z.unknown().optional(),
  duration_ms: z.number().min(0).optional().catch(undefined),
});

/** The end of a background command arrives as a prompt, but the user has said nothing. */
const NOTIFICATION = /^<(task-|system_)notification>/;

/** What each of a harness's events means. These are also the events to install a hook for. */
export type Events = Readonly<Record<string, Exclude<HookEvent['type'], 'other'>>>;

export interface Dialect {
  harness: string;
  events: Events;
  tools: Tools;
  otherwise?: Tool;
  /** The folder in which the agent started. */
  root?: string;
  /** Matches the result of a tool that the harness stopped waiting for, and left running. */
  stillRunning?: z.ZodType;
}

export function parseEvent(payload: unknown, env: Env, dialect: Dialect): HookEvent {
  const { harness, events, root } = dialect;
  const name = parse(Named, payload, EVENT).hook_event_name;
  const type = Object.hasOwn(events, name) ? events[name] : undefined;
  if (!type) return { type: 'other' };
  if (type === 'start') return { type };
  if (type === 'prompt') {
    const { session_id, prompt, cwd } = parse(Prompt, payload, EVENT);
    return NOTIFICATION.test(prompt) ? { type: 'other' } : { type, session: shorten(session_id), text: prompt, cwd };
  }
  const event = parse(ToolEvent, payload, EVENT);
  const ids = { id: event.tool_use_id, session: event.session_id, agent: event.agent_id };
  const use = { harness, env, name: event.tool_name, input: event.tool_input, cwd: event.cwd, ...ids };
  const call = toCall(use, dialect.tools, dialect.otherwise);
  if (dialect.stillRunning?.safeParse(event.tool_response).success) call.background = true;
  if (type === 'after') return { type, call, lasted: event.duration_ms };
  return root?.startsWith('/') ? { type, call, root } : { type, call };
}

/** The event as an object, for an adapter that has to rename or add fields first. */
export function fieldsOf(payload: unknown): Arguments {
  return parse(Arguments, payload, EVENT);
}

/** VS Code also runs the hooks of Claude Code and Copilot CLI. Only it sends a time with a transcript or a call's id. */
export function isFromVsCode(payload: unknown): boolean {
  const event = fieldsOf(payload);
  const isOwn = ['tool_use_id', 'transcript_path', 'hookEventName'].some((field) => field in event);
  return isOwn && 'timestamp' in event && !('permission_mode' in event);
}

export function preToolUse(output: object): HookReply {
  return answer({ hookSpecificOutput: { hookEventName: 'PreToolUse', ...output } });
}

/** The tool's arguments with another command in place of the call's own. */
export function withCommand(payload: unknown, command: string): Arguments {
  return { ...parse(ToolEvent.pick({ tool_input: true }), payload, EVENT).tool_input, command };
}
