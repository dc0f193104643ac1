import type { ServerDatabase } from '../../protocol/servers/database.ts';
import type { Launch, WrappedServer } from '../../protocol/servers/mcp.ts';
import type { Findings } from '../../shell/findings.ts';
import type { Inquiry } from '../../shell/inquiry.ts';

/** What the tools of one MCP server do. A tool that is not listed is opaque. */
export interface ServerRule {
  /** The server's self-reported name, which only the proxy sees. */
  product: string;
  /** The names that users give it, which is all that a hook sees. */
  names: RegExp;
  /** A word of the command that starts it, which counts for more than its name. */
  programs?: RegExp;
  /** The variables that its rules read in `launch.env`. No other leaves the machine. */
  variables?: RegExp;
  reads: readonly string[];
  writes: Readonly<Record<string, ToolRule>>;
  /** Variables that say where its state is. A backup records them, so that undo finds the same state. */
  settings?: readonly string[];
  /** A reading tool that lists, a line each, the folders in which relative paths start. */
  listsFolders?: string;
}

/** Adds to `findings` what one call changes. One that adds nothing says that the call changes nothing. */
export type ToolRule = (use: ToolUse) => void;

/** One call of a tool, as a rule sees it. */
export interface ToolUse {
  server: string;
  tool: string;
  /** The call's arguments, as the model wrote them. */
  input: Readonly<Record<string, unknown>>;
  cwd: string;
  wrapped: WrappedServer | undefined;
  /** How it was started, with `***` for each secret. A driver gets those from `configuredLaunches(launch.origin)`. */
  launch: Launch | undefined;
  /** The SQL databases that its launch names. */
  databases: readonly ServerDatabase[];
  inquiry: Inquiry;
  findings: Findings;
}

/**
 * A rule over some strings of the arguments: the selector `path` is that argument, and `relations.from` is that field
 * of each element of a list. A call with none of them is opaque.
 */
export function withStrings(selectors: readonly string[], rule: (use: ToolUse, values: string[]) => void): ToolRule {
  return (use) => {
    const values = selectors.flatMap((selector) => pick(use.input, selector.split('.')));
    if (values.length > 0) rule(use, values);
    else use.findings.doubt(`the arguments of ${use.tool} are not those that the rule knows`, true);
  };
}

/** Whether a command starts a server with files and a network of its own. */
export function startsElsewhere(argv: readonly string[]): boolean {
  return argv.some((word) => /(?:^|\/)(?:docker|podman|nerdctl|kubectl|ssh)$/.test(word));
}

function pick(value: unknown, fields: readonly string[]): string[] {
  if (Array.isArray(value)) return value.flatMap((element) => pick(element, fields));
  const [field, ...rest] = fields;
  if (field === undefined) return typeof value === 'string' ? [value] : [];
  return typeof value === 'object' && value !== null ? pick(Reflect.get(value, field), rest) : [];
}
