import { VAULT_SETTINGS } from '../../../shared/kinds/vault-kv/rules.ts';
import { VaultKvTarget } from '../../../shared/kinds/vault-kv/target.ts';
import type { Door } from '../../system/doors/door.ts';
import { attempt } from '../common/attempt.ts';
import { admitHost } from '../common/hosts.ts';
import { contentOf } from '../common/items.ts';
import { overlapped } from '../common/overlapped.ts';
import { pinVariables, valuesOf } from '../common/references.ts';
import { type Change, type Driver, type Item, sameItem, type Unread } from '../driver.ts';
import { applyVersioned, type DataMeta, dataOf, type Work } from './apply.ts';
import { ifDenied, read, type Server } from './client.ts';
import { type Place, Secret, type Settings } from './secret.ts';
import { NO_STAKE, type Stake, stakeIn } from './versions.ts';

type Meta = DataMeta | Settings;

interface Scope extends Place, Stake {
  /** The key of the secret's current data. The others are `KEY?metadata` and `KEY?version=N`. */
  key: string;
  /** The call changes the metadata, so it must be saved. */
  metadata: boolean;
}

const READS_AT_ONCE = 4;
const DEFAULT_ADDRESS = 'https://127.0.0.1:8200';

/** One secret of a HashiCorp Vault: its data and, in version 2 of the engine, its metadata and older versions. */
export const vaultKv: Driver<unknown, Scope, Meta> = {
  kind: 'vault-kv',
  same: (a, b) => (a.content ? a.content.digest === b.content?.digest : sameItem(a, b)),
  covers: ({ key }, other) => other === key || other.startsWith(`${key}?`),

  async resolve(given, door, limits) {
    const target = VaultKvTarget.parse(given);
    const { path, cwd, metadata = false } = target;
    // Beyond a hop, the environment is the same for a capture and an undo.
    const inherited = door.hops.length === 0 ? Object.values(VAULT_SETTINGS) : [];
    const variables = pinVariables(target.variables, inherited, door.env);
    const { VAULT_AGENT_ADDR, VAULT_ADDR, VAULT_NAMESPACE } = valuesOf(variables, door.env);
    const address = VAULT_AGENT_ADDR || VAULT_ADDR || DEFAULT_ADDRESS;
    if (!URL.canParse(address)) throw new Error(`the address ${address} is not a URL`);
    const { protocol, host, hostname, pathname } = new URL(address);
    if (protocol !== 'unix:') admitHost(hostname, limits);

    const place = await locate({ variables, cwd }, door, path);
    const key = [`vault://${host || pathname}`, VAULT_NAMESPACE?.replace(/\/$/, ''), path].filter(Boolean).join('/');
    const stake = place.versioned ? await stakeIn(new Secret(place, door), target) : NO_STAKE;
    return { ...place, ...stake, key, metadata };
  },

  async *read(scope, door) {
    const { key } = scope;
    const secret = new Secret(scope, door);
    const [current, history] = await Promise.all([
      secret.data(),
      scope.versioned ? secret.history().catch(ifDenied) : undefined,
    ]);
    if (current) yield dataItem(key, current);
    if (history === undefined) return;
    if (history !== 'denied') yield { key: `${key}?metadata`, meta: history.settings };
    else if (scope.metadata) yield unread(`${key}?metadata`, 'this token may not read it');
    const older = overlapped(scope.versions, async (one) => [one, await secret.data(one)] as const, READS_AT_ONCE);
    for await (const [number, found] of older) if (found) yield dataItem(`${key}?version=${number}`, found);
    for (const number of scope.beyond ?? []) {
      if (history === 'denied' || history.versions.get(number) !== 'live') continue;
      const message = `${key}?version=${number} is past the ten old versions that are saved before a write`;
      yield { key: `${key}?version=${number}`, stamp: 'live', gap: { code: 'too-large', message, blocking: false } };
    }
    const unlisted = 'this token may not list them, so one that a write pushes out may be missed';
    if (scope.unlisted) yield unread(`${key}?versions`, unlisted, false);
    for (const number of [...scope.erased, ...scope.pushedOut]) {
      if (history === 'denied' || history.versions.get(number) !== 'deleted') continue;
      // A version that merely ages out does not block the call, since the owner chose that limit.
      const isNamed = scope.erased.includes(number);
      const cause = `it is deleted${isNamed ? '' : ' and may be pushed out'}, and can be read only after \`vault kv undelete\``;
      yield unread(`${key}?version=${number}`, cause, isNamed);
    }
  },

  async *apply(changes, door, { scope }) {
    const secret = new Secret(scope, door);
    const work: Work = { versions: new Map() };
    for await (const change of changes) {
      const part = change.key.slice(scope.key.length);
      if (part === '') work.current = change as Change<DataMeta>;
      else if (part === '?metadata') work.settings = change as Change<Settings>;
      else work.versions.set(Number(part.split('=')[1]), change as Change<DataMeta>);
    }
    const { current } = work;
    if (scope.versioned) yield* applyVersioned(secret, work);
    else if (current?.to) yield attempt(current.key, async () => void (await secret.put(await dataOf(current))));
    else if (current) yield attempt(current.key, async () => void (await secret.remove('data')));
  },
};

/** Asks for a path's engine as `vault kv` does. A server too old to say has version 1. */
async function locate(server: Server, door: Door, path: string): Promise<Place> {
  const text = await read(server, door, `sys/internal/ui/mounts/${path}`);
  const { path: found = '', options } = text === undefined ? {} : JSON.parse(text).data;
  // A mount's path may start with a namespace that the call's does not.
  const names = (found as string).split('/');
  const mount = names.map((_, at) => names.slice(at).join('/')).find((end) => `${path}/`.startsWith(end)) ?? '';
  return { ...server, mount, name: path.slice(mount.length), versioned: options?.version === '2' };
}

function dataItem(key: string, { json, version }: { json: string; version?: number }): Item<Meta> {
  return { key, meta: { version }, content: contentOf(json) };
}

function unread(key: string, cause: string, blocking = true): Unread {
  return { key, gap: { code: 'unreadable', message: `${key}: ${cause}`, blocking } };
}
