import path from 'node:path';
import { type Kept, keptBy } from '../../../../shared/protocol/backups/retention.ts';
import { type Backup, type Client, ServiceError } from '../../../client/index.ts';
import type { Account } from '../../../core/account/account.ts';
import { findHolders, type Holder, type Holders } from '../../../core/retention/holders.ts';
import { History } from '../../../core/undo/history.ts';
import { presentSpellings } from '../../../core/undo/spellings.ts';
import { flushAccount } from '../../../core/upkeep/background.ts';
import { tendCache } from '../../../core/upkeep/cache.ts';
import { wholeBackupId } from '../../backup-id.ts';
import { command, EXIT, UsageError } from '../../command.ts';
import { CONSENT_OPTIONS, unlessAgreed } from '../../consent.ts';
import { count, when } from '../../output.ts';
import { fileAt, kitAt } from '../../reading.ts';
import { capped } from '../../report.ts';

interface Outcome {
  purged: string[];
  kept: Kept[];
}

export default command({
  usage: `purge (ID ... | --member NAME | --path PATH [--member NAME] [--each-workspace] [--copies]) [--dry-run] [--yes]
    Deletes backups for good, after a preview. A hold, a pin or the policy's minimum keeps a backup, and gives exit code 3.
    --member NAME     all of a member's vaults; their clients start new ones. With --path, look only at their backups
    --path PATH       every backup that holds this file or folder, snapshots too, with all else that is in them
    --each-workspace  PATH is relative to each backup's own workspace, as for .env in everyone's checkout
    --copies          also the backups that hold the same content under another name
    --kit FILE        the recovery kit, without which --path cannot look into backups under customer custody
    --dry-run         show the preview, and change nothing
    --yes             go ahead without asking`,
  options: {
    member: { type: 'string' },
    path: { type: 'string' },
    'each-workspace': { type: 'boolean' },
    copies: { type: 'boolean' },
    kit: { type: 'string' },
    ...CONSENT_OPTIONS,
  },
  args: [0, Number.POSITIVE_INFINITY],
  async run(run) {
    const { args, flags, output, context } = run;
    const { member, path: given, copies: withCopies, 'each-workspace': eachWorkspace } = flags;
    if (args.length > 0 === (member !== undefined || given !== undefined) || given === '') {
      throw new UsageError('Say what to purge: IDs, or --member NAME, or --path PATH.');
    }
    if (given === undefined && (withCopies || eachWorkspace)) throw new UsageError('That option goes with --path.');
    const ids = [...new Set(args.map(wholeBackupId))];
    const { account } = await context();
    const { client } = account.service;
    await prepare(account);

    const backups: Backup[] = [];
    for (const id of ids) backups.push(await client.backups.get(id));
    if (ids.length === 0) for await (const backup of client.backups.list({ member, limit: 500 })) backups.push(backup);
    let found: Holders = { holders: backups.map((backup) => ({ backup, key: '' })), copies: [], unchecked: [] };
    if (given !== undefined) {
      const full = fileAt(run, given);
      const here = [full, ...presentSpellings(full)];
      const pathsIn = (workspace: string): string[] => (eachWorkspace ? [path.resolve(workspace, given)] : here);
      found = await findHolders(
        new History(account, { kit: await kitAt(run, flags.kit), cwd: run.cwd }),
        backups,
        pathsIn,
      );
    }
    const chosen = withCopies ? [...found.holders, ...found.copies] : found.holders;
    const left = { copies: withCopies ? [] : found.copies, unchecked: found.unchecked };
    const wholeVaults = given === undefined ? member : undefined;

    output.text([...previewLines(chosen, wholeVaults), ...leftLines(left)]);
    const notes = {
      copies: left.copies.map(({ backup, key }) => ({ id: backup.id, key })),
      unchecked: left.unchecked.map(({ backup, reason }) => ({ id: backup.id, reason })),
    };
    const stop = chosen.length > 0 || wholeVaults !== undefined ? await unlessAgreed(flags, output) : undefined;
    if (stop !== undefined) {
      const kept = keptAmong(chosen.map(({ backup }) => backup));
      const purged = chosen.filter(({ backup }) => !keptBy(backup)).map(({ backup }) => backup.id);
      output.result({ applied: false, purged, kept, ...notes }, []);
      return stop;
    }

    const { purged, kept } = await (wholeVaults === undefined
      ? purgeEach(client, chosen)
      : purgeVaults(client, wholeVaults));
    await tendCache(account);
    output.result({ applied: true, purged, kept, ...notes }, [
      `${count(purged.length, 'backup')} purged${kept.length > 0 ? `, and ${kept.length} kept` : ''}.`,
      ...(given !== undefined && purged.length > 0
        ? ['If the path still exists, the next snapshot saves it again, unless privacy.neverCapture.paths has it.']
        : []),
    ]);
    return kept.length + left.unchecked.length > 0 ? EXIT.incomplete : EXIT.done;
  },
});

