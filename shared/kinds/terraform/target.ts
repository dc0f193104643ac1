import * as z from 'zod';
import { Variables } from '../common/variables-target.ts';

/** An `apply` or a `destroy`, as `plan` can foresee it. */
export const Rollout = z.object({
  destroy: z.boolean(),
  /** Where the call runs the program, and its `-chdir`. */
  cwd: z.string(),
  chdir: z.string().optional(),
  /** The options that `plan` also takes: `-target=…`, `-var=…`. */
  options: z.array(z.string()),
  /** A saved plan. */
  file: z.string().optional(),
  /** Why a plan made before the call would not be the call's. */
  blind: z.string().optional(),
});
export type Rollout = z.infer<typeof Rollout>;

/** The state of one workspace. With `rollout`, the resources that it changes are at stake too. */
export const TerraformTarget = z.object({
  program: z.enum(['tofu', 'terraform']),
  folder: z.string(),
  /** Defaults to the selected workspace. */
  workspace: z.string().optional(),
  variables: Variables,
  rollout: Rollout.optional(),
});
export type TerraformTarget = z.infer<typeof TerraformTarget>;
