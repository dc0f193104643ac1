import * as z from 'zod';
import { Variables } from '../common/variables-target.ts';

/** One secret of a HashiCorp Vault key-value engine, of either version. */
export const VaultKvTarget = z.object({
  /** Options such as `-address` are here too, as the variables that mean the same. */
  variables: Variables,
  cwd: z.string().optional(),
  /** With its mount, as `vault kv get` takes it. */
  path: z.string(),
  /** The versions at stake beside the current one, or `true` for all. */
  versions: z.union([z.array(z.int()), z.literal(true)]).optional(),
  /** The call erases those versions, and does not merely hide them. */
  erases: z.boolean().optional(),
  /** The call adds a version, which may push the oldest ones out. */
  adds: z.boolean().optional(),
  /** Earlier commands of the call may have added versions too, or lowered their limit. */
  late: z.boolean().optional(),
  /** The call changes the secret's metadata. */
  metadata: z.boolean().optional(),
});
export type VaultKvTarget = z.infer<typeof VaultKvTarget>;
