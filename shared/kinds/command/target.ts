import * as z from 'zod';
import { Argv } from '../../protocol/argv.ts';

/** State that no driver knows, as what one command prints. */
export const CommandTarget = z.object({
  command: Argv,
  /** A command that restores the state from that output, given on standard input. */
  restore: Argv.optional(),
});
export type CommandTarget = z.infer<typeof CommandTarget>;
