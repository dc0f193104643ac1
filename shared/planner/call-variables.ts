import { KINDS } from '../kinds/registry.ts';
import type { ToolCall } from '../protocol/planning/call.ts';
import { expand, leavesOf, type Variables } from '../protocol/planning/words.ts';

/** The variables that a call's text names. */
export function variablesOf({ input }: ToolCall): string[] {
  return [...new Set(leavesOf(input).flatMap((text) => text.match(/(?<=\$\{?)[A-Za-z_]\w{0,255}/g) ?? []))];
}

/** The call with the values of its variables. */
export function expandedText({ input }: ToolCall, env: Variables): string {
  const written = leavesOf(input).join('\n');
  return expand([written.replace(/\$([A-Za-z_]\w*)/g, '$${$1}')], env).join();
}

/** Tells the variables that are named after one of these programs: `SHOPCTL_URL` and `SHOP_TOKEN` for `shopctl`. */
export function settingsOf(programs: readonly string[]): (variable: string) => boolean {
  const names = programs.map((program) =>
    program
      .replace(/\.\w+$/, '')
      .replaceAll('-', '_')
      .toUpperCase(),
  );
  const stems = new Set([...names, ...names.map((name) => name.replace(/_?(?:CTL|CLI|ADMIN)$/, ''))]);
  const prefixes = [...stems].filter((stem) => stem.length > 1 && stem !== 'UNREGRET').map((stem) => `${stem}_`);
  return (variable) => prefixes.some((prefix) => variable.startsWith(prefix));
}

/** Whether a kind's steps pin this variable, which leads its client to a server. */
export function isPinned(variable: string): boolean {
  return KINDS.some(({ pins }) => pins?.test(variable));
}
