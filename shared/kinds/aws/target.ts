import * as z from 'zod';
import { Variables } from '../common/variables-target.ts';

/** The aws CLI's global options. As for the CLI, the environment and `~/.aws` give the rest, so `{}` is its default. */
export const AwsConnection = z.object({
  profile: z.string().optional(),
  region: z.string().optional(),
  endpoint: z.string().optional(),
  caBundle: z.string().optional(),
  insecure: z.boolean().optional(),
  unsigned: z.boolean().optional(),
  variables: Variables.optional(),
  /** Where relative paths in `variables` start. */
  cwd: z.string().optional(),
});
export type AwsConnection = z.infer<typeof AwsConnection>;
