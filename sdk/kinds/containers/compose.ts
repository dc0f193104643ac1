import { parse } from 'yaml';
import { composeClient } from '../../../shared/doors/engine.ts';
import type { ComposeProject } from '../../../shared/protocol/servers/engine.ts';
import { GapError } from '../../system/gap-error.ts';
import type { Client, Container } from './client.ts';

export const PROJECT_LABEL = 'com.docker.compose.project';
const SERVICE_LABEL = 'com.docker.compose.service';
const ONE_OFF_LABEL = 'com.docker.compose.oneoff';

export interface ComposeFile {
  name?: string;
  volumes?: Record<string, { name?: string; external?: unknown } | null>;
}

/** What Compose makes a container from. */
export interface Service {
  project: ComposeProject;
  service: string;
}

export async function readProject({ door, engine }: Client, project: ComposeProject): Promise<ComposeFile> {
  const { options, env, folder } = project;
  const { status, stdout, stderr } = await door.run([...composeClient(engine, project), 'config']);
  const given = options.findLast((_, at) => options[at - 1] === '--project-name') ?? env.COMPOSE_PROJECT_NAME;
  // With a name, Compose finds a project by its labels and needs no file.
  if (status !== 0 && !given) throw new Error(stderr.trim());
  const file: ComposeFile = status === 0 ? parse(String(stdout)) : {};
  // Compose 1 and podman-compose print no name.
  const plain = (folder.split('/').at(-1) ?? '').toLowerCase().replace(/[^\w-]/g, '');
  const name = file.name ?? given ?? (options.length === 0 && !env.COMPOSE_FILE ? plain : undefined);
  if (name === undefined) throw new GapError('unresolved', 'this Compose does not print the name of its project');
  return { name: String(name), volumes: file.volumes ?? {} };
}

export function containersOf({ name }: ComposeFile, containers: readonly Container[]): Container[] {
  return containers.filter(({ Config }) => Config.Labels?.[PROJECT_LABEL] === name);
}

/** A container's Compose service. One made by `compose run` has none, since `compose up` would not recreate it. */
export function serviceOf({ Config: { Labels } }: Container): string | undefined {
  return Labels?.[ONE_OFF_LABEL] === 'True' ? undefined : Labels?.[SERVICE_LABEL];
}

/**
 * Recreates through Compose, which would accept a copy made by `create` as up to date, though it lacks aliases, health
 * check and extra networks.
 */
export async function createService({ door, engine }: Client, { project, service }: Service): Promise<void> {
  const only = ['--no-start', '--no-recreate', '--no-build', '--no-deps', '--', service];
  const { status, stderr } = await door.run([...composeClient(engine, project), 'up', ...only]);
  if (status !== 0) throw new Error(stderr.trim());
}
