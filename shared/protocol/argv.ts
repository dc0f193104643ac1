import * as z from 'zod';

/** A program and its arguments, run with no shell. `${NAME}` in an argument stands for a variable of the caller's. */
export const Argv = z.array(z.string().max(2000)).min(1).max(40);
export type Argv = z.infer<typeof Argv>;
