import { printable } from '../../shared/privacy/printable.ts';
import type { UndoItem, UndoReport } from '../core/undo/report.ts';
import type { Answer, TakeBackOptions } from '../core/undo/undo.ts';
import { EXIT, type Run } from './command.ts';
import { count, type Output } from './output.ts';
import { READING, READING_USAGE } from './reading.ts';
import { exitCodeOf, previewLines, resultLines, type Wording } from './report.ts';

/** What `undo`, `rewind` and `redo` share: their options, their questions and their exit codes. */

/** With more doubtful items than this, the person is first asked whether to go through them. */
const ASKED_AT_ONCE = 3;

export const TAKING_BACK = {
  ...READING,
  only: { type: 'string', multiple: true },
  'dry-run': { type: 'boolean' },
  details: { type: 'boolean' },
  force: { type: 'boolean' },
  yes: { type: 'boolean', short: 'y' },
} as const;

export const TAKING_BACK_USAGE = `
    --only PATH  only this path and what is below it, or this table; may be repeated
    --dry-run    show the preview, and change nothing
    --details    list every item, and not only each folder and table
    --force      also overwrite items that were changed after the call, or may have been
    --yes        go ahead without asking, and leave alone whatever may be later work${READING_USAGE}`;

/** Runs `work` with the person's options and answers, and prints how it went. `ifStuck` follows a conflict. */
export async function takingBack(
  { flags, output }: Run<typeof TAKING_BACK>,
  { ifStuck, ...given }: Wording & { ifStuck?: string },
  work: (options: TakeBackOptions) => Promise<UndoReport>,
): Promise<number> {
  const { only, force, yes, details, 'dry-run': dryRun } = flags;
  const wording = { ...given, details };
  const report = await work({
    only,
    force,
    yes,
    dryRun,
    onPreview: (preview) => output.text(previewLines(preview, wording)),
    confirm: (preview) => ask(preview, output),
    approve(script) {
      if (!output.interactive) return false;
      output.warn(`A model or a rule wrote this command. It gets the saved content, and runs as you:\n  ${script}`);
      return output.confirm('Run it?');
    },
  });
  output.result(report, () =>
    report.applied ? resultLines(report, wording) : dryRun ? previewLines(report, wording) : [],
  );
  if (ifStuck && report.applied && report.items.some(({ status }) => status === 'conflict')) output.text(ifStuck);
  if (report.applied || dryRun) return report.applied ? exitCodeOf(report) : EXIT.done;
  output.warn(
    `Nothing was changed.${output.interactive ? '' : ' There is no terminal to ask on: add --yes to go ahead.'}`,
  );
  return output.interactive ? EXIT.failed : EXIT.usage;
}

async function ask({ items }: UndoReport, output: Output): Promise<Answer> {
  if (!output.interactive || !(await output.confirm('Go ahead?'))) return 'no';
  const unsure = items.filter(({ status }) => status === 'unsure');
  const many = `${count(unsure.length, 'item')} marked "?" may hold later work. Decide about each? Otherwise all are kept.`;
  if (unsure.length > ASKED_AT_ONCE && !(await output.confirm(many))) return [];
  const chosen: UndoItem[] = [];
  for (const item of unsure) {
    const verb = item.action === 'restore' ? 'Bring it back' : 'Overwrite it';
    if (await output.confirm(printable(`${item.label}: ${item.note}. ${verb}?`))) chosen.push(item);
  }
  return chosen;
}
