import path from 'node:path';
import { destinationOf } from '../../shared/doors/hops.ts';
import { FilesTarget } from '../../shared/kinds/files/target.ts';
import { grouped } from '../../shared/lists.ts';
import { type Gap, gapName } from '../../shared/protocol/planning/gap.ts';
import { type ModelUse, type Spend, TIER_4 } from '../../shared/protocol/planning/model.ts';
import type { Step } from '../../shared/protocol/planning/step.ts';
import type { Context } from '../core/context.ts';
import { summaryLine } from '../core/history/summary.ts';
import { type BackupSummary, passedOverLines, type UndoItem, type UndoReport } from '../core/undo/report.ts';
import { isWithin, physical } from '../system/disk/paths.ts';
import { userHome } from '../system/home.ts';
import { EXIT } from './command.ts';
import { countedOf, itemLines, type Listing } from './item-lines.ts';
import { count, table, when } from './output.ts';

/** How undos, restores and exports read on a terminal. `--json` has every item. */

const MOST_OF_A_KIND = 25;
const MOST_HEADLINES = 8;
const LONGEST_TITLE = 60;

export function headline({ id, capturedAt, title }: BackupSummary): string {
  return `${id}  ${when(capturedAt)}  ${title}`;
}

export function describeUse({ tier4, ...spend }: ModelUse): string {
  return TIER_4[tier4] + (spend.requests > 0 ? ` (${describeSpend(spend)})` : '');
}

export function describeSpend({ requests, tokens, microdollars }: Spend): string {
  return `${count(requests, 'request')}, ${count(tokens, 'token')}, $${(microdollars / 1e6).toFixed(4)}`;
}

export function stepLines(step: Step): string[] {
  return ['', `${step.kind}, tier ${step.tier}: ${step.reason}`, ...targetLines(step)];
}

function targetLines({ kind, target, door = [] }: Step): string[] {
  const doors = door.map((hop) => `  through ${[hop.via, destinationOf(hop)].filter(Boolean).join(' to ')}`);
  if (kind !== 'files') return [...doors, `  ${JSON.stringify(target)}`];
  const rows = capped(FilesTarget.parse(target).paths, ({ path, recursive, metadata }) => [
    path,
    [recursive && 'and all below it', metadata && 'attributes only'].filter(Boolean).join(', '),
  ]);
  return [...doors, ...rows];
}

export function gapLines(gaps: Gap[], nameOf = gapName): string[] {
  if (gaps.length === 0) return [];
  return ['Not in the backup:', ...capped(gaps, ({ code, message }) => [nameOf(code), message])];
}

export interface Wording extends Listing {
  verb?: 'Undo' | 'Rewind' | 'Take back';
}

export function previewLines({ backups, turns, items, gaps, passedOver }: UndoReport, wording: Wording = {}): string[] {
  const { verb = 'Undo', details } = wording;
  const pending = items.filter(({ status }) => status !== 'done');
  const lines = pending.length > 0 ? itemLines(pending, wording) : ['  Nothing that was saved differs now.'];
  const heads =
    turns?.map(({ id, startedAt, title }) => `${id}  ${when(startedAt)}  ${clipped(title)}`) ?? backups.map(headline);
  const more = details ? 0 : heads.length - MOST_HEADLINES;
  // The oldest stays in view, since the undo goes back to before it.
  const shown =
    more > 1 ? heads.toSpliced(MOST_HEADLINES - 1, more, `${count(more, turns ? 'more turn' : 'more call')}`) : heads;
  const hint = !details && lines.length < pending.length ? ['--details lists every item.'] : [];
  return [
    ...passedOverLines(passedOver),
    ...shown.map((head) => `${verb} ${head}`),
    ...lines,
    ...hint,
    ...gapLines(gaps),
  ];
}

export function resultLines(
  { items, backups, turns, undo, earlier = [] }: UndoReport,
  wording: Wording = {},
): string[] {
  const notable = items.filter(({ status, note }) => status !== 'exact' || note !== undefined);
  const conflict = items.find(({ status }) => status === 'conflict');
  const written = items.filter(({ status, partly }) => partly || !['conflict', 'kept', 'lost'].includes(status));
  const back =
    turns && summaryLine(written.filter(({ status }) => status !== 'failed' && status !== 'manual').map(countedOf));
  const lines = [
    ...(back ? [`Took back ${back}.`] : []),
    ...(back && notable.length === 0 ? [] : [tally(items)]),
    ...itemLines(notable, wording),
  ];
  if (conflict) {
    const which = turns ? `--since ${backups.at(-1)?.id}` : conflict.backup;
    lines.push(`Conflicts were left as they are. \`unregret diff ${which}\` shows them, and --force overwrites them.`);
    if (items.some(({ merges }) => merges)) lines.push('It would also overwrite the later work that was merged here.');
  }
  if (items.some(({ status }) => status === 'lost')) {
    lines.push('What is marked "lost" did not come back. For a file, `unregret log PATH` finds any older version.');
  }
  const byId = [undo, ...earlier].map((id) => `unregret undo ${id}`).join('; ');
  if (undo && written.length > 0) lines.push(`To take this back: ${turns ? 'unregret redo' : byId}`);
  return lines;
}

export function tally(items: UndoItem[]): string {
  const parts = Array.from(
    grouped(items, ({ status }) => status),
    ([status, { length }]) => `${length} ${status}`,
  );
  return items.length === 0 ? 'Nothing was put back.' : `${count(items.length, 'item')}: ${parts.join(', ')}.`;
}

export function clipped(title: string): string {
  return title.length > LONGEST_TITLE ? `${title.slice(0, LONGEST_TITLE - 1)}…` : title;
}

/** Shows a path from the current folder or from the home folder, if it is in one. */
export function nearbyNames({ cwd, env }: Pick<Context, 'cwd' | 'env'>): (label: string) => string {
  const [here, home] = [physical(cwd), physical(userHome(env))];
  return (label) => {
    if (isWithin(label, here)) return path.relative(here, label) || '.';
    return isWithin(label, home)
      ? `~${label.slice(home.length)}`
      : label.endsWith(` in ${here}`)
        ? label.slice(0, -` in ${here}`.length)
        : label;
  };
}

export function exitCodeOf({ ok }: Pick<UndoReport, 'ok'>): number {
  return ok ? EXIT.done : EXIT.incomplete;
}

export function capped<T>(all: T[], row: (one: T) => string[]): string[] {
  const more = all.length - MOST_OF_A_KIND;
  return table([...all.slice(0, MOST_OF_A_KIND).map(row), ...(more > 0 ? [['', `and ${more} more`]] : [])], '  ');
}
