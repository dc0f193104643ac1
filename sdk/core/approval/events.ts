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
  vscode: ['PostToolUse'],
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
  const { hook_event_name, event_type, toolResult } = Object(payload);
  // Copilot's own events have no name. Only its post event holds a result.
  const event = hook_event_name ?? event_type ?? (toolResult?.resultType === 'success' && 'PostToolUse');
  return SENT_IF_RUN[harness]?.includes(event) ?? false;
}

/** Whether a post hook's event may follow a call that was refused. Our plug-ins say `succeeded` of one that was not. */
export function mayFollowRefusal(harness: string, payload: unknown): boolean {
  return !provesRun(harness, payload) && Object(payload).succeeded !== true;
}