/** Fails before any search if the token can't purge. Uploads the spool first, so waiting backups are purged too. */
async function prepare(account: Account): Promise<void> {
  if ((await account.service.client.orgs.self()).role !== 'admin')
    throw new Error("Only an admin's token can purge. Nothing was changed.");
  // Ignore a full quota, which is itself a reason to purge.
  await flushAccount(account).catch((error) => {
    if (!(error instanceof ServiceError && error.code === 'quota-exceeded')) throw error;
  });
}

async function purgeEach(client: Client, chosen: Holder[]): Promise<Outcome> {
  const outcome: Outcome = { purged: [], kept: [] };
  for (const { backup } of chosen) {
    try {
      outcome.purged.push(...(await client.backups.purge(backup.id)).backups);
    } catch (error) {
      const code = error instanceof ServiceError ? error.code : undefined;
      if (code === 'retained') outcome.kept.push(...keptAmong([await client.backups.get(backup.id)]));
      // Ignore a backup that has expired since the preview.
      else if (code !== 'not-found') throw error;
    }
  }
  return outcome;
}

async function purgeVaults(client: Client, member: string): Promise<Outcome> {
  const outcome: Outcome = { purged: [], kept: [] };
  for await (const { backups, kept } of client.vaults.purge(member)) {
    outcome.purged.push(...backups);
    outcome.kept.push(...kept);
  }
  return outcome;
}

function keptAmong(backups: Backup[]): Kept[] {
  return backups.flatMap((backup) => {
    const reason = keptBy(backup);
    return reason ? [{ id: backup.id, reason }] : [];
  });
}

function previewLines(chosen: Holder[], wholeVaults: string | undefined): string[] {
  const row = ({ backup, key }: Holder): string[] => [backup.id, when(backup.capturedAt), backup.member, key];
  const why = ({ backup: { held, lockedUntil } }: Holder): string =>
    held ? 'under a legal hold' : lockedUntil ? `within the minimum until ${when(lockedUntil)}` : 'pinned';
  const free = chosen.filter(({ backup }) => !keptBy(backup));
  const kept = chosen.filter(({ backup }) => keptBy(backup));
  return [
    ...(wholeVaults === undefined ? [] : [`The vaults of ${wholeVaults} take no more backups after this.`]),
    free.length > 0 ? `To be deleted for good, ${count(free.length, 'backup')}:` : 'There is no backup to delete.',
    ...capped(free, row),
    ...(kept.length > 0 ? [`To be kept, with all that they hold, ${count(kept.length, 'backup')}:`] : []),
    ...capped(kept, (holder) => [...row(holder).slice(0, 3), why(holder)]),
  ];
}

function leftLines({ copies, unchecked }: Omit<Holders, 'holders'>): string[] {
  return [
    ...(copies.length > 0 ? ['These hold the same content under another name, and stay unless you add --copies:'] : []),
    ...capped(copies, ({ backup, key }) => [backup.id, backup.member, key]),
    ...(unchecked.length > 0 ? ['These could not be opened, and may hold it too:'] : []),
    ...capped(unchecked, ({ backup, reason }) => [backup.id, backup.member, reason]),
  ];
}
