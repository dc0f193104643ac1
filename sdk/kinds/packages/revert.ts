import { commandLine } from '../../../shared/shell/quote.ts';
import type { Door } from '../../system/doors/door.ts';
import { messageOf } from '../../system/errors.ts';
import type { Ending } from '../common/attempt.ts';
import { editedSince } from './edits.ts';
import type { Environment, Installed, Manager, Package, PackageMeta } from './manager.ts';

/** Give up after this many failed runs: the index is then more likely down than missing a few versions. */
const MOST_FAILED_RUNS = 32;

export interface Reverting {
  manager: Manager;
  environment: Environment;
  door: Door;
  /** By name. `undefined` is a package to remove. */
  wanted: Map<string, PackageMeta | undefined>;
  /** See `Restoring`. */
  ended?: number;
  /** What the backup has of a package. */
  saved(name: string): Promise<PackageMeta | undefined>;
}

export function samePackage(a: PackageMeta | undefined, b: PackageMeta | undefined): boolean {
  if (!a || !b) return a === b;
  return a.source === b.source && a.editable === b.editable && (a.editable === true || a.version === b.version);
}

/**
 * Reverts one environment, and returns the problems. Old versions are restored first: the versions that they replace
 * may be all that needs the new packages, and if an old version is unavailable, the newer one must keep working.
 */
export async function revert(job: Reverting): Promise<Map<string, Ending>> {
  const { manager, environment, door, ended } = job;
  const endings = new Map<string, Ending>();
  const installed = await manager.list(environment, door);
  const present = new Map(installed.map(({ name, meta }) => [name, meta]));
  for (const { name, meta, files } of installed) {
    const leaves = job.wanted.has(name) && !samePackage(meta, job.wanted.get(name));
    const edited = leaves && files && ended !== undefined && editedSince(files(), ended);
    if (edited) endings.set(name, { status: 'conflict', detail: `${edited} was changed after the call` });
  }
  const wanted = new Map([...job.wanted].filter(([name]) => !endings.has(name)));
  const missing = [...wanted].flatMap(([name, meta]) =>
    meta && !samePackage(meta, present.get(name)) ? [{ name, meta }] : [],
  );
  const install = (packages: Package[]): Promise<void> => manager.install(environment, packages, door);
  let refused = await asManyAsWill(missing, install);

  const leaving = new Set([...wanted].flatMap(([name, meta]) => (meta || !present.has(name) ? [] : [name])));
  for (const [name, user] of leaving.size > 0 ? await stillNeeded(leaving, job) : []) {
    leaving.delete(name);
    endings.set(name, { status: 'kept', detail: `${user} needs it` });
  }
  const staying = await asManyAsWill([...leaving], (names) => manager.remove(environment, names, door));
  for (const [name, detail] of staying) endings.set(name, { status: 'failed', detail });

  // Retry, since a package that was just removed may have conflicted with an old one.
  if (staying.size < leaving.size) refused = await asManyAsWill([...refused.keys()], install);
  for (const [one, said] of refused) {
    const detail = `${said} Once it can be had, run: ${commandLine(manager.byHand(environment, one))}`;
    endings.set(one.name, { status: 'manual', detail: detail.replace(/(?<=:\/\/)[^/@\s]+@/g, '') });
  }
  return endings;
}

/** Tries all at once, then bisects, so that a failing package costs a few more runs and not one for each package. */
async function asManyAsWill<T>(all: T[], attempt: (some: T[]) => Promise<void>): Promise<Map<T, string>> {
  const refused = new Map<T, string>();
  let failures = 0;
  async function tryThese(some: T[]): Promise<void> {
    try {
      await attempt(some);
    } catch (error) {
      if (some.length === 1 || ++failures > MOST_FAILED_RUNS) {
        for (const one of some) refused.set(one, messageOf(error));
        return;
      }
      await tryThese(some.slice(0, some.length >> 1));
      await tryThese(some.slice(some.length >> 1));
    }
  }
  if (all.length > 0) await tryThese(all);
  return refused;
}

/** The packages due for removal that a later-installed package needs, each with the name of one such dependent. */
async function stillNeeded(leaving: Set<string>, job: Reverting): Promise<Map<string, string>> {
  const installed = new Map((await job.manager.list(job.environment, job.door)).map((one) => [one.name, one]));
  const users: Installed[] = [];
  for (const one of installed.values()) {
    if (!leaving.has(one.name) && !samePackage(one.meta, await job.saved(one.name))) users.push(one);
  }
  const needed = new Map<string, string>();
  for (const user of users) {
    for (const name of user.needs().filter((each) => leaving.has(each) && !needed.has(each))) {
      needed.set(name, user.name);
      const one = installed.get(name);
      if (one) users.push(one);
    }
  }
  return needed;
}
