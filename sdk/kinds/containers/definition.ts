import { type Container, type Mount, volumesOf } from './client.ts';

/** A container, as `create` takes it. */
export interface Definition {
  image: string;
  imageId: string;
  options: string[];
  command: string[];
  volumes: string[];
}

/** Fields whose value is the option's: a switch, a text, a number, a list, or a map of `key=value`. */
const CONFIG = {
  User: '--user',
  WorkingDir: '--workdir',
  Tty: '--tty',
  OpenStdin: '--interactive',
  StopSignal: '--stop-signal',
  Labels: '--label',
};
const HOST_CONFIG = {
  AutoRemove: '--rm',
  Privileged: '--privileged',
  ReadonlyRootfs: '--read-only',
  PublishAllPorts: '--publish-all',
  Init: '--init',
  CapAdd: '--cap-add',
  CapDrop: '--cap-drop',
  SecurityOpt: '--security-opt',
  GroupAdd: '--group-add',
  Dns: '--dns',
  ExtraHosts: '--add-host',
  Memory: '--memory',
  ShmSize: '--shm-size',
  CpusetCpus: '--cpuset-cpus',
  Sysctls: '--sysctl',
};

interface Structured {
  NetworkMode?: string;
  NanoCpus?: number;
  RestartPolicy?: { Name: string; MaximumRetryCount: number };
  PortBindings?: Record<string, { HostIp: string; HostPort: string }[] | null> | null;
  Tmpfs?: Record<string, string> | null;
  Devices?: { PathOnHost: string; PathInContainer: string }[] | null;
}

export function definitionOf(container: Container): Definition {
  const { Id, Image, Config, HostConfig, Mounts } = container;
  const { NetworkMode, NanoCpus, RestartPolicy, PortBindings, Tmpfs, Devices } = HostConfig as Structured;
  const isOwnId = (name: unknown): boolean => name === Id.slice(0, 12);
  const [entrypoint, ...start] = entrypointOf(Config);
  const retries = RestartPolicy?.MaximumRetryCount ? `:${RestartPolicy.MaximumRetryCount}` : '';
  const settings: [string, unknown][] = [
    ...Object.entries(CONFIG).map(([field, option]): [string, unknown] => [option, Config[field]]),
    ...Object.entries(HOST_CONFIG).map(([field, option]): [string, unknown] => [option, HostConfig[field]]),
    ['--env', (Config.Env as string[] | null)?.filter((one) => !isOwnId(one.replace(/^HOSTNAME=/, ''))).sort()],
    ['--hostname', !isOwnId(Config.Hostname) && !/^(?:host$|container:)/.test(NetworkMode ?? '') && Config.Hostname],
    ['--network', NetworkMode !== 'default' && NetworkMode],
    ['--cpus', (NanoCpus ?? 0) / 1e9],
    ['--restart', RestartPolicy?.Name && RestartPolicy.Name + retries],
    ['--publish', portsOf(PortBindings)],
    ['--tmpfs', Object.entries(Tmpfs ?? {}).map(([path, options]) => (options ? `${path}:${options}` : path))],
    ['--device', Devices?.map(({ PathOnHost, PathInContainer }) => `${PathOnHost}:${PathInContainer}`)],
    ['--volume', (Mounts ?? []).flatMap(mountOf).sort()],
  ];
  const options = settings.flatMap(([option, value]) => spelled(option, value));
  return {
    image: Config.Image,
    imageId: Image,
    options: entrypoint === undefined ? options : [...options, `--entrypoint=${entrypoint}`],
    command: [...start, ...((Config.Cmd as string[] | null) ?? [])],
    volumes: volumesOf(container).sort(),
  };
}

function spelled(option: string, value: unknown): string[] {
  if (!value) return [];
  if (value === true) return [option];
  if (typeof value !== 'object') return [`${option}=${value}`];
  const values = Array.isArray(value) ? value : Object.entries(value).map((pair) => pair.join('='));
  return values.map((one) => `${option}=${one}`);
}

/**
 * Empty for the image's own entrypoint. Podman 4 joins the words with spaces, so there only an explicit one is
 * repeated.
 */
function entrypointOf({ Entrypoint, CreateCommand }: Container['Config']): string[] {
  if (typeof Entrypoint !== 'string') return Array.isArray(Entrypoint) && Entrypoint.length > 0 ? Entrypoint : [''];
  const asked = !Array.isArray(CreateCommand) || CreateCommand.some((word) => word.startsWith('--entrypoint'));
  return asked ? Entrypoint.split(' ') : [];
}

function portsOf(bindings: Structured['PortBindings']): string[] {
  return Object.entries(bindings ?? {}).flatMap(([port, all]) =>
    (all ?? []).map(({ HostIp, HostPort }) => {
      const address = HostIp.includes(':') ? `[${HostIp}]` : HostIp;
      return `${address}:${HostPort}:${port}`.replace(/^:+/, '');
    }),
  );
}

function mountOf({ Type, Name, Source, Destination, Mode = '', RW }: Mount): string[] {
  if (Type !== 'volume' && Type !== 'bind') return [];
  const relabel = Type === 'bind' ? Mode.split(',').filter((flag) => /^z$/i.test(flag)) : [];
  return [`${Type === 'volume' ? Name : Source}:${Destination}:${[RW ? 'rw' : 'ro', ...relabel]}`];
}
