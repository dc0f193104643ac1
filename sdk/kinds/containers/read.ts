import { createHash } from 'node:crypto';
import { posix } from 'node:path';
import { isNeverHost } from '../../../shared/privacy/hosts.ts';
import type { Gap } from '../../../shared/protocol/planning/gap.ts';
import type { Door } from '../../system/doors/door.ts';
import { GapError } from '../../system/gap-error.ts';
import { contentOf } from '../common/items.ts';
import { Omissions } from '../common/omissions.ts';
import { members } from '../common/tar/archive.ts';
import { Bytes } from '../common/tar/bytes.ts';
import type { Item, Unread } from '../driver.ts';
import { Client, type Container, isRunning, type Volume } from './client.ts';
import { definitionOf } from './definition.ts';
import { keyOf, type ThingMeta } from './keys.ts';
import { writtenPaths } from './layer.ts';
import type { ContainersScope } from './resolve.ts';

type Found = Item<ThingMeta> | Unread;
type Archive = () => AsyncIterable<Buffer>;

export async function* read(scope: ContainersScope, door: Door): AsyncIterable<Found> {
  const client = new Client(scope.engine, door);
  const [volumes, containers] = [new Set(scope.volumes), new Set(scope.containers)];
  const present = await client.containers();
  for (const container of present.filter(({ Name }) => containers.has(Name)))
    yield* readContainer(client, scope, container);
  for (const volume of volumes.size > 0 ? await client.volumes() : [])
    if (volumes.has(volume.Name)) yield* readVolume(client, scope, volume, present);
}

/** All that the engine says of each container, for whatever its definition leaves out. */
export async function* inspections(scope: ContainersScope, door: Door): AsyncIterable<Item> {
  const wanted = new Set(scope.containers.filter((name) => !isNeverHost(scope.never.hosts, name)));
  for (const container of wanted.size > 0 ? await new Client(scope.engine, door).containers() : [])
    if (wanted.has(container.Name)) yield { key: container.Name, meta: {}, content: asJson(container) };
}

async function* readVolume(
  client: Client,
  scope: ContainersScope,
  { Name: name, Driver, Mountpoint, Labels, Options }: Volume,
  containers: readonly Container[],
): AsyncIterable<Found> {
  const key = keyOf(scope.engine, { kind: 'volume', name });
  const pairs = (option: string, all: Volume['Labels']): string[] =>
    Object.entries(all ?? {}).map(([field, value]) => `${option}=${field}=${value}`);
  // Podman derives the options in capitals from the others.
  const options = [
    ...pairs('--label', Labels),
    ...pairs('--opt', Options).filter((one) => !/^--opt=[A-Z]+=/.test(one)),
  ];
  const meta = { options: [`--driver=${Driver}`, ...options.sort()] };
  // The volume's files are in a folder or a share elsewhere, and survive its removal.
  if (Driver === 'local' && Options?.device) return yield { key, meta };

  const archive: Archive = () => client.streamCall(['pack', scope.way, name]);
  const gap = await exclusion(scope, archive, (path) =>
    posix.join(Mountpoint, scope.way === 'copy' ? path.replace(/^\/volume/, '') : path),
  );
  if (gap) return yield { key, gap };
  const writer = containers.find((one) => isRunning(one) && one.Mounts?.some(({ Name, RW }) => RW && Name === name));
  yield { key, meta, content: { open: writer ? () => steady(archive, writer.Name) : archive } };
  if (scope.way !== 'flat') return;
  const message = `the owners of the files in volume ${name} are not saved: Podman's service does not tell them`;
  yield { key: `${key}/`, gap: { code: 'unreadable', message, blocking: false } };
}

async function* readContainer(client: Client, scope: ContainersScope, container: Container): AsyncIterable<Found> {
  const { Name: name, Id } = container;
  const key = keyOf(scope.engine, { kind: 'container', name });
  if (isNeverHost(scope.never.hosts, name))
    return yield { key, gap: { code: 'excluded', message: `policy never captures container ${name}`, blocking: true } };
  if (!scope.renewed) yield { key, meta: {}, content: asJson(definitionOf(container)) };
  for (const path of writtenPaths(await client.text(['diff', Id]), container)) {
    const open: Archive = () => client.stream(['cp', `${Id}:${path}`, '-']);
    const gap = await exclusion(scope, open, (member) => posix.join(posix.dirname(path), member));
    yield gap ? { key: key + path, gap } : { key: key + path, meta: {}, content: { open } };
  }
}

function asJson(value: unknown): NonNullable<Item['content']> {
  return contentOf(`${JSON.stringify(value, null, 2)}\n`);
}

/** An archive is saved whole, so one file that policy never captures keeps all of it out. */
async function exclusion(
  { never }: ContainersScope,
  archive: Archive,
  place: (member: string) => string,
): Promise<Gap | undefined> {
  if (never.paths.length === 0) return undefined;
  const omissions = new Omissions({ never: never.paths.map((path) => path.replace(/^~\//, '')) });
  let gap: Gap | undefined;
  for await (const { path } of members(new Bytes(archive()))) gap ??= omissions.excluded(place(path));
  return gap && { ...gap, message: `${gap.message}, and so is the rest of its archive`, blocking: true };
}

/** Reads twice and compares: a copy of files being written may be inconsistent, unless a second copy equals it. */
async function* steady(archive: Archive, writer: string): AsyncIterable<Buffer> {
  const [first, second] = [createHash('sha256'), createHash('sha256')];
  const unstable = new GapError('unstable', `container ${writer} wrote to it while it was read. Stop that first`);
  try {
    for await (const piece of archive()) {
      first.update(piece);
      yield piece;
    }
    for await (const piece of archive()) second.update(piece);
  } catch (error) {
    throw /changed as we read|removed before we read|shrank/.test(String(error)) ? unstable : error;
  }
  if (!first.digest().equals(second.digest())) throw unstable;
}
