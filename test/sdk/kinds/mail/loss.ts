import { expect } from 'vitest';
import { MAIL_STATE } from '../../../support/dovecot.ts';
import type { World } from '../../../support/world.ts';

/** Makes a call that changes mail, and expects a full backup and an exact undo. Returns the backup's id. */
export async function lossAndUndo(here: World, command: string) {
  const before = here.sh(MAIL_STATE);
  const protection = await here.call(command);
  expect(protection).toMatchObject({ action: 'pass', gaps: [] });
  expect(here.sh(MAIL_STATE)).not.toBe(before);
  const report = await here.guard.undo();
  expect(report.items.filter(({ status }) => status !== 'exact')).toEqual([]);
  expect(here.sh(MAIL_STATE)).toBe(before);
  return protection.id as string;
}
