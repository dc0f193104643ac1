import { text } from 'node:stream/consumers';
import { attempt, type Ending } from '../common/attempt.ts';
import type { Change, Outcome } from '../driver.ts';
import { ifDenied } from './client.ts';
import type { History, Secret, Settings } from './secret.ts';

export type DataMeta = { version?: number };

export interface Work {
  current?: Change<DataMeta>;
  settings?: Change<Settings>;
  versions: Map<number, Change<DataMeta>>;
}

export async function* applyVersioned(secret: Secret, work: Work): AsyncIterable<Outcome> {
  const { current, settings, versions } = work;
  const history = await secret.history().catch(ifDenied);
  const known = history === 'denied' ? undefined : history;
  // The call created the secret. Delete it entirely, unless somebody has written to it since.
  const isNew = settings && !settings.to && (current ? !current.to : known?.latest === 0);
  if (isNew && (await secret.remove('metadata').catch(ifDenied)) !== 'denied') return;
  const detail = isNew ? 'this token may not erase it' : 'the secret has later versions';
  if (settings && !settings.to) yield { key: settings.key, status: 'kept', detail };

  if (history === undefined) yield* rebuild(secret, work);
  else {
    if (current) yield attempt(current.key, () => revertCurrent(secret, current, known));
    for (const [number, change] of versions)
      yield attempt(change.key, () => revertVersion(secret, number, change, known));
  }
  const wanted = settings?.to?.meta;
  if (wanted) yield attempt(settings.key, async () => void (await secret.configure(wanted)));
}

export async function dataOf({ to }: Change<DataMeta>): Promise<string> {
  return to?.content ? text(to.content.open()) : '{}';
}

/** After `metadata delete`: the versions are written again in their order, and are numbered from 1. */
async function* rebuild(secret: Secret, { current, settings, versions }: Work): AsyncIterable<Outcome> {
  const limit = settings?.to?.meta;
  if (limit) await secret.configure({ ...limit, delete_version_after: '0s' });
  const older = [...versions].sort(([a], [b]) => a - b).map(([, change]) => change);
  let latest = 0;
  for (const change of [...older, ...(current ? [current] : [])]) {
    latest = (await secret.put(await dataOf(change), latest)) ?? 0;
    yield { key: change.key, status: 'applied', ...renumbered(change, latest) };
  }
  // The secret read as deleted before the call.
  if (!current && latest > 0) await secret.mark('delete', (await secret.put('{}', latest)) ?? 0);
}

async function revertCurrent(
  secret: Secret,
  change: Change<DataMeta>,
  history: History | undefined,
): Promise<Ending | undefined> {
  const { from, to } = change;
  if (to === undefined) return void (await secret.remove('data'));
  const { version = 0 } = to.meta;
  if (history?.latest === version && history.versions.get(version) === 'deleted') {
    const allowed = (await secret.mark('undelete', version).catch(ifDenied)) !== 'denied';
    if (allowed && (await secret.data())?.json === (await dataOf(change))) return undefined;
  }
  return renumbered(change, await secret.put(await dataOf(change), history?.latest ?? from?.meta.version));
}

async function revertVersion(
  secret: Secret,
  number: number,
  { to }: Change<DataMeta>,
  history: History | undefined,
): Promise<Ending | undefined> {
  if (to === undefined) return void (await secret.mark('delete', number));
  if (!history || history.versions.get(number) === 'deleted') return void (await secret.mark('undelete', number));
  return { status: 'manual', detail: 'Vault cannot take an erased version back. `unregret export` gives its data' };
}

function renumbered({ to }: Change<DataMeta>, version: number | undefined): Ending | undefined {
  return version === to?.meta.version
    ? undefined
    : { status: 'recreated', final: true, detail: `it is now version ${version}` };
}
