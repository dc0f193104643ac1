/// <reference types="node" preserve="true" />

import { Guard, type GuardOptions } from './integrations/guard.ts';
import { system } from './system/os/index.ts';

export type { ToolCall } from '../shared/protocol/planning/call.ts';
export type { Coverage, Gap } from '../shared/protocol/planning/gap.ts';
export type { Checkpoint } from './core/history/checkpoints.ts';
export type { Protection } from './core/protect/before.ts';
export { type Command, type RunOptions, type RunResult, Stopped } from './core/protect/run.ts';
export type { BackupSummary, UndoItem, UndoReport } from './core/undo/report.ts';
export type { RewindOptions } from './core/undo/rewind.ts';
export type { TakeBackOptions, UndoOptions } from './core/undo/undo.ts';
export type { WatchedContext } from './integrations/browser/playwright.ts';
export type { Call, Guard, GuardOptions, Target, ToolEffect, Tools } from './integrations/guard.ts';
export type { Change, Content, Driver, Item, Outcome, SavedItem, StoredItem, Unread } from './kinds/driver.ts';
export { defineDriver } from './kinds/driver.ts';
export type { Door } from './system/doors/door.ts';
export { GapError } from './system/gap-error.ts';
export type { Unchanged } from './vault/cache/snapshots.ts';

/**
 * A guard for an agent that runs in this process. It uses the service that `unregret init` set up, or the one that
 * `UNREGRET_URL` and `UNREGRET_TOKEN` name.
 *
 * @example
 * const guard = createGuard({ tools: { deleteNote: ({ file }) => [file] } });
 * const deleteNote = guard.wrap('deleteNote', ({ file }: { file: string }) => fs.rm(file));
 * await deleteNote({ file: 'notes/plan.md' });
 * await guard.undo();
 */
export function createGuard(options: GuardOptions = {}): Guard {
  return new Guard({
    ...options,
    env: system.environment(options.env ?? process.env),
    cwd: options.cwd ?? process.cwd(),
  });
}
