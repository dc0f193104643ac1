import type { Machine, MachineItems, PreviewRequest } from '../../../shared/protocol/backups/machine.ts';
import type { Context } from '../../core/context.ts';
import { Prompts } from '../../core/history/prompts.ts';
import { summaryOf } from '../../core/history/summary.ts';
import { turnsOf } from '../../core/history/turns.ts';
import type { Choice } from '../../core/undo/choose.ts';
import { callDiffs, diffLookup } from '../../core/undo/diff.ts';
import { digestOf } from '../../core/undo/digest.ts';
import { History, NotFound } from '../../core/undo/history.ts';
import { preview } from '../../core/undo/preview.ts';
import type { UndoItem, UndoReport } from '../../core/undo/report.ts';
import { previewRewind, rewind } from '../../core/undo/rewind.ts';
import type { StoredBackup } from '../../core/undo/stored.ts';
import { reportOf, undo } from '../../core/undo/undo.ts';
import { flushAccount } from '../../core/upkeep/background.ts';

const MOST_ITEMS = 200;
const MOST_DIFF_CHARACTERS = 20_000;
/** Statuses that need no decision, and are dropped first from a long list. */
const ROUTINE = ['ready', 'exact'];

/** Previews and undos for the console. They are serialised, so that a second click sees the result of the first. */
export function machineOf(open: () => Promise<Context>): Machine {
  let last: Promise<unknown> = Promise.resolve();
  const queued = <Result>(work: (context: Context) => Promise<Result>): Promise<Result> => {
    const result = last.then(open).then(work);
    last = result.catch(() => {});
    return result;
  };
  return {
    async prompts() {
      const prompts = new Prompts((await open()).account);
      return (turn) => prompts.textOf(turn);
    },

    preview: (id, request) =>
      queued(async (context) => {
        const seen = await choose(context, id, request);
        const report = reportOf(seen);
        const shown = firstOf(report.items);
        const diffOf = await diffLookup(seen, shown);
        return {
          items: shown.map((item) => ({ ...item, diff: shortened(diffOf(item)) })),
          counts: countsOf(report.items),
          turns: report.turns,
          gaps: report.gaps.slice(0, MOST_ITEMS).map(({ message }) => message),
          digest: digestOf(report, 'ready') + digestOf(report, 'unsure'),
        };
      }),

    undo: (id, { force, unsure, digest, ...request }) =>
      queued(async (context) => {
        const holds = (seen: UndoReport): boolean =>
          digest.startsWith(digestOf(seen, 'ready') + (unsure ? digestOf(seen, 'unsure') : ''));
        const options = { force, confirm: async (seen: UndoReport) => (!holds(seen) ? 'no' : unsure ? 'all' : 'sure') };
        const report = await (request.rewind
          ? rewind(context, { ...options, to: id })
          : undo(context, { ...options, id }));
        if (!report.applied) return undefined;
        // Upload so that the timeline shows the undo's own backup. On failure it stays in the spool.
        await flushAccount(context.account).catch(() => {});
        return { items: firstOf(report.items), counts: countsOf(report.items), ok: report.ok, undo: report.undo };
      }),

    change: (id, { reach }) =>
      queued(async (context) => {
        const history = new History(context.account, context.reading);
        for await (const { id: turn, calls, takenBack } of turnsOf(context, history, { all: true })) {
          if (turn !== id) continue;
          const backups = calls.flatMap(({ backup, undoneBy }) => (undoneBy && !takenBack ? [] : backup));
          const summary = await summaryOf(context, backups);
          if (takenBack || (!reach && (await reachesOut(backups)))) return { summary, takenBack };
          const seen = await preview(context, history, backups, {});
          const items = reportOf(seen).items.filter(({ status, minor }) => status !== 'kept' && !minor);
          const shown = (await callDiffs(seen, items.slice(0, MOST_ITEMS))).map((item) => ({
            ...item,
            diff: shortened(item.diff),
          }));
          return { summary, takenBack, change: { items: shown, counts: { ready: items.length } } };
        }
        throw new NotFound(`There is no turn ${id} on this machine.`);
      }),
  };
}

async function choose(context: Context, id: string, { force, ...request }: PreviewRequest): Promise<Choice> {
  if (request.rewind) return previewRewind(context, { to: id, force });
  const history = new History(context.account, context.reading);
  return preview(context, history, [await history.find(id)], { force });
}

/** Whether reading the state that these calls changed would take more than this machine's disk. */
async function reachesOut(backups: StoredBackup[]): Promise<boolean> {
  for (const backup of backups) {
    const changed = (await backup.manifest()).steps.filter((_, at) => backup.after?.steps[at]?.changed !== 0);
    if (changed.some(({ step }) => step.door?.length || !['files', 'git'].includes(step.kind))) return true;
  }
  return false;
}

function firstOf(items: UndoItem[]): UndoItem[] {
  const rank = ({ status, minor }: UndoItem): number => (ROUTINE.includes(status) ? (minor ? 2 : 1) : 0);
  const open = items.filter(({ status }) => status !== 'done');
  return open.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_ITEMS);
}

function countsOf(items: UndoItem[]): MachineItems['counts'] {
  const counts: MachineItems['counts'] = {};
  for (const { status } of items) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

function shortened(diff: string): string {
  if (diff.length <= MOST_DIFF_CHARACTERS) return diff;
  return `${diff.slice(0, MOST_DIFF_CHARACTERS)}\nIt goes on: \`unregret diff\` prints it all.\n`;
}
