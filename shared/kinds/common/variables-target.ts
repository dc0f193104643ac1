import * as z from 'zod';
import { Reference, VariableName } from '../../protocol/servers/reference.ts';

/**
 * What a call itself does to its client's environment; `null` removes a variable. A secret is a `password` only if it is
 * written in the call, and otherwise says where it came from.
 */
export const Variables = z.record(
  VariableName,
  z.union([z.string(), z.null(), z.object({ password: z.string() }), Reference]),
);
export type Variables = z.infer<typeof Variables>;
