import { printable } from '../../../../shared/privacy/printable.ts';
import type { UndoItem, UndoReport } from '../../../core/undo/report.ts';
import { type Answer, undo } from '../../../core/undo/undo.ts';
import { command, EXIT, UsageError } from '../../command.ts';
import { count, type Output } from '../../output.ts';
import { READING, READING_USAGE, readingContext } from '../../reading.ts';
import { exitCodeOf, previewLines, resultLines } from '../../report.ts';

/** With more doubtful items than this, the person is first asked whether to go through them. */
const ASKED_AT_ONCE = 3;

export default command({
  usage: `undo [ID] [--session S] [--only PATH] [--dry-run] [--force] [--yes]
    Takes back what a call did, and keeps later work. Without an ID: the newest change here that is not undone.
    --session S  every call of a session, newest first
    --only PATH  only this path and what is below it; may be repeated
    --dry-run    show the preview, and change nothing
    --force      also overwrite items that were changed after the call, or may have been
    --yes        go ahead without asking, and leave alone whatever may be later work${READING_USAGE}`,
  options: {
    ...READING,
    session: { type: 'string' },
    only: { type: 'string', multiple: true },
    'dry-run': { type: 'boolean' },
    force: { type: 'boolean' },
    yes: { type: 'boolean', short: 'y' },
  },
  args: [0, 1],
  async run(run) {
    const {
      args: [id],
      flags,
      output,
    } = run;
    const { session, only, force, yes, 'dry-run': dryRun } = flags;
    if (id !== undefined && session !== undefined) throw new UsageError('Give an ID or --session, not both.');
    const onPreview = (preview: UndoReport): void => output.text(previewLines(preview));
    const confirm = (preview: UndoReport): Promise<Answer> => ask(preview, output);
    const approve = (script: string): boolean | Promise<boolean> => {
      if (!output.interactive) return false;
      output.warn(`A model or a rule wrote this command. It gets the saved content, and runs as you:\n  ${script}`);
      return output.confirm('Run it?');
    };
    const report = await undo(await readingContext(run), {
      id,
      session,
      only,
      force,
      yes,
      dryRun,
      onPreview,
      confirm,
      approve,
    });
    output.result(report, () => (report.applied ? resultLines(report) : dryRun ? previewLines(report) : []));
    const stuck = report.applied && report.items.some(({ status }) => status === 'conflict');
    if (stuck && id === undefined && session === undefined)
      output.text(
        'The next `unregret undo` means this call again. To go past it, give an older id from `unregret list`.',
      );
    if (report.applied || dryRun) return report.applied ? exitCodeOf(report) : EXIT.done;
    output.warn(
      `Nothing was changed.${output.interactive ? '' : ' There is no terminal to ask on: add --yes to go ahead.'}`,
    );
    return output.interactive ? EXIT.failed : EXIT.usage;
  },
});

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
