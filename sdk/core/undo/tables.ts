import { ignoreDamage } from '../../vault/chunks.ts';
import type { Context } from '../context.ts';
import { databaseChanges, rowsOf } from './database-files.ts';
import { History } from './history.ts';
import { Nearness } from './nearness.ts';
import { type Change, Part } from './part.ts';
import { ofTable, Selection } from './select.ts';
import type { StoredBackup } from './stored.ts';

/** What one call did to a table. */
export interface TableVersion {
  backup: StoredBackup;
  changes: Change[];
}

/** The calls here that changed a table with this plain name, newest first, as far back as a time. */
export async function* versionsOfTable(context: Context, name: string, since?: Date): AsyncIterable<TableVersion> {
  if (new Selection([name], context.cwd).tables.length === 0) return;
  const nearness = new Nearness(context);
  for await (const backup of new History(context.account, context.reading).list({ changed: true })) {
    if (since && new Date(backup.record.capturedAt) < since) return;
    // Other projects have tables of the same names.
    if (backup.header.plain || (await nearness.of(backup)) === undefined) continue;
    const changes = await changesIn(context, backup, name).catch(ignoreDamage);
    if (changes?.length) yield { backup, changes };
  }
}

async function changesIn(context: Context, backup: StoredBackup, name: string): Promise<Change[]> {
  let found: Change[] = [];
  for (const part of await Part.of(context, backup)) {
    part.changes = ((await part.recorded()) ?? []).map((change) => ({ ...change, part }));
    found = found.concat(ofTable(part, part.changes, name));
    for (const change of databaseChanges(part).filter(({ key }) => !part.shared.has(key))) {
      // An older backup lacks the file as its call left it.
      const rows = await rowsOf(context, part, change).catch(() => undefined);
      if (rows) found = found.concat(ofTable(rows, rows.changes, name));
    }
  }
  return found;
}
