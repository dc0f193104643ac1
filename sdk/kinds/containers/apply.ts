import { posix } from 'node:path';
import { json } from 'node:stream/consumers';
import { Header } from 'tar/header';
import { grouped } from '../../../shared/lists.ts';
import type { Door, RunOptions } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import { attempt, type Ending, failed } from '../common/attempt.ts';
import { END_OF_ARCHIVE } from '../common/tar/archive.ts';
import type { Change, Outcome } from '../driver.ts';
import { Client, type Container, isRunning, volumesOf } from './client.ts';
import { createService, type Service } from './compose.ts';
import type { Definition } from './definition.ts';
import { type ThingMeta, thingOf } from './keys.ts';
import { writtenPaths } from './layer.ts';
import { type ContainersScope, serviceIn } from './resolve.ts';

type Wanted = Change<ThingMeta>;

/** Order of writing: remove containers, then write volumes, then the containers that mount them. */
export async function* apply(changes: Wanted[], door: Door, scope: ContainersScope): AsyncIterable<Outcome> {
  const client = new Client(scope.engine, door);
  if (scope.renewed) return yield* refillAll(client, changes);
  const ofContainers = changes.filter(({ key }) => thingOf(key).kind === 'container');
  const groups = [...grouped(ofContainers, ({ key }) => thingOf(key).name)];
  const isGoing = ([, group]: (typeof groups)[number]): boolean => group.every(({ to }) => !to);

  for (const [name, group] of groups.filter(isGoing)) yield* report(group, removeContainer(client, name, group));
  for (const change of changes.filter(({ key }) => thingOf(key).kind === 'volume'))
    yield* report([change], writeVolume(client, scope.way, change));
  for (const [name, group] of groups.filter((group) => !isGoing(group))) {
    const service = serviceIn(scope, name);
    if (service && (await find(client, name))) yield* refillAll(client, group);
    else yield* report(group, makeContainer(client, name, group, service));
  }
}

async function* report(changes: readonly Wanted[], work: Promise<Ending>): AsyncIterable<Outcome> {
  const ending = await work.catch(failed);
  for (const { key } of changes) yield thingOf(key).path ? { key, status: ending.status } : { key, ...ending };
}

async function* refillAll(client: Client, changes: readonly Wanted[]): AsyncIterable<Outcome> {
  for (const change of changes) yield attempt(change.key, () => refill(client, change));
}

/** Restores files into the container that replaced the original. */
async function refill(client: Client, { key, to }: Wanted): Promise<Ending> {
  const { name, path } = thingOf(key);
  if (path === undefined) return { status: 'kept', detail: 'Compose has made it again, with its present settings' };
  const [container, content] = [await find(client, name), to?.content];
  if (!content) return { status: 'kept', detail: 'files are not removed from a container' };
  if (!container) throw new Error('the container is gone. Start its project, and undo again');
  const written = writtenPaths(await client.text(['diff', container.Id]), container);
  if (written.some((other) => `${other}/`.startsWith(`${path}/`) || path.startsWith(`${other}/`)))
    return { status: 'conflict', detail: 'the new container has written there' };
  await copyInto(client, name, posix.dirname(path), () => content.open());
  return { status: 'applied' };
}

async function writeVolume(client: Client, way: string, { key, from, to }: Wanted): Promise<Ending> {
  const { name } = thingOf(key);
  if (from) {
    const user = (await client.containers()).find((one) => volumesOf(one).includes(name));
    if (user) return { status: 'conflict', detail: `container ${user.Name} mounts it. Remove that, and undo again` };
    await client.text(['volume', 'rm', name]);
  }
  if (!to) return { status: 'applied' };
  await client.text(['volume', 'create', ...(to.meta.options ?? []), name]);
  try {
    if (to.content) await client.call(['unpack', way, name], to.content.open());
  } catch (error) {
    // Remove the partly restored volume, which would block a retry.
    await client.text(['volume', 'rm', name]);
    throw error;
  }
  return way === 'flat'
    ? { status: 'recreated', final: true, detail: 'its files have new owners' }
    : { status: 'applied' };
}

async function find(client: Client, name: string): Promise<Container | undefined> {
  return (await client.containers()).find(({ Name }) => Name === name);
}

async function removeContainer(client: Client, name: string, group: readonly Wanted[]): Promise<Ending> {
  const container = await find(client, name);
  if (!container) return { status: 'applied' };
  const going = new Set(group.map(({ key }) => thingOf(key).path));
  const written = writtenPaths(await client.text(['diff', container.Id]), container);
  if (isRunning(container) || !going.has(undefined) || !written.every((path) => going.has(path)))
    return { status: 'kept', detail: 'it is running, or holds later work' };
  await client.text(['rm', container.Id]);
  return { status: 'applied' };
}

async function makeContainer(
  client: Client,
  name: string,
  group: readonly Wanted[],
  service?: Service,
): Promise<Ending> {
  const saved = group.find(({ key }) => thingOf(key).path === undefined)?.to?.content;
  if (!saved || (await find(client, name)))
    return { status: 'conflict', detail: 'another container has its name. Rename that one, and undo with --force' };
  const { image, imageId, options, command, volumes } = (await json(saved.open())) as Definition;
  const present = new Set((await client.volumes()).map(({ Name }) => Name));
  const missing = volumes.find((volume) => !present.has(volume));
  if (missing) throw new Error(`its volume ${missing} is gone. Undo that removal or create it, and undo again`);

  const idOf = (reference: string): Promise<string> =>
    client.text(['image', 'inspect', '--format', '{{.Id}}', reference]).catch(() => '');
  const [named, own] = [await idOf(image), await idOf(imageId)];
  if (!named && (!own || service)) throw new Error(`its image is gone. Pull or build ${image}, and undo again`);
  if (service) {
    await createService(client, service);
    if (!(await find(client, name))) throw new Error('its project no longer makes a container of this name');
  } else
    await client.text(['create', `--name=${name}`, ...options, own && own !== named ? imageId : image, ...command]);
  try {
    for (const { key, to } of group) {
      const { path } = thingOf(key);
      const content = to?.content;
      if (path && content) await copyInto(client, name, posix.dirname(path), () => content.open());
    }
  } catch (error) {
    await client.text(['rm', name]);
    throw error;
  }
  const detail = service
    ? 'Compose made it from the present files, with new anonymous volumes, and it waits for `compose up`'
    : `it has a new id${own ? '' : ' and a newer image'}, and waits for \`${client.engine.client} start ${name}\``;
  return { status: 'recreated', final: true, detail };
}

/** Podman makes the folders above a mount only when the container first starts, so one may be missing. */
async function copyInto(
  client: Client,
  name: string,
  folder: string,
  archive: () => RunOptions['input'],
): Promise<void> {
  const copy = (): Promise<string> => client.text(['cp', '-', `${name}:${folder}`], archive());
  try {
    await copy();
  } catch (error) {
    if (folder === '/' || !/must be a directory/.test(messageOf(error))) throw error;
    const block = Buffer.alloc(512);
    const path = `${posix.basename(folder)}/`;
    new Header({ type: 'Directory', path, mode: 0o755, uid: 0, gid: 0, size: 0, mtime: new Date() }).encode(block);
    await copyInto(client, name, posix.dirname(folder), () => Buffer.concat([block, END_OF_ARCHIVE]));
    await copy();
  }
}
