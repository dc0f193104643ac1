import { createHash } from 'node:crypto';
import path from 'node:path';
import * as z from 'zod';
import { InvalidInput, parse } from '../../../../shared/protocol/parse.ts';
import { ToolCall } from '../../../../shared/protocol/planning/call.ts';
import { commandLine } from '../../../../shared/shell/quote.ts';
import type { Env } from '../../../system/doors/door.ts';
import { system } from '../../../system/os/index.ts';

export const EVENT = "The hook's event";
export const Arguments = z.record(z.string(), z.unknown());
export type Arguments = z.infer<typeof Arguments>;

/** One use of a tool, in the harness's own words. */
export interface Use {
  harness: string;
  name: string;
  input: Arguments;
  cwd: string;
  env: Env;
  id?: string | null;
  session?: string | null;
  agent?: string | null;
}

/** The normalised form of a tool use. `cwd` is set if the tool's arguments name a folder of their own. */
export type Meaning = Pick<ToolCall, 'tool' | 'input' | 'background' | 'cwdUncertain'> & { cwd?: string };
export type Tool = (use: Use) => Meaning;
export type Tools = Readonly<Record<string, Tool>>;

/** A tool that runs a command line. Each option names the argument that holds that part of the call. */
export function shell(fields: { command: string; folder?: string; background?: string | true }): Tool {
  return (use) => {
    const folder = fields.folder && use.input[fields.folder];
    const background = fields.background === true || (fields.background && use.input[fields.background] === true);
    return {
      tool: 'shell',
      input: { command: text(use, fields.command) },
      ...(typeof folder === 'string' && { cwd: locate(use, folder) }),
      ...(background && { background: true }),
    };
  };
}

/**
 * A tool that runs PowerShell. Its call is the command line that does the same, so all that reads a shell call reads
 * this one too. `fresh` says that the shell has no profile, and nothing from earlier calls.
 */
export function powerShell(tool: Tool, fresh: boolean): Tool {
  return (use) => {
    const meaning = tool(use);
    const argv = [
      system.name === 'win32' ? 'pwsh.exe' : 'pwsh',
      ...(fresh ? ['-NoProfile'] : []),
      '-Command',
      String(meaning.input.command),
    ];
    return { ...meaning, input: { command: commandLine(argv) } };
  };
}

/** Whether `powerShell` made this call on Windows, where no bash is around it. */
export function runsInPowerShell({ input }: ToolCall): boolean {
  return (
    system.name === 'win32' &&
    /^(?:\[ -t 0 \] && cd .*\n)*pwsh\.exe (?:-NoProfile )?-Command /.test(String(input.command))
  );
}

/** A shell tool that runs PowerShell on Windows. With `followsShell`, a `SHELL` that names a bash wins there too. */
export function systemShell(tool: Tool, { followsShell = false } = {}): Tool {
  return (use) => {
    const meaning = tool(use);
    const isBash = system.name !== 'win32' || (followsShell && /\b(?:ba|z)?sh(?:\.exe)?$/.test(use.env.SHELL ?? ''));
    return isBash || meaning.tool !== 'shell' ? meaning : powerShell(() => meaning, false)(use);
  };
}

/** A tool that writes the file named by the first of these arguments that is present. */
export function edit(...fields: [string, ...string[]]): Tool {
  return (use) => editing(use, [text(use, fields.find((field) => use.input[field] != null) ?? fields[0])]);
}

export function editing(use: Use, files: readonly string[]): Meaning {
  // Some harnesses take `~` for the home folder and some for a folder of that name, so both are saved.
  const paths = files.flatMap((file) => [locate(use, file), path.resolve(use.cwd, file)]);
  return { tool: 'edit', input: { paths: [...new Set(paths)] } };
}

export const read: Tool = ({ name }) => ({ tool: 'read', input: { name } });

/** Tools that change nothing of the user's. Includes those that start a subagent, whose calls fire their own hooks. */
export function reads(...names: string[]): Tools {
  return Object.fromEntries(names.map((name) => [name, read]));
}

export function mcp(server: string, name: string, input: Arguments): Meaning {
  return { tool: 'mcp', input: { server, name, arguments: input } };
}

/** A tool that no adapter knows. Prefixed if its name collides with one of the protocol's own tools. */
export const unknown: Tool = ({ harness, name, input }) => ({
  tool: ['shell', 'edit', 'read', 'mcp'].includes(name) ? `${harness}:${name}` : shorten(name),
  input,
});

export function ifPresent(field: string, tool: Tool): Tool {
  return (use) => (typeof use.input[field] === 'string' ? tool(use) : unknown(use));
}

/** A tool that reads or does something else, as one of its arguments says. */
export function readsIf(field: string, values: readonly string[], otherwise: Tool = unknown): Tool {
  return (use) => (values.includes(String(use.input[field])) ? read(use) : otherwise(use));
}

/** The usual spelling of an MCP tool, `mcp__SERVER__TOOL`; anything else is unknown. */
const mcpOrUnknown: Tool = (use) => {
  const [, server, name] = /^mcp__(.+?)__(.+)$/.exec(use.name) ?? [];
  return server && name ? mcp(server, name, use.input) : unknown(use);
};

export function toCall(use: Use, tools: Tools, otherwise: Tool = mcpOrUnknown): ToolCall {
  const tool = (Object.hasOwn(tools, use.name) && tools[use.name]) || otherwise;
  const call = {
    cwd: use.cwd,
    ...tool(use),
    harness: use.harness,
    ...(use.id && { id: shorten(use.id) }),
    ...(use.session && { session: shorten(use.session) }),
    ...(use.agent && { agent: shorten(use.agent) }),
  };
  return parse(ToolCall, call, EVENT);
}

export function text(use: Use, field: string): string {
  const value = use.input[field];
  if (typeof value === 'string') return value;
  throw new InvalidInput(`${EVENT} is not valid: the input of ${use.name} needs a string in "${field}"`);
}

/** Some model providers put a whole signature into a call's id. */
export function shorten(name: string): string {
  return name.length <= 200 ? name : `${name.slice(0, 128)}~${createHash('sha256').update(name).digest('hex')}`;
}

export function locate({ cwd, env }: Use, file: string): string {
  const inHome = env.HOME && /^~(\/|$)/.test(system.fromNative(file));
  return path.resolve(cwd, inHome ? `${env.HOME}${file.slice(1)}` : file);
}
