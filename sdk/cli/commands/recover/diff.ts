import { diffLookup } from '../../../core/undo/diff.ts';
import { History } from '../../../core/undo/history.ts';
import { preview } from '../../../core/undo/preview.ts';
import { reportOf } from '../../../core/undo/undo.ts';
import { command } from '../../command.ts';
import { READING, READING_USAGE, readingContext } from '../../reading.ts';
import { gapLines, headline, itemLines } from '../../report.ts';

export default command({
  usage: `diff ID [--only PATH]
    What undo would do, as a diff from what is there now to what was saved.
    --only PATH  only this path and what is below it; may be repeated${READING_USAGE}`,
  options: { ...READING, only: { type: 'string', multiple: true } },
  args: [1, 1],
  async run(run) {
    const [id = ''] = run.args;
    const { flags, output } = run;
    const here = await readingContext(run);
    const history = new History(here.account, here.reading);
    const seen = await preview(here, history, [await history.find(id)], flags);
    const diffOf = await diffLookup(seen.parts);
    const report = reportOf(seen);
    const items = report.items
      .filter(({ status }) => status !== 'done')
      .map((item) => ({ ...item, diff: diffOf(item) }));
    output.result({ ...report, items }, () => [
      ...report.backups.map(headline),
      ...items.flatMap((item) => [itemLines([item]).join().trim(), ...(item.diff ? [item.diff] : [])]),
      ...(items.length === 0 ? ['Nothing that was saved differs now.'] : []),
      ...gapLines(report.gaps),
    ]);
  },
});
