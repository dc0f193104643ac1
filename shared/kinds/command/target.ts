import * as z from 'zod';
import { Argv } from '../../protocol/argv.ts';

/** State that no driver knows, as what one command prints. */
export const CommandTarget = z.object({
  command: Argv,
  /** Reads that output from standard input, and puts it back. */
  restore: Argv.optional(),
});
export type CommandTarget = z.infer<typeof CommandTarget>;
