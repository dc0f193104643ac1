import type { Context } from '../../../core/context.ts';
import { checkpointsOf } from '../../../core/history/checkpoints.ts';
import { summaryOf } from '../../../core/history/summary.ts';
import { turnTitle } from '../../../core/history/turns.ts';
import { History } from '../../../core/undo/history.ts';
import { rewind, turnsHere } from '../../../core/undo/rewind.ts';
import { command, EXIT } from '../../command.ts';
import { type Output, table, when } from '../../output.ts';
import { namedSession, readingContext } from '../../reading.ts';
import { clipped, nearbyNames } from '../../report.ts';
import { TAKING_BACK, TAKING_BACK_USAGE, takingBack } from '../../take-back.ts';

const MOST_OFFERED = 9;
const STUCK = '`unregret rewind --force` means this turn again. To go past it, give an older one with --to.';

export default command({
  usage: `rewind [--to WHEN] [--session S] [--only PATH] [--dry-run] [--details] [--force] [--yes]
    Goes back to before a prompt: takes back every call since, in files, git, databases and services, and keeps your own work.
    Without --to, a terminal offers the recent turns. Elsewhere, and with --yes, it is the newest turn that changed something.
    --to WHEN    a turn's or a backup's id, a checkpoint, or a time such as "20m" or "2025-03-31 14:05"
    --session S  only this session's calls${TAKING_BACK_USAGE}`,
  options: { ...TAKING_BACK, to: { type: 'string' }, session: { type: 'string' } },
  async run(run) {
    const { flags, output } = run;
    const context = await readingContext(run);
    const session = await namedSession(context, flags);
    let { to } = flags;
    const offers = to === undefined && output.interactive && !flags.yes ? await offersOf(context, session) : [];
    if (offers.length > 1) {
      to = await pick(offers, output);
      if (to === undefined) return EXIT.failed;
    }
    const wording = {
      verb: 'Rewind',
      shorten: nearbyNames(context),
      ifStuck: to === undefined ? STUCK : undefined,
    } as const;
    return takingBack(run, wording, (options) => rewind(context, { ...options, to, session }));
  },
});

interface Offer {
  id: string;
  to: string;
  at: string;
  title: string;
  summary: string;
}

/** The recent turns that stand, and the checkpoints among them, newest first. */
export async function offersOf(context: Context, session: string | undefined): Promise<Offer[]> {
  const offers: Offer[] = [];
  for await (const turn of turnsHere(context, new History(context.account, context.reading), session)) {
    const { id, startedAt: at, calls } = turn;
    const backups = calls.flatMap(({ backup, undoneBy }) => (undoneBy ? [] : backup));
    const summary =
      (await summaryOf(context, backups)) || (backups.some((one) => one.destroyedUnsaved) ? 'what was not saved' : '');
    if (summary && offers.push({ id, to: id, at, title: clipped(turnTitle(turn)), summary }) === MOST_OFFERED) break;
  }
  const oldest = offers.at(-1)?.id;
  for (const { id, name, at } of await checkpointsOf(context))
    if (oldest && id > oldest) offers.push({ id, to: name, at, title: `checkpoint ${clipped(name)}`, summary: '' });
  return offers.sort((a, b) => (a.id < b.id ? 1 : -1));
}

export function offerRows(offers: Offer[]): string[] {
  return table(
    offers.map(({ at, title, summary }, place) => [`${place + 1}`, when(at), title, summary]),
    '  ',
  );
}

async function pick(offers: Offer[], output: Output): Promise<string | undefined> {
  output.warn(offerRows(offers).join('\n'));
  for (;;) {
    const answer = await output.ask(`Back to before which? [1-${offers.length}, Enter for 1, q to quit]`);
    if (answer === undefined || /^q/i.test(answer)) return void output.warn('Nothing was changed.');
    const offer = offers[Number(answer || 1) - 1];
    if (offer) return offer.to;
  }
}
