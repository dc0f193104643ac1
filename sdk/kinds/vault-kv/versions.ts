import type { VaultKvTarget } from '../../../shared/kinds/vault-kv/target.ts';
import { GapError } from '../../system/gap-error.ts';
import { ifDenied } from './client.ts';
import type { History, Secret } from './secret.ts';

/** Vault keeps this many versions unless it is told otherwise. */
const USUAL_LIMIT = 10;

/** What is at stake of a secret beside its current data. */
export interface Stake {
  versions: number[];
  /** Deleted versions, which cannot be read. The call erases `erased` by name, and may push out `pushedOut`. */
  erased: number[];
  pushedOut: number[];
  /** The token may not list the versions, so which of them a write pushes out is not known. */
  unlisted?: boolean;
  /** Versions that are not saved, and that only a call which writes many times pushes out. */
  beyond?: number[];
}

export const NO_STAKE: Stake = { versions: [], erased: [], pushedOut: [] };

export async function stakeIn(secret: Secret, target: VaultKvTarget): Promise<Stake> {
  const { path, versions = [], erases, adds, late = false } = target;
  if (versions !== true && versions.length === 0 && !adds) return NO_STAKE;
  const history = await secret.history().catch(ifDenied);
  if (history === 'denied') {
    if (versions === true) throw new GapError('unreadable', `this token may not list the versions of ${path}`);
    const latest = adds ? await secret.latest() : 0;
    const recent = Array.from({ length: Math.min(latest - 1, USUAL_LIMIT) }, (_, back) => latest - 1 - back);
    return { ...NO_STAKE, versions: [...new Set([...versions, ...recent])], unlisted: latest > 1 };
  }

  const named = versions === true ? [...(history?.versions.keys() ?? [])] : versions;
  const oldest = adds && history ? await pushedOut(secret, history, late) : [];
  const isDeleted = (number: number): boolean => history?.versions.get(number) === 'deleted';
  const live = [...(history?.versions ?? [])].flatMap(([number, state]) => (state === 'live' ? [number] : []));
  // A loop may write more often than the call's text tells.
  const spare = adds ? live.slice(0, USUAL_LIMIT) : [];
  const readable = [
    ...(erases ? named.filter((number) => !isDeleted(number)) : named),
    ...oldest.filter((number) => !isDeleted(number)),
    ...spare,
  ];
  return {
    versions: [...new Set(readable)].filter((number) => number !== history?.latest),
    erased: erases ? named.filter(isDeleted) : [],
    pushedOut: oldest.filter(isDeleted),
    beyond: adds ? live.filter((number) => !readable.includes(number) && number !== history?.latest) : [],
  };
}

/** The versions that the next write pushes past the limit. All of them, if that cannot be determined. */
async function pushedOut(secret: Secret, { versions, latest, settings }: History, late: boolean): Promise<number[]> {
  const engines = late ? 0 : await secret.enginesLimit().catch(ifDenied);
  // The higher limit counts, so the secret's own is a bound even where the engine's is not known.
  const limit = engines === 'denied' ? settings.max_versions : Math.max(settings.max_versions, engines) || USUAL_LIMIT;
  const held = [...versions].flatMap(([number, state]) => (state === 'destroyed' ? [] : [number]));
  return held.filter((number) => late || number <= latest + 1 - limit);
}
