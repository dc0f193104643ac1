import * as z from 'zod';
import { Variables } from '../common/variables-target.ts';

/** The aws CLI's global options. As for the CLI, the environment and `~/.aws` give the rest, so `{}` is its default. */
export const AwsConnection = z.object({
  profile: z.string().optional(),
  region: z.string().optional(),
  endpoint: z.string().optional(),
  caBundle: z.string().optional(),
  insecure: z.boolean().optional(),
  /** A bucket is a name under the endpoint's host, and not the start of the path. */
  virtualHosts: z.boolean().optional(),
  unsigned: z.boolean().optional(),
  /** The access key that a watched program signed with. A profile that has it takes the place of `variables`. */
  keyId: z.string().optional(),
  variables: Variables.optional(),
  /** Where relative paths in `variables` start. */
  cwd: z.string().optional(),
});
export type AwsConnection = z.infer<typeof AwsConnection>;
