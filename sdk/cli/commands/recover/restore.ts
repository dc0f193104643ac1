import { BackupId } from '../../../../shared/protocol/ids.ts';
import { History } from '../../../core/undo/history.ts';
import { restore } from '../../../core/undo/restore.ts';
import { command } from '../../command.ts';
import { READING, READING_USAGE, readingContext } from '../../reading.ts';
import { exitCodeOf, headline, resultLines } from '../../report.ts';
import { parseTime } from '../../time.ts';

export default command({
  usage: `restore (PATH | TABLE) [--at TIME] [--to DIR] [--force]
    Brings back the newest saved version of a file, a folder or a table. What it replaces is backed up first.
    --at TIME  the version that it had then: "2025-03-31 14:05", "2h", or the ID of a backup
    --to DIR   put a copy into this folder instead
    --force    in a folder, also replace files that differ; in a table, rows that were changed later${READING_USAGE}`,
  options: {
    ...READING,
    at: { type: 'string' },
    to: { type: 'string' },
    force: { type: 'boolean' },
    yes: { type: 'boolean', short: 'y' },
  },
  args: [1, 1],
  async run(run) {
    const [given = ''] = run.args;
    const { flags, output } = run;
    const byId = BackupId.safeParse(flags.at).data;
    const time = flags.at === undefined || byId ? undefined : parseTime('at', flags.at);
    const here = await readingContext(run);
    const at = byId ? new Date((await new History(here.account, here.reading).find(byId)).record.capturedAt) : time;
    const report = await restore(here, given, { at, to: flags.to, force: flags.force });
    output.result(report, () => [
      ...report.backups.map((backup) => `From ${headline(backup)}`),
      ...resultLines(report),
    ]);
    return exitCodeOf(report);
  },
});
