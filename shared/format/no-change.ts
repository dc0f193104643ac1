import type { AfterFields, BackupFields } from '../protocol/backups/backup.ts';

/** Whether lists hide a backup, because everything it saved was read again and found unchanged. */
export function showsNoChange(backup: BackupFields & { after?: AfterFields }): boolean {
  const { after, stopped, undo } = backup;
  return after?.changed === 0 && !after.partial && !stopped && !undo && !wasCutShort(backup);
}

/** A capture that was cut short may have missed what its call changed. */
export function wasCutShort({ gaps }: Pick<BackupFields, 'gaps'>): boolean {
  return gaps.some((gap) => gap === 'deadline' || gap === 'disk-full');
}
