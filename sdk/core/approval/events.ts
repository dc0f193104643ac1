import type { Env } from '../../system/doors/door.ts';

/** The events that a harness sends only for a call that it ran. The others also follow a call that was refused. */
const SENT_IF_RUN: Readonly<Record<string, readonly string[]>> = {
  'claude-code': ['PostToolUse', 'PostToolUseFailure'],
  codex: ['PostToolUse'],
  copilot: ['PostToolUse'],
  cursor: ['postToolUse'],
  'gemini-cli': ['AfterTool'],
  opencode: ['tool.execute.after'],
  openhands: ['PostToolUse'],
};

/**
 * Whether the person may still refuse the call that a pre hook reports. Only Claude Code and Codex tell a hook that they
 * ask nobody. For another harness the user says so, in the environment that the agent starts with.
 */
export function isRefusable(payload: unknown, env: Env): boolean {
  return Object(payload).permission_mode !== 'bypassPermissions' && env.UNREGRET_APPROVED !== '1';
}

/** Whether a post hook's event proves that the call was allowed to run. */
export function provesRun(harness: string, payload: unknown): boolean {
  const { hook_event_name, event_type } = Object(payload);
  return SENT_IF_RUN[harness]?.includes(hook_event_name ?? event_type) ?? false;
}
