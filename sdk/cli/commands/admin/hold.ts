import type { Hold, HoldScope } from '../../../../shared/protocol/backups/retention.ts';
import { all } from '../../../client/all.ts';
import type { Client } from '../../../client/index.ts';
import { wholeBackupId } from '../../backup-id.ts';
import { command, UsageError } from '../../command.ts';
import { type Output, table, when } from '../../output.ts';

export default command({
  usage: `hold list | add (--backup ID | --member NAME | --project NAME | --org) [--reason TEXT] | release HOLD
    A legal hold keeps the backups that it covers, present and future, from expiry and from purges.
    After a release they are kept for at least the policy's delay.
    --reason TEXT  such as a case number; the service stores it in the clear`,
  options: {
    backup: { type: 'string' },
    member: { type: 'string' },
    project: { type: 'string' },
    org: { type: 'boolean' },
    reason: { type: 'string' },
  },
  args: [0, 2],
  async run({ args, flags: { backup, member, project, org, reason }, output, context }) {
    const scopes: HoldScope[] = [
      ...(backup === undefined ? [] : [{ backup: wholeBackupId(backup) }]),
      ...(member === undefined ? [] : [{ member }]),
      ...(project === undefined ? [] : [{ project }]),
      ...(org ? [{ org }] : []),
    ];
    const [scope] = scopes;
    const [verb = scope ? 'add' : 'list', id] = args;
    const client = async (): Promise<Client> => (await context()).account.service.client;
    if (verb === 'add' && id === undefined) {
      if (scope && scopes.length === 1) return add(await client(), scope, reason, output);
      throw new UsageError('`add` takes exactly one of --backup, --member, --project and --org.');
    }
    if (verb === 'list' && id === undefined && !scope) return list(await client(), output);
    if (verb !== 'release' || id === undefined || scope) throw new UsageError('Say `list`, `add` or `release HOLD`.');
    const hold = await (await client()).holds.release(id.trim().toLowerCase());
    output.result(
      hold,
      `The hold on ${subject(hold)} is released. Nothing under it expires before ${when(hold.endsAt ?? '')}.`,
    );
  },
});

async function add(client: Client, scope: HoldScope, reason: string | undefined, output: Output): Promise<void> {
  const hold = await client.holds.create({ scope, reason });
  output.result(hold, `Hold ${hold.id} is placed on ${subject(hold)}.`);
  if (!('member' in scope || 'project' in scope)) return;
  // Warn if nothing matches, since a hold on a misspelt name would look like protection.
  for await (const _ of client.backups.list({ ...scope, limit: 1 })) return;
  output.warn(`No backup belongs to ${subject(hold)} yet. Check the name, whose letter case counts.`);
}

async function list(client: Client, output: Output): Promise<void> {
  const holds = await all(client.holds.list());
  const rows = holds.map((hold) => {
    const { id, placedAt, placedBy, endsAt, reason = '' } = hold;
    return [
      id,
      subject(hold),
      when(placedAt),
      placedBy,
      endsAt ? `[released; ends ${when(endsAt)}] ${reason}` : reason,
    ];
  });
  output.result(
    holds,
    rows.length > 0 ? table([['HOLD', 'ON', 'PLACED', 'BY', 'REASON'], ...rows]) : 'There is no hold.',
  );
}

function subject({ scope }: Hold): string {
  return 'org' in scope ? 'the organisation' : Object.entries(scope).flat().join(' ');
}
