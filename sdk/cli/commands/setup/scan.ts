import fs from 'node:fs';
import path from 'node:path';
import type { Cover } from '../../../integrations/scan/judge.ts';
import { type ScanReport, scan, usualFolders } from '../../../integrations/scan/scan.ts';
import { command } from '../../command.ts';
import { count, table } from '../../output.ts';

const COVERS: Record<Cover, string> = {
  rule: 'saved by rule',
  snapshot: 'given a snapshot of the workspace',
  stopped: 'stopped, because something could not be saved',
  depends: 'saved or stopped, by facts that the transcript lacks',
};

export default command({
  usage: `scan [PATH]
    What your agents have changed so far, from Claude Code's and Codex's transcripts, or those at PATH.
    It runs nothing, sends nothing, and needs no set-up.`,
  args: [0, 1],
  async run({ args: [given], env, cwd, output }) {
    const places = given === undefined ? usualFolders(env) : [path.resolve(cwd, given)];
    const present = places.filter((place) => fs.existsSync(place));
    if (given !== undefined && present.length === 0) throw new Error(`There is nothing at ${places[0]}.`);
    const report = await scan(present, env);
    for (const one of report.unreadable) output.warn(`${one.path} could not be read: ${one.message}`);
    const none = `There are no transcripts (*.jsonl) in ${places.join(', ')}.`;
    output.result(report, () => (report.transcripts === 0 ? [none] : lines(report)));
  },
});

function lines(report: ScanReport): string[] {
  const { changed, mayHaveChanged, covered, riskiest, skipped } = report;
  const figure = (part: number, whole: number, label: string): string[] => [
    part.toLocaleString('en').padStart(7),
    `${Math.round((100 * part) / (whole || 1))}%`.padStart(4),
    label,
  ];
  const left = skipped.cutOff + skipped.unknown + skipped.tooLong;
  const risky = riskiest.flatMap(({ at, title, why }) => [
    [at.slice(0, 10), title],
    ['', `  ${why}`],
  ]);
  return [
    `${count(report.calls, 'call')} in ${count(report.transcripts, 'transcript')}:`,
    ...table([
      figure(changed, report.calls, 'changed state'),
      figure(mayHaveChanged, report.calls, 'may have'),
      figure(report.refused, report.calls, 'were refused'),
    ]),
    '\nOf those that changed state:',
    ...table([
      figure(report.outside, changed, 'reached outside the workspace'),
      figure(report.backedUp, changed, 'came after a copy that the agent made'),
    ]),
    '\nWith unregret, those that did or may have would have been:',
    ...table(
      Object.entries(COVERS).map(([key, label]) => figure(covered[key as Cover], changed + mayHaveChanged, label)),
    ),
    ...(risky.length > 0 ? ['\nThe riskiest, with no copy before them:', ...table(risky, '  ')] : []),
    ...(left > 0
      ? [
          `\nSkipped ${count(left, 'line')}: ${skipped.cutOff} cut off, ${skipped.unknown} unknown, ${skipped.tooLong} too long.`,
        ]
      : []),
  ];
}
