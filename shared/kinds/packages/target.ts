import * as z from 'zod';

/** An option with its value, if it has one. */
const Option = z.array(z.string()).min(1).max(2);

/** A Python environment, as pip or uv would find it. */
export const PythonTarget = z.object({
  manager: z.enum(['pip', 'uv']),
  /** A `pip` or a `python`, by absolute path or by a name on the PATH. The first that exists has the environment. */
  programs: z.array(z.string().min(1)),
  /** Where the call gets packages from, which is the best guess at where the old ones came from. */
  options: z.array(Option),
});
export type PythonTarget = z.infer<typeof PythonTarget>;

export const NpmTarget = z.object({
  manager: z.literal('npm'),
  global: z.boolean(),
  /** The project's folder, or the global prefix if the call names one. */
  folder: z.string().optional(),
  options: z.array(Option),
});
export type NpmTarget = z.infer<typeof NpmTarget>;

/** With neither `prefix` nor `name`, the active environment. */
export const CondaTarget = z.object({
  manager: z.literal('conda'),
  /** conda, mamba or micromamba, by absolute path or by name. */
  program: z.string().min(1),
  prefix: z.string().optional(),
  name: z.string().optional(),
  root: z.string().optional(),
  /** The call removes the whole environment, with what pip put into it. */
  whole: z.boolean().optional(),
});
export type CondaTarget = z.infer<typeof CondaTarget>;

const AptTarget = z.object({ manager: z.literal('apt') });

/** All the packages of one environment: a call changes more of them than it names. */
export const PackagesTarget = z.discriminatedUnion('manager', [PythonTarget, NpmTarget, CondaTarget, AptTarget]);
export type PackagesTarget = z.infer<typeof PackagesTarget>;
