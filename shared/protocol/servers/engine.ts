import * as z from 'zod';
import { VariableName } from './reference.ts';

/** The variables that lead a client to its server, each as the text that the call has. `null` is one that is not set. */
export const PlainVariables = z.record(VariableName, z.string().nullable());
export type PlainVariables = z.infer<typeof PlainVariables>;

/** A container engine, as a call reaches it. */
export const Engine = z.object({
  client: z.enum(['docker', 'podman']),
  /** The client's global options that choose the endpoint, the identity or the storage. */
  options: z.array(z.string()),
  env: PlainVariables,
});
export type Engine = z.infer<typeof Engine>;

export const ComposeProject = z.object({
  /** `docker-compose` or `podman-compose`, where the call does not use the client's subcommand. */
  program: z.enum(['docker-compose', 'podman-compose']).optional(),
  /** The folder in which the call runs Compose, and from which Compose looks for its files. */
  folder: z.string(),
  options: z.array(z.string()),
  env: PlainVariables,
});
export type ComposeProject = z.infer<typeof ComposeProject>;

export const ContainerHop = z.object({
  via: z.literal('container'),
  engine: Engine,
  /** If set, `container` is a service of this project. */
  compose: ComposeProject.optional(),
  container: z.string(),
  /** The `exec` options that choose the user and the replica, or pass on variables by name or from a file. */
  options: z.array(z.string()),
});
export type ContainerHop = z.infer<typeof ContainerHop>;
