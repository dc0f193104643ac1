import { VaultKvTarget } from '../../../shared/protocol/targets/vault-kv.ts';
import { VAULT_SETTINGS } from '../../../shared/rules/stores/vault.ts';
import type { Door } from '../../doors/door.ts';
import { attempt } from '../attempt.ts';
import { type Change, type Driver, GapError, type Item, sameItem, type Unread } from '../driver.ts';
import { admitHost } from '../hosts.ts';
import { overlapped } from '../overlapped.ts';
import { pinVariables, valuesOf } from '../references.ts';
import { applyVersioned, type DataMeta, dataOf, ifDenied, type Work } from './apply.ts';
import { read, type Server } from './client.ts';
import { type History, type Place, Secret, type Settings } from './secret.ts';

type Meta = DataMeta | Settings;

interface Scope extends Place {
  /** The key of the secret's current data. The others are `KEY?metadata` and `KEY?version=N`. */
  key: string;
  /** Those at stake beside the current one. */
  versions: number[];
  /** Deleted versions cannot be read, and the call erases these. */
  unreadable: number[];
  /** The call changes the metadata, so it must be saved. */
  metadata: boolean;
}

/** Vault keeps this many unless it is told otherwise. */
const MOST_PUSHED_OUT = 10;
const READS_AT_ONCE = 4;
const DEFAULT_ADDRESS = 'https://127.0.0.1:8200';

/** One secret of a HashiCorp Vault: its data and, in version 2 of the engine, its metadata and older versions. */
export const vaultKv: Driver<unknown, Scope, Meta> = {
  kind: 'vault-kv',
  same: (a, b) => (a.content ? a.content.digest === b.content?.digest : sameItem(a, b)),
  covers: ({ key }, other) => other === key || other.startsWith(`${key}?`),

  async resolve(given, door, limits) {
    const { path, cwd, versions = [], erases, adds, metadata = false, ...target } = VaultKvTarget.parse(given);
    // Beyond a hop, the environment is the same for a capture and an undo.
    const variables = pinVariables(
      target.variables,
      door.hops.length === 0 ? Object.values(VAULT_SETTINGS) : [],
      door.env,
    );
    const { VAULT_AGENT_ADDR, VAULT_ADDR, VAULT_NAMESPACE } = valuesOf(variables, door.env);
    const address = VAULT_AGENT_ADDR || VAULT_ADDR || DEFAULT_ADDRESS;
    if (!URL.canParse(address)) throw new Error(`the address ${address} is not a URL`);
    const { protocol, host, hostname, pathname } = new URL(address);
    if (protocol !== 'unix:') admitHost(hostname, limits);

    const place = await locate({ variables, cwd }, door, path);
    const key = [`vault://${host || pathname}`, VAULT_NAMESPACE?.replace(/\/$/, ''), path].filter(Boolean).join('/');
    const scope: Scope = { ...place, key, versions: [], unreadable: [], metadata };
    if (!place.versioned || (versions !== true && versions.length === 0 && !adds)) return scope;
    const secret = new Secret(place, door);
    const history = await secret.history().catch(ifDenied);
    if (history === 'denied' && versions === true)
      throw new GapError('unreadable', `this token may not list the versions of ${path}`);
    const known = history === 'denied' ? undefined : history;
    const oldest = adds ? await oldestOf(secret, history) : [];
    const named = versions === true ? [...(known?.versions.keys() ?? [])] : [...new Set([...versions, ...oldest])];
    const unreadable = erases ? named.filter((number) => known?.versions.get(number) === 'deleted') : [];
    return {
      ...scope,
      versions: named.filter((number) => number !== known?.latest && !unreadable.includes(number)),
      unreadable,
    };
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
    for await (const [number, found] of overlapped(
      scope.versions,
      async (one) => [one, await secret.data(one)] as const,
      READS_AT_ONCE,
    )) {
      if (found) yield dataItem(`${key}?version=${number}`, found);
    }
    for (const number of scope.unreadable) {
      if (history === 'denied' || history.versions.get(number) !== 'deleted') continue;
      yield unread(`${key}?version=${number}`, 'it is deleted, and can be read only after `vault kv undelete`');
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
    else if (current)
      yield attempt(
        current.key,
        async () => void (await (current.to ? secret.put(await dataOf(current)) : secret.remove('data'))),
      );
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

/** The older versions that new ones push out first. A token that may not list them takes those before the current one. */
async function oldestOf(secret: Secret, history: History | 'denied' | undefined): Promise<number[]> {
  if (history !== 'denied') {
    const live = [...(history?.versions ?? [])].flatMap(([number, state]) => (state === 'live' ? [number] : []));
    return live.sort((a, b) => a - b).slice(0, MOST_PUSHED_OUT);
  }
  const { version = 0 } = (await secret.data()) ?? {};
  return Array.from({ length: MOST_PUSHED_OUT }, (_, back) => version - 1 - back).filter((number) => number > 0);
}

function dataItem(key: string, { json, version }: { json: string; version?: number }): Item<Meta> {
  const bytes = Buffer.from(json);
  return { key, meta: { version }, content: { size: bytes.length, open: () => [bytes] } };
}

function unread(key: string, cause: string): Unread {
  return { key, gap: { code: 'unreadable', message: `${key}: ${cause}`, blocking: true } };
}
