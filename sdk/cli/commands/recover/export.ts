import path from 'node:path';
import { exportBackup } from '../../../core/undo/export.ts';
import { History } from '../../../core/undo/history.ts';
import { allWell } from '../../../core/undo/report.ts';
import { command } from '../../command.ts';
import { itemLines } from '../../item-lines.ts';
import { READING, READING_USAGE, readingContext } from '../../reading.ts';
import { exitCodeOf, gapLines, tally } from '../../report.ts';

export default command({
  usage: `export ID DIR
    Writes a whole backup into a new folder, as plain files.${READING_USAGE}`,
  options: READING,
  args: [2, 2],
  async run(run) {
    const [id = '', given = ''] = run.args;
    const { cwd, output } = run;
    const { account, reading } = await readingContext(run);
    const backup = await new History(account, reading).find(id);
    const folder = path.resolve(cwd, given);
    const items = await exportBackup(backup, folder);
    const [{ gaps }, ok] = [await backup.manifest(), allWell(items)];
    output.result({ id: backup.id, folder, items, gaps, ok }, [
      `Exported to ${folder}. ${items.length > 0 ? tally(items) : 'The backup holds no item.'}`,
      ...itemLines(items.filter(({ status }) => status !== 'exact')),
      ...gapLines(gaps),
    ]);
    return exitCodeOf({ ok });
  },
});
