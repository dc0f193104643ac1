import type { ToolCall } from '../../../shared/protocol/planning/call.ts';
import type { Env } from '../../system/doors/door.ts';

export interface PastCall {
  call: ToolCall;
  /** The folder in which the agent started. */
  root: string;
  at: string;
}

/** A call is made, or its result says whether it was let through. */
export type Happening = { made: PastCall; id: string } | { answered: string; refused: boolean };

/** How one harness writes down its sessions. */
export interface TranscriptFormat {
  /** The folders that hold the transcripts. */
  folders(env: Env): string[];
  /**
   * A reader for the lines of one file, in order. Returns `undefined` for a line of another format, and throws for a
   * malformed line of this format.
   */
  reader(env: Env): (line: { type: string }) => Happening[] | undefined;
}
