import { grouped } from '../../../../shared/lists.ts';
import { ServiceError } from '../../../client/index.ts';
import { changedBy, namesLine } from '../../../core/history/changed.ts';
import { type Listed, listing } from '../../../core/history/listing.ts';
import { shortSessions } from '../../../core/history/session-id.ts';
import { findMoment } from '../../../core/history/when.ts';
import { oneLine } from '../../../core/title.ts';
import { History } from '../../../core/undo/history.ts';
import type { StoredBackup } from '../../../core/undo/stored.ts';
import { overlapped } from '../../../kinds/common/overlapped.ts';
import { command, EXIT, wholeNumber } from '../../command.ts';
import { table, when } from '../../output.ts';
import { namedSession, READING, READING_USAGE, readingContext } from '../../reading.ts';

interface Shown {
  listed: Listed;
  backup?: StoredBackup;
  /** What the call changed, in a line. */
  names?: string;
}

const MOST_LOSSES = 3;
const NO_CHANGE =
  'No backup shows a change. `unregret list --all` has the other calls, whose effects may not have been seen.';

export default command({
  usage: `list [--session S] [--since WHEN] [--grep TEXT] [--limit N] [--all]
    The calls that were seen to change something, under their prompts, newest first.
    --session S   only this session's; the start of its id will do
    --since WHEN  only those since a turn, a backup, a checkpoint or a time such as "20m"
    --grep TEXT   only those with this text in their prompt, their command, or the name of what they changed
    --limit N     at most so many; 50 by default
    --all         also calls that changed nothing of what was saved before them${READING_USAGE}`,
  options: {
    ...READING,
    session: { type: 'string' },
    since: { type: 'string' },
    grep: { type: 'string' },
    limit: { type: 'string' },
    all: { type: 'boolean' },
  },
  async run(run) {
    const { flags, output } = run;
    const limit = wholeNumber('limit', flags.limit ?? '50', 1, 1_000_000);
    const context = await readingContext(run);
    const history = new History(context.account, context.reading);
    const session = await namedSession(context, flags);
    const since = flags.since && (await findMoment(context, history, flags.since)).id;
    const found: Shown[] = [];
    let failure: ServiceError | undefined;
    try {
      for await (const one of listing(context, history, { ...flags, session, since }))
        if (found.push(one) === limit) break;
    } catch (error) {
      if (!(error instanceof ServiceError) || found.length === 0) throw error;
      failure = error;
    }

    // A call is listed even if its changes cannot be read.
    const named = overlapped(output.json ? [] : found, async (one) => {
      const changed = one.backup && one.listed.changed ? await changedBy(context, one.backup).catch(() => []) : [];
      return { ...one, names: namesLine(changed, one.listed.workspace ?? '') };
    });
    const shown: Shown[] = [];
    for await (const one of named) shown.push(one);
    const isFiltered = (flags.session ?? flags.since ?? flags.grep) !== undefined;
    const none = isFiltered ? 'No call matches.' : flags.all ? 'Nothing has been backed up yet.' : NO_CHANGE;
    output.result(
      found.map(({ listed }) => listed),
      () => (shown.length > 0 ? linesOf(shown, context.workspace.root) : [none]),
    );
    if (failure) output.warn(`These are only the backups that wait on this machine. ${failure.message}`);
    else if (found.length === limit) output.text(`These are the newest ${limit}. --limit shows more.`);
    return EXIT.done;
  },
});

/** One table. The calls of a turn stand together under its prompt, where its newest one belongs. */
function linesOf(shown: Shown[], root: string): string[] {
  const turns = [...grouped(shown, ({ listed }) => (listed.undo ? listed.id : (listed.turn ?? listed.id))).values()];
  const short = shortSessions(shown.flatMap(({ listed }) => listed.session ?? []));
  const [heading = '', ...rows] = table([
    ['ID', 'WHEN', 'CHANGED', 'COVERAGE', 'SESSION', 'CALL'],
    ...turns.flat().map((one) => rowOf(one, short)),
  ]);
  const lines = [heading];
  let [at, wasTurn] = [0, false];
  for (const calls of turns) {
    const { turn, prompt, undo } = calls[0].listed;
    const isTurn = turn !== undefined && !undo;
    if (isTurn || wasTurn) lines.push('');
    if (isTurn) lines.push(`> ${oneLine(prompt ?? '(its prompt is not on this machine)')}  (turn ${turn})`);
    wasTurn = isTurn;
    for (const { listed, names } of calls) {
      const { workspace = root, losses = [] } = listed;
      const details = [
        ...(names ? [workspace === root ? names : `in ${workspace}: ${names}`] : []),
        ...losses.slice(0, MOST_LOSSES).map((loss) => `not saved: ${loss}`),
      ];
      lines.push(rows[at++] ?? '', ...details.flatMap((detail) => table([[detail]], '    ')));
    }
  }
  return lines;
}

function rowOf({ listed, backup }: Shown, short: Map<string, string>): string[] {
  const { id, capturedAt, changed, lost, coverage, gaps, session = '', title = '[locked]' } = listed;
  const marks = [
    listed.undoneBy && '[undone]',
    listed.stopped && '[stopped]',
    listed.unreported && !listed.stopped && '[may not have run]',
    backup?.isDisplaced && '[in another folder that was at this path]',
    lost && `[${lost} lost]`,
    gaps.includes('skipped') && '[skipped]',
    !listed.uploaded && '[not uploaded]',
  ].filter(Boolean);
  // A backup with gaps cannot show that nothing changed.
  const seen = changed === 0 && coverage !== 'full' ? 'none seen' : String(changed ?? '?');
  return [id, when(capturedAt), seen, coverage, short.get(session) ?? '', [...marks, title].join(' ')];
}
