import type { UndoItem } from './report.ts';
import type { StoredBackup } from './stored.ts';

/** Undo never runs a plain backup's commands: any token holder can write them, and they overwrite later work. */
export async function manualItems(backup: StoredBackup): Promise<UndoItem[]> {
  const { id } = backup;
  return (await backup.manifest()).steps.flatMap(({ step: { kind, reason }, capture }, index) => {
    const note =
      `it was sent over plain HTTP, so undo cannot tell the call's changes from later work. ` +
      `Run \`unregret export ${id} DIR\`, read the restore command of step ${index} in DIR/backup.json, ` +
      `and give it DIR/${kind}-${index}/0.bin as input`;
    return capture ? [{ backup: id, kind, key: kind, label: reason, action: 'restore', status: 'manual', note }] : [];
  });
}
