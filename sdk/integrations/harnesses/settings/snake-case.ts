/** An event's name as Codex and OpenHands also spell it: `PreToolUse` as `pre_tool_use`. */
export function snakeCase(name: string): string {
  return name.replace(/\B[A-Z]/g, '_$&').toLowerCase();
}
