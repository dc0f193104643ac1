import path from 'node:path';
import type { Context } from '../../../core/context.ts';
import { withoutDetails } from '../../../core/history/changed.ts';
import { summaryLine } from '../../../core/history/summary.ts';
import { isOutage } from '../../../core/undo/history.ts';
import { type BackupSummary, summarise } from '../../../core/undo/report.ts';
import { spellings } from '../../../core/undo/spellings.ts';
import { versionsOfTable } from '../../../core/undo/tables.ts';
import { type Version, versionsOf } from '../../../core/undo/versions.ts';
import { command, wholeNumber } from '../../command.ts';
import { size, table, when } from '../../output.ts';
import { READING, READING_USAGE, readingContext } from '../../reading.ts';

type Logged = BackupSummary & { path: string; event: Version['event']; size?: number; summary?: string };

export default command({
  usage: `log (PATH | TABLE) [--limit N]
    The calls that changed a file, anything in a folder, or a table, newest first. Each saved the version from just before it.
    --limit N  at most so many; 50 by default${READING_USAGE}`,
  options: { ...READING, limit: { type: 'string' } },
  args: [1, 1],
  async run(run) {
    const [given = ''] = run.args;
    const { flags, cwd, output } = run;
    const limit = wholeNumber('limit', flags.limit ?? '50', 1, 1_000_000);
    const here = await readingContext(run);
    const targets = await spellings(here, path.resolve(cwd, given));
    const find = async (changedOnly: boolean, most: number): Promise<Logged[]> => {
      const found: Logged[] = [];
      for (const target of targets) {
        let taken = 0;
        try {
          for await (const { backup, event, entry } of versionsOf(here, target, { changedOnly })) {
            found.push({ ...summarise(backup), path: target, event, size: entry?.content?.size });
            if (++taken === most) break;
          }
        } catch (error) {
          if (!isOutage(error) || found.length === 0) throw error;
          output.warn(`These are only the backups that wait on this machine. ${error.message}`);
        }
      }
      return found.sort((a, b) => (a.id < b.id ? 1 : -1)).slice(0, most);
    };
    const changes = await find(true, limit);
    // If no call changed the path or such a table, fall back to a snapshot that holds the path.
    const direct = changes.length > 0 ? changes : await ofTable(here, given, limit);
    const logged = direct.length > 0 ? direct : await find(false, 1);
    output.result(logged, () =>
      logged.length === 0
        ? [`No backup holds ${path.resolve(cwd, given)}, or a change to a table of that name.`]
        : [
            ...table([['ID', 'WHEN', 'EVENT', 'SAVED', 'CALL'], ...logged.map(row)]),
            `\`unregret restore ${logged[0]?.summary ? 'TABLE' : 'PATH'}\` brings back the newest of these versions, and \`--at ID\` an older one.`,
          ],
    );
  },
});

async function ofTable(context: Context, name: string, limit: number): Promise<Logged[]> {
  const found: Logged[] = [];
  for await (const { backup, changes } of versionsOfTable(context, name)) {
    const counted = changes.map((change) => ({
      ...change,
      ...change.part.count(change.key, change.before ?? change.after),
    }));
    const major = counted.filter(({ minor }) => !minor);
    if (major.length === 0) continue;
    const event = major.every(({ after }) => !after)
      ? 'removed'
      : major.every(({ before }) => !before)
        ? 'created'
        : 'modified';
    if (found.push({ ...summarise(backup), path: name, event, summary: summaryLine(withoutDetails(major)) }) === limit)
      break;
  }
  return found;
}

function row(logged: Logged): string[] {
  return [
    logged.id,
    when(logged.capturedAt),
    logged.event,
    logged.size === undefined ? (logged.summary ?? '') : size(logged.size),
    logged.title,
  ];
}
