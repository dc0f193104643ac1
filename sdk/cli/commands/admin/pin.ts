import { all } from '../../../client/all.ts';
import { wholeBackupId } from '../../backup-id.ts';
import { command, UsageError } from '../../command.ts';
import { table, when } from '../../output.ts';

export default command({
  usage: `pin [ID] [--remove]
    Keeps a backup from expiry and from purges, until the pin is removed. Without an ID, lists the pinned backups.
    --remove  remove the pin; the backup is kept for at least the policy's delay`,
  options: { remove: { type: 'boolean' } },
  args: [0, 1],
  async run({ args: [given], flags, output, context }) {
    if (given === undefined && flags.remove) throw new UsageError('--remove needs the ID of a backup.');
    const id = given === undefined ? undefined : wholeBackupId(given);
    const { vault, service } = (await context()).account;
    const { backups } = service.client;
    if (id === undefined) {
      const pinned = await all(backups.list({ only: 'pinned', limit: 500 }));
      const rows = pinned.map(({ id, capturedAt, member, project = '' }) => [id, when(capturedAt), member, project]);
      output.result(
        pinned,
        rows.length > 0 ? table([['ID', 'WHEN', 'MEMBER', 'PROJECT'], ...rows]) : 'No backup is pinned.',
      );
      return;
    }
    if (vault.spool.pending().some((record) => record.id === id)) await vault.flush();
    const backup = await (flags.remove ? backups.unpin(id) : backups.pin(id));
    const fate = backup.expiresAt ? `It expires on ${when(backup.expiresAt)}.` : 'A legal hold still keeps it.';
    output.result(
      backup,
      flags.remove
        ? `Backup ${id} is not pinned. ${fate}`
        : `Backup ${id} is kept until \`unregret pin --remove ${id}\`.`,
    );
  },
});
