import type * as z from 'zod';
import type { Launch } from '../../../protocol/servers/mcp.ts';
import { startsElsewhere, type ToolRule, type ToolUse } from '../../../tools/mcp/rule.ts';
import type { MailAccount, MailEffect } from '../target.ts';
import { destroysMail, mailStep, sending } from './steps.ts';

type MailTool = <Input>(input: z.ZodType<Input>, effects: (input: Input) => MailEffect[]) => ToolRule;

/**
 * Makes the rules for a mail server's tools. Their own reading tools mark mail as read and leave out flags or
 * attachments, so the backup goes to the IMAP server itself, with the MCP server's login.
 */
export function mailTools(accountOf: (launch: Launch, use: ToolUse) => MailAccount | undefined): MailTool {
  return (schema, effectsOf) => (use) => {
    const { server, tool, launch, findings } = use;
    const parsed = schema.safeParse(use.input);
    if (!parsed.success) return findings.doubt(`the arguments of ${tool} are not those that the rule knows`, true);
    const effects = effectsOf(parsed.data);
    if (effects.length === 0) return;

    const isHere = launch && launch.url === undefined && !startsElsewhere(launch.argv);
    const account = isHere ? accountOf(launch, use) : undefined;
    if (account) {
      const step = mailStep(tool, account, effects);
      return findings.step({ ...step, tier: step.precaution ? 3 : 2 });
    }
    const why = launch
      ? `the login of ${server} cannot be found from this machine`
      : `it can be saved only if the server is started with \`unregret mcp wrap --name ${server}\``;
    findings.gap({ code: 'unreachable', message: `${tool} changes mail, but ${why}`, blocking: destroysMail(effects) });
  };
}

export const sends: ToolRule = ({ tool, findings }) => findings.gap(sending(tool));

export function both(...rules: ToolRule[]): ToolRule {
  return (use) => {
    for (const rule of rules) rule(use);
  };
}
