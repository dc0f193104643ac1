import { Redactor } from '../../shared/privacy/redact.ts';
import type { ToolCall } from '../../shared/protocol/planning/call.ts';
import type { Gap } from '../../shared/protocol/planning/gap.ts';
import type { Env } from '../system/doors/door.ts';

const MOST_CHARACTERS = 300;

/** A call in one line, without its secrets. */
export function titleOf(call: ToolCall, env: Env): string {
  return oneLine(new Redactor(env).mask(textOf(call)));
}

export function oneLine(text: string): string {
  const line = text.trim().replace(/\s+/g, (space) => (space.includes('\n') ? ' ⏎ ' : space));
  return line.length > MOST_CHARACTERS ? `${line.slice(0, MOST_CHARACTERS - 1)}…` : line;
}

/** The whole call without its secrets, if its title is cut short or joins its lines. */
export function textBeyondTitle(call: ToolCall, env: Env): string | undefined {
  const text = textOf(call).trim();
  return text.length > MOST_CHARACTERS || text.includes('\n') ? new Redactor(env).mask(text) : undefined;
}

function textOf({ tool, input }: ToolCall): string {
  if (tool === 'shell') return String(input.command);
  if (tool === 'edit') return `edit ${[input.paths].flat().join(' ')}`;
  if (tool === 'mcp') return `${input.server}: ${input.name} ${JSON.stringify(input.arguments ?? {})}`;
  if (tool === 'browser' && input.method && input.url) return `browser: ${input.method} ${input.url}`;
  return `${tool} ${JSON.stringify(input)}`;
}

/** For text about a call that people and agents see. A secret that the call gives away is hidden wherever it appears. */
export function maskFor({ input }: ToolCall, env: Env): (text: string) => string {
  const redactor = new Redactor(env);
  redactor.hide(input);
  return (text) => redactor.mask(text);
}

/** Masks secrets in gap messages, which may quote the call or a program's error about it. */
export function maskGaps(gaps: Gap[], call: ToolCall, env: Env): Gap[] {
  if (gaps.length === 0) return [];
  const mask = maskFor(call, env);
  return gaps.map((gap) => ({ ...gap, message: mask(gap.message) }));
}
