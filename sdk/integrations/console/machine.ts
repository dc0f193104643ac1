import type { Machine, MachineItems } from '../../../shared/protocol/backups/machine.ts';
import type { Context } from '../../core/context.ts';
import { diffLookup } from '../../core/undo/diff.ts';
import { History } from '../../core/undo/history.ts';
import { preview } from '../../core/undo/preview.ts';
import type { UndoItem } from '../../core/undo/report.ts';
import { reportOf, undo } from '../../core/undo/undo.ts';
import { flushAccount } from '../../core/upkeep/background.ts';
import { hashOf } from '../../system/primitives.ts';

const MOST_ITEMS = 200;
const MOST_DIFF_CHARACTERS = 20_000;
/** Statuses that need no decision, and are dropped first from a long list. */
const ROUTINE = ['ready', 'exact'];

/** Previews and undos for the console. They are serialised, so that a second click sees the result of the first. */
export function machineOf(open: () => Promise<Context>): Machine {
  let last: Promise<unknown> = Promise.resolve();
  const inTurn = <Result>(work: (context: Context) => Promise<Result>): Promise<Result> => {
    const result = last.then(open).then(work);
    last = result.catch(() => {});
    return result;
  };
  return {
    preview: (id, { force }) =>
      inTurn(async (context) => {
        const history = new History(context.account);
        const seen = await preview(context, history, [await history.find(id)], { force });
        const { items } = reportOf(seen);
        const shown = firstOf(items);
        const diffOf = await diffLookup(seen, shown);
        const withDiffs = shown.map((item) => ({ ...item, diff: shortened(diffOf(item)) }));
        return {
          items: withDiffs,
          counts: countsOf(items),
          digest: digestOf(items, 'ready') + digestOf(items, 'unsure'),
        };
      }),

    undo: (id, { force, unsure, digest }) =>
      inTurn(async (context) => {
        const agreed = unsure ? 'all' : 'sure';
        const holds = (items: UndoItem[]): boolean =>
          digest.startsWith(digestOf(items, 'ready') + (unsure ? digestOf(items, 'unsure') : ''));
        const report = await undo(context, { id, force, confirm: async ({ items }) => (holds(items) ? agreed : 'no') });
        if (!report.applied) return undefined;
        // Upload so that the timeline shows the undo's own backup. On failure it stays in the spool.
        await flushAccount(context.account).catch(() => {});
        const { items } = report;
        return { items: firstOf(items), counts: countsOf(items), ok: report.ok, undo: report.undo };
      }),
  };
}

function firstOf(items: UndoItem[]): UndoItem[] {
  const rank = ({ status }: UndoItem): number => Number(ROUTINE.includes(status));
  const open = items.filter(({ status }) => status !== 'done');
  return open.sort((a, b) => rank(a) - rank(b)).slice(0, MOST_ITEMS);
}

function countsOf(items: UndoItem[]): MachineItems['counts'] {
  const counts: MachineItems['counts'] = {};
  for (const { status } of items) counts[status] = (counts[status] ?? 0) + 1;
  return counts;
}

/** A digest of the items that would be written, and their present state. Ignores busy files that undo leaves alone. */
function digestOf(items: UndoItem[], wanted: UndoItem['status']): string {
  const written = items.filter(({ status }) => status === wanted);
  return hashOf(JSON.stringify(written.map(({ kind, key, action, found }) => [kind, key, action, found]))).slice(0, 32);
}

function shortened(diff: string): string {
  if (diff.length <= MOST_DIFF_CHARACTERS) return diff;
  return `${diff.slice(0, MOST_DIFF_CHARACTERS)}\nIt goes on: \`unregret diff\` prints it all.\n`;
}
