import { shownItems } from '../../../../shared/format/shown.ts';
import { all } from '../../../client/all.ts';
import { masking } from '../../../core/undo/export.ts';
import { History } from '../../../core/undo/history.ts';
import { summarise } from '../../../core/undo/report.ts';
import { command } from '../../command.ts';
import { count, size, table, when } from '../../output.ts';
import { READING, READING_USAGE, readingContext } from '../../reading.ts';
import { capped, describeUse, gapLines } from '../../report.ts';

export default command({
  usage: `show ID
    What a backup holds, why, and what its call changed.${READING_USAGE}`,
  options: READING,
  args: [1, 1],
  async run(run) {
    const [id = ''] = run.args;
    const { output } = run;
    const { account, reading } = await readingContext(run);
    const backup = await new History(account, reading).find(id);
    const manifest = await backup.manifest();
    const summary = summarise(backup);
    const mask = <T>(value: T): T => JSON.parse(JSON.stringify(value, masking()));
    const steps = [];
    for (const [index, { step, capture }] of manifest.steps.entries()) {
      const items = capture ? await all(shownItems(backup.changes(index), () => backup.entries(capture.items))) : [];
      steps.push({ ...mask(step), count: capture?.count ?? 0, bytes: capture?.bytes ?? 0, items });
    }
    const gaps = mask(manifest.gaps);
    const facts = {
      Backup: `${summary.id}${summary.uploaded ? '' : ' (not uploaded yet)'}`,
      Call: summary.title,
      When: when(summary.capturedAt),
      Folder: manifest.call.cwd,
      Session: summary.session && [summary.session, summary.harness && `(${summary.harness})`].join(' '),
      Model: summary.model && summary.model.tier4 !== 'off' && describeUse(summary.model),
      Coverage: `${summary.coverage}${summary.stopped ? '; the call was stopped or asked about' : ''}`,
    };
    output.result({ ...summary, cwd: manifest.call.cwd, steps, gaps }, [
      ...table(Object.entries(facts).flatMap(([name, value]) => (value ? [[name, value]] : []))),
      ...steps.flatMap((step) => [
        '',
        `${step.kind}: ${step.reason}. ${count(step.count, 'item')}, ${size(step.bytes)}.`,
        ...capped(step.items, ({ event, key }) => [event, key]),
      ]),
      ...(summary.losses ? ['', 'Lost, because it was not saved:', ...capped(summary.losses, (loss) => [loss])] : []),
      ...(gaps.length > 0 ? ['', ...gapLines(gaps)] : []),
    ]);
  },
});
