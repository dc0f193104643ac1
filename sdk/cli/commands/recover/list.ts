import { ServiceError } from '../../../client/index.ts';
import { History, UndoneBy } from '../../../core/undo/history.ts';
import { type ClearSummary, summarise, summariseClear } from '../../../core/undo/report.ts';
import { command, EXIT, wholeNumber } from '../../command.ts';
import { table, when } from '../../output.ts';
import { READING, READING_USAGE, readingContext } from '../../reading.ts';

type Listed = ClearSummary & { title?: string; losses?: string[]; undoneBy?: string; locked?: true };

const MOST_LOSSES = 3;
const NO_CHANGE =
  'No backup shows a change. `unregret list --all` has the other calls, whose effects may not have been seen.';

export default command({
  usage: `list [--session S] [--limit N] [--all]
    The calls that were seen to change something, newest first.
    --session S  only this session's
    --limit N    at most so many; 50 by default
    --all        also calls that changed nothing of what was saved before them${READING_USAGE}`,
  options: { ...READING, session: { type: 'string' }, limit: { type: 'string' }, all: { type: 'boolean' } },
  async run(run) {
    const { flags, output } = run;
    const limit = wholeNumber('limit', flags.limit ?? '50', 1, 1_000_000);
    const { account, reading } = await readingContext(run);
    const history = new History(account, reading);
    const undoneBy = new UndoneBy();
    const listed: Listed[] = [];
    let failure: ServiceError | undefined;
    try {
      for await (const record of history.records({ changed: !flags.all })) {
        // An undo belongs to no session, but says which calls of this one are undone.
        const wanted = flags.session === undefined || record.session === flags.session;
        if (!wanted && !record.undo) continue;
        const locked = await history.isLocked(record);
        const backup = locked ? undefined : await history.openIfWhole(record);
        if (!locked && !backup) continue;
        const entry: Listed = backup
          ? { ...summarise(backup), undoneBy: undoneBy.see(backup) }
          : { ...summariseClear(record), locked: true };
        if (wanted && listed.push(entry) === limit) break;
      }
    } catch (error) {
      if (!(error instanceof ServiceError) || listed.length === 0) throw error;
      failure = error;
    }
    const heading = ['ID', 'WHEN', 'CHANGED', 'COVERAGE', 'SESSION', 'CALL'];
    output.result(
      listed,
      listed.length > 0
        ? table([heading, ...listed.flatMap(rows)])
        : flags.all
          ? 'Nothing has been backed up yet.'
          : NO_CHANGE,
    );
    if (failure) output.warn(`These are only the backups that wait on this machine. ${failure.message}`);
    else if (listed.length === limit) output.text(`These are the newest ${limit}. --limit shows more.`);
    return EXIT.done;
  },
});

function rows(listed: Listed): string[][] {
  const { id, capturedAt, changed, lost, losses = [], coverage, gaps, session = '', title = '[locked]' } = listed;
  const marks = [
    listed.undoneBy && '[undone]',
    listed.stopped && '[stopped]',
    listed.unreported && !listed.stopped && '[may not have run]',
    lost && `[${lost} lost]`,
    gaps.includes('skipped') && '[skipped]',
    !listed.uploaded && '[not uploaded]',
  ].filter(Boolean);
  // A backup with gaps cannot show that nothing changed.
  const seen = changed === 0 && coverage !== 'full' ? 'none seen' : String(changed ?? '?');
  return [
    [id, when(capturedAt), seen, coverage, session, [...marks, title].join(' ')],
    ...losses.slice(0, MOST_LOSSES).map((loss) => ['', '', '', '', '', `  not saved: ${loss}`]),
  ];
}
