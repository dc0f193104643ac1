/// <reference types="node" preserve="true" />
import { Guard, type GuardOptions } from './guard/guard.ts';

export type { ToolCall } from '../shared/protocol/call.ts';
export type { Coverage, Gap } from '../shared/protocol/gap.ts';
export type { WatchedContext } from './browser/playwright.ts';
export type { Door } from './doors/door.ts';
export type {
  Change,
  Content,
  Driver,
  Item,
  Outcome,
  SavedItem,
  StoredItem,
  Unchanged,
  Unread,
} from './drivers/driver.ts';
export { defineDriver, GapError } from './drivers/driver.ts';
export type { Protection } from './guard/before.ts';
export type { Call, Guard, GuardOptions, Target, ToolEffect, Tools } from './guard/guard.ts';
export { type Command, type RunOptions, type RunResult, Stopped } from './guard/run.ts';
export type { BackupSummary, UndoItem, UndoReport } from './undo/report.ts';
export type { UndoOptions } from './undo/undo.ts';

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
  return new Guard({ ...options, env: options.env ?? process.env, cwd: options.cwd ?? process.cwd() });
}
