import { UndoneBy } from '../../../shared/format/undone.ts';
import { ServiceError } from '../../client/index.ts';
import type { Context } from '../context.ts';
import { textBeyondTitle } from '../title.ts';
import type { History } from '../undo/history.ts';
import { type ClearSummary, summarise, summariseClear } from '../undo/report.ts';
import type { StoredBackup } from '../undo/stored.ts';
import { changedBy } from './changed.ts';
import { Prompts } from './prompts.ts';

export interface ListQuery {
  session?: string;
  /** Only backups whose ids sort at or after this one. */
  since?: string;
  /** Text to find in a call's prompt, its command, or the name of an item that it changed. Letter case is ignored. */
  grep?: string;
  /** Also the calls that changed nothing. */
  all?: boolean;
}

export interface Listed extends ClearSummary {
  title?: string;
  workspace?: string;
  losses?: string[];
  prompt?: string;
  undoneBy?: string;
  locked?: true;
}

/** A member's calls and undos, newest first. A locked one has no `backup`. */
export async function* listing(
  context: Context,
  history: History,
  { session, since = '', grep, all }: ListQuery,
): AsyncIterable<{ listed: Listed; backup?: StoredBackup }> {
  const [undoneBy, prompts] = [new UndoneBy(), new Prompts(context.account)];
  for await (const record of history.records({ changed: !all })) {
    if (record.id < since) return;
    // An undo belongs to no session, but says which calls of this one are undone.
    const wanted = session === undefined || record.session === session;
    if (!wanted && !record.undo) continue;
    if (await history.isLocked(record)) {
      if (wanted && grep === undefined) yield { listed: { ...summariseClear(record), locked: true } };
      continue;
    }
    const backup = await history.openIfWhole(record);
    if (!backup) continue;
    const prompt = (record.turn && (await prompts.textOf(record.turn))) || backup.header.prompt;
    const listed = { ...summarise(backup), prompt, undoneBy: undoneBy.see(backup) };
    if (wanted && (grep === undefined || (await mentions(context, backup, prompt, grep)))) yield { listed, backup };
  }
}

async function mentions(context: Context, backup: StoredBackup, prompt = '', text: string): Promise<boolean> {
  const wanted = text.normalize().toLowerCase();
  const holds = (one = ''): boolean => one.normalize().toLowerCase().includes(wanted);
  const { header, after } = backup;
  // Without this, the name of the project's folder would match every call that changed a file.
  const names = (label: string): boolean =>
    holds(wanted.startsWith('/') ? label : label.replaceAll(`${header.workspace}/`, ''));
  if (holds(prompt) || holds(header.title) || after?.lost?.some(({ label }) => names(label))) return true;
  try {
    if (holds(textBeyondTitle((await backup.manifest()).call, context.env))) return true;
    return (await changedBy(context, backup)).some(({ label }) => names(label));
  } catch (error) {
    if (error instanceof ServiceError) throw error;
    context.reading?.passedOver?.(
      new Error(`What backup ${backup.id} changed could not be read, and was not searched.`),
    );
    return false;
  }
}
