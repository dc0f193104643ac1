import type { ToolCall } from '../../protocol/planning/call.ts';
import { Findings } from '../../shell/findings.ts';
import type { Inquiry } from '../../shell/inquiry.ts';
import { guessPaired } from './pairs/rule.ts';
import { serverRule } from './registry.ts';
import { sqlTool } from './sql-tools.ts';

/** What a call to an MCP server's tool changes, whether a hook or the proxy saw it. */
export function mcpFindings({ input, cwd }: ToolCall, inquiry: Inquiry): Findings {
  const findings = new Findings();
  const [server, tool] = [String(input.server), String(input.name)];
  if (serverRule(server)?.reads.includes(tool)) return findings;

  const { hop, product, launch, databases = [], ...told } = inquiry.ask({ kind: 'mcp', server }) ?? {};
  const wrapped = hop && { hop, product, ...told };
  const known = serverRule(server, product, launch?.argv);
  if (known?.reads.includes(tool)) return findings;
  const rule = known && Object.hasOwn(known.writes, tool) ? known.writes[tool] : undefined;
  const given = typeof input.arguments === 'object' ? input.arguments : undefined;
  const use = { server, tool, input: { ...given }, cwd, wrapped, launch, databases, inquiry, findings };
  if (rule) rule(use);
  else if (!sqlTool(use)) {
    findings.doubt(`no rule knows the tool ${tool} of ${server}`, !inquiry.waiting);
    guessPaired(use);
  }
  findings.guessed ||= inquiry.waiting;
  return findings;
}
