import type { Client, MemberClient, Token } from '../../../client/index.ts';
import { command } from '../../command.ts';
import { count, size, table, when } from '../../output.ts';

/** Limit on clients shown for each member, since every CI job counts as a client. */
const CLIENTS_SHOWN = 5;

interface Listed {
  member: string;
  /** The roles of the tokens that are still valid. */
  roles: Token['role'][];
  /** The latest report first. */
  clients: Omit<MemberClient, 'member'>[];
}

export default command({
  usage: `members [--all]
    Who has a token, and each of their clients' version, last hook and pending uploads. It needs an admin's token.
    --all  every client, not only each member's latest ${CLIENTS_SHOWN}`,
  options: { all: { type: 'boolean' } },
  async run({ flags, output, context }) {
    const members = await gather((await context()).account.service.client);
    const heading = ['MEMBER', 'ROLE', 'VAULT', 'VERSION', 'LAST HOOK', 'PENDING', 'REPORTED'];
    const shown = flags.all ? Number.POSITIVE_INFINITY : CLIENTS_SHOWN;
    output.result(members, () => table([heading, ...members.flatMap((one) => rows(one, shown))]));
  },
});

async function gather(client: Client): Promise<Listed[]> {
  const members = new Map<string, Listed>();
  const entry = (member: string): Listed => {
    const listed = members.get(member) ?? { member, roles: [], clients: [] };
    members.set(member, listed);
    return listed;
  };
  for await (const { member, role } of client.tokens.list()) {
    if (!entry(member).roles.includes(role)) entry(member).roles.push(role);
  }
  for await (const { member, ...report } of client.members.list()) entry(member).clients.push(report);
  for (const { roles, clients } of members.values()) {
    roles.sort();
    clients.sort((a, b) => b.reportedAt.localeCompare(a.reportedAt));
  }
  return [...members.values()].sort((a, b) => a.member.localeCompare(b.member));
}

function rows({ member, roles, clients }: Listed, shown: number): string[][] {
  const who = [member, roles.join(',') || 'none'];
  if (clients.length === 0) return [[...who, 'no client has reported']];
  const reported = clients
    .slice(0, shown)
    .map(({ vault, version, lastHook, pending, reportedAt }) => [
      ...who,
      vault,
      version,
      lastHook ? `${when(lastHook.at)} ${lastHook.harness}` : 'never',
      pending.backups > 0 ? `${count(pending.backups, 'backup')}, ${size(pending.bytes)}` : 'none',
      when(reportedAt),
    ]);
  return clients.length > shown ? [...reported, [...who, `and ${clients.length - shown} more (--all)`]] : reported;
}
