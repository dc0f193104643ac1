import * as z from 'zod';
import { ComposeProject, Engine } from '../../protocol/servers/engine.ts';

/** What one command removes. */
export const Removal = z.object({
  /** Names, or a kind: those that no container mounts, those that no running one does, or all. */
  volumes: z.union([z.array(z.string()), z.enum(['unused', 'idle', 'all'])]).optional(),
  /** Names or ids, or a kind. */
  containers: z.union([z.array(z.string()), z.enum(['stopped', 'all'])]).optional(),
  /** When selecting by kind: only those with one of these labels, each `key` or `key=value`. */
  labels: z.array(z.string()).optional(),
  /** The containers' anonymous volumes are removed too. */
  anonymous: z.boolean().optional(),
  /** The containers that mount the volumes are removed too. */
  users: z.boolean().optional(),
  /** A project's anonymous volumes, and with `named` those that it declares. */
  compose: z.object({ project: ComposeProject, named: z.boolean() }).optional(),
  /** A project whose containers may be replaced by new ones, which loses the files that they wrote. */
  renews: ComposeProject.optional(),
  /** A project whose containers are removed. */
  dismantles: ComposeProject.optional(),
});
export type Removal = z.infer<typeof Removal>;

/**
 * @example
 * { engine: { client: 'docker', options: [], env: {} }, removals: [{ volumes: ['pgdata'] }] }
 */
export const ContainersTarget = z.object({ engine: Engine, removals: z.array(Removal) });
export type ContainersTarget = z.infer<typeof ContainersTarget>;
