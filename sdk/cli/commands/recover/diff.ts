import type { Context } from '../../../core/context.ts';
import { NothingToUndo, wholeSession } from '../../../core/undo/choose.ts';
import { diffLookup, netDiff } from '../../../core/undo/diff.ts';
import { History } from '../../../core/undo/history.ts';
import { preview } from '../../../core/undo/preview.ts';
import { previewRewind } from '../../../core/undo/rewind.ts';
import { reportOf } from '../../../core/undo/undo.ts';
import { command, UsageError } from '../../command.ts';
import { itemLines } from '../../item-lines.ts';
import type { Output } from '../../output.ts';
import { namedSession, READING, READING_USAGE, readingContext } from '../../reading.ts';
import { gapLines, headline } from '../../report.ts';

export default command({
  usage: `diff (ID | --session S | --since WHEN) [--only PATH]
    With an ID: what undo would do, as a diff from what is there now to what was saved.
    --session S   the net change of a session's calls that stand, as one unified diff from before them to now
    --since WHEN  the same for the calls here since a turn, a backup, a checkpoint or a time such as "20m"
    --only PATH   only this path and what is below it, or this table; may be repeated${READING_USAGE}`,
  options: {
    ...READING,
    session: { type: 'string' },
    since: { type: 'string' },
    only: { type: 'string', multiple: true },
  },
  args: [0, 1],
  async run(run) {
    const [id] = run.args;
    const { flags, output } = run;
    if ((id === undefined) === ((flags.session ?? flags.since) === undefined))
      throw new UsageError('Give an ID, or else --session or --since.');
    const here = await readingContext(run);
    if (id === undefined) return showNetChange(here, { ...flags, session: await namedSession(here, flags) }, output);

    const history = new History(here.account, here.reading);
    const seen = await preview(here, history, [await history.find(id)], { ...flags, byRows: true });
    const diffOf = await diffLookup(seen);
    const report = reportOf(seen);
    const items = report.items
      .filter(({ status }) => status !== 'done')
      .map((item) => ({ ...item, diff: diffOf(item) }));
    output.result({ ...report, items }, () => [
      ...report.backups.map(headline),
      ...items.flatMap((item) => [
        itemLines([item], { details: true }).join().trim(),
        ...(item.diff ? [item.diff] : []),
      ]),
      ...(items.length === 0 ? ['Nothing that was saved differs now.'] : []),
      ...gapLines(report.gaps),
    ]);
  },
});

/** Only the diff goes to standard output, so that it can be piped to `git apply` or a pager. */
async function showNetChange(
  here: Context,
  { session = '', since, only }: { session?: string; since?: string; only?: string[] },
  output: Output,
): Promise<void> {
  const seen = await (since === undefined
    ? wholeSession(here, new History(here.account, here.reading), session, { only, byRows: true })
    : previewRewind(here, { to: since, session: session || undefined, only, byRows: true })
  ).catch((error) => {
    if (!(error instanceof NothingToUndo)) throw error;
    output.warn(error.message);
  });
  const diff = seen ? await netDiff(seen, here.workspace.root) : '';
  const report = seen ? reportOf(seen) : { backups: [], items: [], gaps: [] };
  if (output.json) return output.result({ ...report, diff }, []);
  output.verbatim(diff);
  const missing = [...itemLines(seen?.failed ?? []), ...gapLines(report.gaps)];
  if (missing.length > 0) output.warn(missing.join('\n'));
}
