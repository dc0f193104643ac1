import * as z from 'zod';
import { PlainVariables } from './engine.ts';

/** A cluster, as a call reaches it. */
export const KubeAccess = z.object({
  /** kubectl's global options that choose the endpoint, the identity and the namespace, each followed by its value. */
  options: z.array(z.string()),
  env: PlainVariables,
});
export type KubeAccess = z.infer<typeof KubeAccess>;

export const KubectlHop = z.object({
  via: z.literal('kubectl'),
  access: KubeAccess,
  /** A name, or `deploy/name` and the like. */
  pod: z.string(),
  container: z.string().optional(),
});
export type KubectlHop = z.infer<typeof KubectlHop>;
