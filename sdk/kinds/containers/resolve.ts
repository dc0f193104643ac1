import { engineHosts } from '../../../shared/doors/engine.ts';
import type { ContainersTarget, Removal } from '../../../shared/kinds/containers/target.ts';
import { isNeverHost } from '../../../shared/privacy/hosts.ts';
import type { Engine } from '../../../shared/protocol/servers/engine.ts';
import type { Door } from '../../system/doors/door.ts';
import { GapError } from '../../system/gap-error.ts';
import type { Limits } from '../driver.ts';
import { Client, type Container, isRunning, type Volume, volumesOf } from './client.ts';
import { containersOf, PROJECT_LABEL, readProject, type Service, serviceOf } from './compose.ts';

const ANONYMOUS = /^[\da-f]{64}$/;

export interface ContainersScope {
  engine: Engine;
  /** What `way` of `volumeFunctions` printed. Each way has its own form of archive. */
  way: string;
  volumes: string[];
  containers: string[];
  /** The containers are replaced and not removed, so only their files are at stake. */
  renewed?: boolean;
  /** The containers that Compose recreates, by name. */
  services?: Record<string, Service>;
  /** The scope is an undo's, which makes containers and starts none. */
  narrowed?: boolean;
  never: Pick<Limits['never'], 'paths' | 'hosts'>;
}

interface Present {
  volumes: Volume[];
  containers: Container[];
}

export async function resolve(target: ContainersTarget, door: Door, limits: Limits): Promise<ContainersScope> {
  const { engine, removals } = target;
  const { paths, hosts } = limits.never;
  const closed = engineHosts(engine).find((host) => limits.remote === false || isNeverHost(hosts, host));
  if (closed || limits.privileged === false)
    throw new GapError('excluded', `policy does not let a backup reach ${closed ?? 'a container engine'}`);

  const client = new Client(engine, door);
  const way = (await client.call(['way'])).trim();
  const present = { volumes: await client.volumes(), containers: await client.containers() };
  const [volumes, containers] = [new Set<string>(), new Set<string>()];
  const services = new Map<string, Service>();
  for (const removal of removals) {
    const [stores, boxes] = [chosenVolumes(removal, present), chosenContainers(removal, present)];
    if (removal.users)
      boxes.push(...present.containers.filter((one) => volumesOf(one).some((v) => stores.includes(v))));
    if (removal.anonymous) stores.push(...anonymousOf(boxes));
    if (removal.compose) stores.push(...(await projectVolumes(client, removal.compose, present)));
    const project = present.containers.length > 0 ? (removal.renews ?? removal.dismantles) : undefined;
    for (const container of project ? containersOf(await readProject(client, project), present.containers) : []) {
      const service = serviceOf(container);
      if (project && service) services.set(container.Name, { project, service });
      boxes.push(container);
    }
    for (const name of stores) volumes.add(name);
    for (const { Name } of boxes) containers.add(Name);
  }
  const renewed = removals.every(({ renews }) => renews);
  const named = { volumes: [...volumes], containers: [...containers], services: Object.fromEntries(services) };
  return { engine, way, ...named, renewed, never: { paths, hosts } };
}

function chosenVolumes({ volumes: wanted = [], labels }: Removal, { volumes, containers }: Present): string[] {
  if (Array.isArray(wanted)) {
    const names = volumes.map(({ Name }) => Name);
    // Podman also takes the start of a name.
    return wanted.flatMap((name) =>
      names.includes(name) ? [name] : sole(names.filter((one) => one.startsWith(name))),
    );
  }
  const holders = wanted === 'all' ? [] : wanted === 'idle' ? containers.filter(isRunning) : containers;
  const held = new Set(holders.flatMap(volumesOf));
  return volumes.filter(({ Name, Labels }) => !held.has(Name) && hasLabels(Labels, labels)).map(({ Name }) => Name);
}

function chosenContainers({ containers: wanted = [], labels }: Removal, { containers }: Present): Container[] {
  if (!Array.isArray(wanted))
    return containers.filter((one) => (wanted === 'all' || !isRunning(one)) && hasLabels(one.Config.Labels, labels));
  return wanted.flatMap(
    (name) =>
      containers.find(({ Name }) => Name === name.replace(/^\//, '')) ??
      sole(containers.filter(({ Id }) => Id.startsWith(name))),
  );
}

function sole<One>(all: One[]): One[] {
  return all.length === 1 ? all : [];
}

/** The engines differ on whether all labels must match, so any one match counts here. */
function hasLabels(own: Record<string, string> | null, wanted: readonly string[] = []): boolean {
  const spelled = Object.entries(own ?? {}).flatMap(([key, value]) => [key, `${key}=`, `${key}=${value}`]);
  return wanted.length === 0 || wanted.some((label) => spelled.includes(label));
}

function anonymousOf(containers: readonly Container[]): string[] {
  return containers.flatMap(volumesOf).filter((name) => ANONYMOUS.test(name));
}

async function projectVolumes(
  client: Client,
  { project, named }: NonNullable<Removal['compose']>,
  { volumes, containers }: Present,
): Promise<string[]> {
  const { name, volumes: declared = {} } = await readProject(client, project);
  const own = anonymousOf(containersOf({ name }, containers));
  if (!named) return own;
  const listed = Object.entries(declared).flatMap(([key, one]) =>
    one?.external ? [] : (one?.name ?? `${name}_${key}`),
  );
  const labelled = volumes.filter(({ Labels }) => Labels?.[PROJECT_LABEL] === name).map(({ Name }) => Name);
  return [...own, ...listed, ...labelled];
}

export function serviceIn({ services = {} }: ContainersScope, container: string): Service | undefined {
  return Object.hasOwn(services, container) ? services[container] : undefined;
}
