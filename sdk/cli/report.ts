import { destinationOf } from '../../shared/doors/hops.ts';
import { FilesTarget } from '../../shared/kinds/files/target.ts';
import { type Gap, gapName } from '../../shared/protocol/planning/gap.ts';
import { type ModelUse, type Spend, TIER_4 } from '../../shared/protocol/planning/model.ts';
import type { Step } from '../../shared/protocol/planning/step.ts';
import { type BackupSummary, passedOverLines, type UndoItem, type UndoReport } from '../core/undo/report.ts';
import { EXIT } from './command.ts';
import { count, table, when } from './output.ts';

/** How undos, restores and exports read on a terminal. `--json` has every item. */

const MOST_OF_A_KIND = 25;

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

export function previewLines({ backups, items, gaps, passedOver }: UndoReport): string[] {
  const pending = items.filter(({ status }) => status !== 'done');
  const lines = pending.length > 0 ? itemLines(pending) : ['  Nothing that was saved differs now.'];
  const heads = backups.map((backup) => `Undo ${headline(backup)}`);
  return [...passedOverLines(passedOver), ...heads, ...lines, ...gapLines(gaps)];
}

export function resultLines({ items, undo, earlier = [] }: UndoReport): string[] {
  const notable = items.filter(({ status, note }) => status !== 'exact' || note !== undefined);
  const conflict = items.find(({ status }) => status === 'conflict');
  const wrote = items.some(({ status }) => !['conflict', 'kept', 'lost'].includes(status));
  const lines = [tally(items), ...itemLines(notable)];
  if (conflict) {
    lines.push(
      `Conflicts were left as they are. \`unregret diff ${conflict.backup}\` shows them, and --force overwrites them.`,
    );
  }
  if (items.some(({ status }) => status === 'lost')) {
    lines.push('What is marked "lost" did not come back. For a file, `unregret log PATH` finds any older version.');
  }
  if (undo && wrote)
    lines.push(`To take this back: ${[undo, ...earlier].map((id) => `unregret undo ${id}`).join('; ')}`);
  return lines;
}

export function tally(all: UndoItem[]): string {
  // Two steps of a call may hold the same item.
  const items = [...new Map(all.map((one) => [[one.backup, one.via, one.label, one.status].join('\0'), one])).values()];
  const statuses = [...new Set(items.map(({ status }) => status))];
  const parts = statuses.map((status) => `${items.filter((item) => item.status === status).length} ${status}`);
  return items.length === 0 ? 'Nothing was put back.' : `${count(items.length, 'item')}: ${parts.join(', ')}.`;
}

export function itemLines(items: UndoItem[]): string[] {
  const wordOf = ({ status, action }: UndoItem): string =>
    status === 'ready' ? action : status === 'unsure' ? `${action}?` : status;
  const words = [...new Set(items.map(wordOf))];
  return words.flatMap((word) =>
    capped(
      items.filter((item) => wordOf(item) === word),
      ({ label, via, note }) => [word.padEnd(9), `${via ? `${via}: ` : ''}${label}${note ? `  (${note})` : ''}`],
    ),
  );
}

export function exitCodeOf({ ok }: Pick<UndoReport, 'ok'>): number {
  return ok ? EXIT.done : EXIT.incomplete;
}

export function capped<T>(all: T[], row: (one: T) => string[]): string[] {
  const more = all.length - MOST_OF_A_KIND;
  return table([...all.slice(0, MOST_OF_A_KIND).map(row), ...(more > 0 ? [['', `and ${more} more`]] : [])], '  ');
}
