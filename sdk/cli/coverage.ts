import { type Survey, surveyStandingSet } from '../core/capture/survey.ts';
import type { Context } from '../core/context.ts';
import { modeOf } from '../core/planning/modes.ts';
import { pausedUntil } from '../core/planning/pause.ts';
import { type DatabaseNote, noteDatabases } from './databases.ts';
import { count, size, table, when } from './output.ts';
import { capped } from './report.ts';

/** What is saved before calls in this project, as `init` and `status` tell it. */
export interface Coverage extends Survey {
  pausedUntil?: string;
  mode: string;
  databases: DatabaseNote[];
}

export async function coverageOf(context: Context): Promise<Coverage> {
  const survey = await surveyStandingSet(context);
  survey.leftOut.sort((a, b) => (b.bytes ?? 0) - (a.bytes ?? 0));
  const databases = await noteDatabases(context);
  return { pausedUntil: pausedUntil(context.account), mode: modeOf(context).mode, ...survey, databases };
}

export function coverageLines({ pausedUntil, mode, covered, leftOut, databases }: Coverage): string[] {
  const roots = covered.map((root) => [root.path, count(root.items, 'item'), size(root.bytes)]);
  return [
    ...(pausedUntil ? [`${pauseNotice(pausedUntil)} The rest holds once the pause ends.`] : []),
    ...(mode === 'full' ? [] : [`The mode ${mode} skips some calls altogether. This holds for the others.`]),
    'Whatever a call is known to change is saved, wherever it is. Before any other call, these are covered:',
    ...table(roots, '  '),
    ...(leftOut.length > 0 ? ['Left out:'] : []),
    ...capped(leftOut, ({ path, code, bytes }) => [path, code, bytes === undefined ? '' : size(bytes)]),
    ...(databases.length > 0 ? ['Databases:'] : []),
    ...capped(databases, ({ detail }) => [detail]),
  ];
}

export function pauseNotice(until: string): string {
  return `Backups are paused until ${when(until)}, or until you run \`unregret resume\`.`;
}
