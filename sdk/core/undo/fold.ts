import { type Group, grouped } from '../../../shared/lists.ts';
import { isWithin } from '../../system/disk/paths.ts';
import { cancelsOut, netChanges, unbrokenRuns } from './net.ts';
import { type Change, Part } from './part.ts';

/** Parts that are written together. The stages of an undo follow one another, newest first. */
export type Stage = Part[];

/** The parts that will be joined, by their store. */
type Stores = Map<string, Group<Part>>;

/**
 * Folds the parts of many calls, newest first, into as few as can be written in one go: as a rule one for the disk, and
 * one for each repository and database. A new stage starts only where the order of writing matters: at a change of
 * schema, where two kinds hold the same state, and at a kind that cannot join scopes.
 */
export function fold(parts: Part[]): Stage[] {
  const changing = withoutPassingItems(parts).filter(({ changes }) => changes.length > 0);
  noteStorage(changing);
  const stages: Stores[] = [];
  let open: Stores | undefined;
  for (const ofCall of grouped(changing, ({ backup }) => backup).values()) {
    const own = grouped(ofCall, ({ store }) => store);
    const isAlone = ofCall.some((part) => isInTurn(part) || clashes(part, own));
    if (!open || isAlone || ofCall.some((part) => clashes(part, open as Stores))) {
      open = new Map();
      stages.push(open);
    }
    for (const part of ofCall) {
      const members = open.get(part.store);
      if (!members?.push(part)) open.set(part.store, [part]);
      // A store's first member stands for all of them in `clashes`.
      for (const path of part.storage) members?.[0].storage.add(path);
    }
    if (isAlone) open = undefined;
  }
  return stages.map((stores) =>
    Array.from(stores.values(), (members) => {
      const [newest] = members;
      const changes =
        members.length > 1
          ? netChanges(
              newest.driver,
              members.flatMap(({ changes }) => changes),
            )
          : undefined;
      return Part.joined(members, changes ?? newest.changes);
    }).sort((a, b) => Number(b.step.kind === 'files') - Number(a.step.kind === 'files')),
  );
}

/** Whether two parts hold the same state under different keys, as a repository and a snapshot of its folder do. */
function sharesStorage(a: Part, b: Part): boolean {
  return a.store !== b.store && [...a.storage].some((path) => b.storage.has(path));
}

/** Tells the keys of a part whose state one of these newer parts changes too, under other keys. */
export function followsAny(part: Part, newer: Part[]): (key: string) => boolean {
  const shared = [...part.storage].filter((path) =>
    newer.some(({ store, storage }) => store !== part.store && storage.has(path)),
  );
  const isWritten = newer.some(({ store }) => store === part.store);
  return (key) =>
    shared.some((path) => part.step.kind !== 'files' || isWithin(key, path)) ||
    (isWritten && part.driver.fold?.isDerived?.(key) === true);
}

function isInTurn({ driver, keys }: Part): boolean {
  if (!driver.fold) return Boolean(driver.payload ?? driver.overwrites ?? driver.script);
  return driver.fold.inTurn?.(keys) ?? false;
}

/** Whether a part must not change places with one of these. Two names or doors may lead to one server. */
function clashes(part: Part, stores: Stores): boolean {
  const isApart = (other: Part): boolean => {
    if (!part.driver.fold || !other.driver.fold || sharesStorage(part, other)) return false;
    const isOnDisk = ({ step, storage }: Part): boolean => step.kind !== 'files' && storage.size > 0;
    return (
      part.step.kind !== other.step.kind || (part.namespace === other.namespace && isOnDisk(part) && isOnDisk(other))
    );
  };
  return [...stores].some(([store, [other]]) => store !== part.store && !isApart(other));
}

/** Gives each part the paths of the repositories and database files that it writes to. */
function noteStorage(parts: Part[]): void {
  for (const { driver, capture, storage } of parts)
    for (const path of driver.fold?.storedIn?.(capture.scope) ?? []) storage.add(path);
  const paths = new Set(parts.flatMap(({ storage }) => [...storage]));
  for (const { step, changes, storage } of parts) {
    for (const path of step.kind === 'files' ? paths : [])
      if (changes.some(({ key }) => isWithin(key, path))) storage.add(path);
  }
}

/**
 * For kinds that cannot join scopes: leaves out what one call made and a later one removed, which would otherwise be
 * made again only to be removed again. It stays if something that went with it must come back, and may need it.
 */
function withoutPassingItems(parts: Part[]): Part[] {
  const passing = new Set<Change>();
  const plain = parts.filter((part) => !part.driver.fold && !isInTurn(part));
  for (const ofNamespace of grouped(plain, ({ namespace }) => namespace).values()) {
    const { driver } = ofNamespace[0];
    const runs = [
      ...grouped(
        ofNamespace.flatMap(({ changes }) => changes),
        ({ key }) => key,
      ).values(),
    ]
      .flatMap((links) => unbrokenRuns(driver, links))
      .filter((run) => !run.before && cancelsOut(driver, run));
    const cancelled = new Set(runs.flatMap(({ links = [] }) => links));
    const restoring = new Set(
      ofNamespace.filter(({ changes }) => changes.some((change) => !change.after && !cancelled.has(change))),
    );
    for (const { part, links = [] } of runs) if (!restoring.has(part)) for (const link of links) passing.add(link);
  }
  if (passing.size === 0) return parts;
  return parts.map((part) =>
    Part.joined(
      [part],
      part.changes.filter((change) => !passing.has(change)),
    ),
  );
}
