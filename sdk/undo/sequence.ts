import { isWithin } from '../drivers/files/paths.ts';
import type { Part } from './part.ts';
import type { UndoItem } from './report.ts';
import { type Consent, revert } from './revert.ts';

/** Reverts parts in order. A restored file that a later part of its backup overwrites, as an install does, is written again. */
export async function revertInOrder(parts: Part[], consent: Consent): Promise<UndoItem[]> {
  const results = new Map<Part, UndoItem[]>();
  for (const part of parts) {
    results.set(part, await revert(part, consent));
    const folders = part.driver.overwrites?.(part.capture.scope) ?? [];
    for (const [earlier, items] of folders.length > 0 ? results : []) {
      if (earlier.backup === part.backup && earlier.step.kind === 'files') await writeAgain(earlier, items, folders);
    }
  }
  return [...results.values()].flat();
}

async function writeAgain(part: Part, items: UndoItem[], folders: string[]): Promise<void> {
  const restored = new Map(
    items
      .filter(({ key, status }) => status === 'exact' && folders.some((folder) => isWithin(key, folder)))
      .map((item) => [item.key, item]),
  );
  const all = part.changes;
  part.changes = all.filter(({ key, before }) => before && restored.has(key));
  for (const { key, status, note } of await revert(part, { force: true })) {
    if (status !== 'exact') Object.assign(restored.get(key) ?? {}, { status, note });
  }
  part.changes = all;
}
