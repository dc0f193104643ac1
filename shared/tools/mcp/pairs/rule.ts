import type { PairedTarget } from '../../../kinds/paired/target.ts';
import type { Pairing } from '../../../protocol/servers/pairing.ts';
import type { ToolRule, ToolUse } from '../rule.ts';

/** The rules for the writing tools of pairings that were checked against their server. */
export function pairedTools(...pairings: Pairing[]): Record<string, ToolRule> {
  return Object.fromEntries(
    pairings.flatMap((pairing) =>
      [...(pairing.update ?? []), ...(pairing.remove ?? [])].map(({ tool }) => [
        tool,
        (use: ToolUse) => changesPaired(use, pairing),
      ]),
    ),
  );
}

/** The rule for a tool that only adds something, where its server has no tool to remove it. */
export const addsForGood: ToolRule = ({ server, tool, findings }) => {
  findings.gap({ code: 'unsupported', message: `${server} has no tool that takes back ${tool}`, blocking: false });
};

/** Saves what the names and schemas of an unknown server point to. That is a guess, so the call stays opaque. */
export function guessPaired({ server, tool, input, wrapped, findings }: ToolUse): void {
  if (!wrapped) return;
  for (const pairing of wrapped.pairings ?? []) {
    const target = targetOf(pairing, tool, input);
    const reason = `${tool} of ${server} may change what ${pairing.read.tool} reads`;
    if (target) findings.step({ kind: 'paired', target, tier: 3, reason, precaution: true, door: [wrapped.hop] });
  }
}

function changesPaired({ server, tool, input, wrapped, findings }: ToolUse, pairing: Pairing): void {
  const target = targetOf(pairing, tool, input);
  const reason = `${tool} changes this ${pairing.thing} of ${server}`;
  if (!target) findings.doubt(`the arguments of ${tool} are not those that the rule knows`, true);
  else if (wrapped) findings.step({ kind: 'paired', target, tier: 2, reason, door: [wrapped.hop] });
  else {
    const message = `${reason}, which can be saved only if the server is started with \`unregret mcp wrap --name ${server}\``;
    findings.gap({ code: 'unreachable', message, blocking: true });
  }
}

function targetOf(pairing: Pairing, tool: string, input: ToolUse['input']): PairedTarget | undefined {
  const { read, update = [], create = [], remove = [] } = pairing;
  const writer = [...update, ...create, ...remove].find((one) => one.tool === tool);
  if (!writer) return undefined;
  const given = Object.entries(writer.identity).filter(([, own]) => (input[own] ?? undefined) !== undefined);
  const identity = Object.fromEntries(given.map(([name, own]) => [name, input[own]])) as PairedTarget['identity'];
  if (!read.needs.every((name) => Object.hasOwn(identity, name))) return undefined;
  const creates = create.includes(writer);
  // A new thing whose name the server picks cannot be looked for.
  return creates && given.length === 0 ? undefined : { pairing, identity, creates: creates || !!writer.replaces };
}
