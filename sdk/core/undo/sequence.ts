import { isWithin } from '../../system/disk/paths.ts';
import type { Stage } from './fold.ts';
import type { Change, Part } from './part.ts';
import type { UndoItem } from './report.ts';
import { type Consent, revert } from './revert.ts';

/**
 * Reverts stages in order. Where a later part of a stage runs an installer, that finds its packages whole: new files in
 * its folders are removed only after it, and a restored file that it overwrites is written again.
 */
export async function revertInOrder(stages: Stage[], consent: Consent): Promise<UndoItem[]> {
  const results: UndoItem[][] = [];
  for (const stage of stages) {
    const folders = stage.flatMap(({ driver, capture }) => driver.overwrites?.(capture.scope) ?? []);
    const isInside = ({ key }: { key: string }): boolean => folders.some((folder) => isWithin(key, folder));
    const waits = (change: Change): boolean =>
      !change.before && (isInside(change) || folders.some((folder) => isWithin(folder, change.key)));
    const files = new Map<Part, UndoItem[]>();
    for (const part of stage) {
      const isShared = folders.length > 0 && part.step.kind === 'files';
      const items = await revert(part, consent, isShared ? part.changes.filter((one) => !waits(one)) : part.changes);
      if (isShared) files.set(part, items);
      results.push(items);
    }
    for (const [part, items] of files) {
      await writeAgain(part, items.filter(isInside));
      results.push(await revert(part, consent, part.changes.filter(waits)));
    }
  }
  return results.flat();
}

async function writeAgain(part: Part, items: UndoItem[]): Promise<void> {
  const restored = new Map(items.filter(({ status }) => status === 'exact').map((item) => [item.key, item]));
  const changes = part.changes.filter(({ key }) => restored.has(key));
  for (const { key, status, note } of await revert(part, { force: true }, changes)) {
    if (status !== 'exact') Object.assign(restored.get(key) ?? {}, { status, note });
  }
}
