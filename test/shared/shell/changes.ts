import { lstatSync, readdirSync, readFileSync, readlinkSync } from 'node:fs';
import { expandGlob } from '../../../sdk/system/disk/glob.ts';
import { isWithin, physical, physicalEntry } from '../../../sdk/system/disk/paths.ts';
import type { FilePath } from '../../../shared/protocol/file-path.ts';

export function snapshot(folder: string, entries = new Map<string, { mode: number; content: string }>()) {
  for (const name of readdirSync(folder)) {
    const path = `${folder}/${name}`;
    // What mktemp names was not there before the call, and no plan holds it.
    if (name.startsWith('tmp.')) continue;
    const stats = lstatSync(path);
    const content = stats.isDirectory()
      ? 'folder'
      : stats.isSymbolicLink()
        ? `link ${readlinkSync(path)}`
        : `file ${readFileSync(path)}`;
    entries.set(path, { mode: stats.mode, content });
    if (stats.isDirectory()) snapshot(path, entries);
  }
  return entries;
}

/** The places that a target stands for, as the tree is now. */
export function places(target: FilePath[]) {
  return target.flatMap(({ path, glob, follow, ...rest }) =>
    (glob ? expandGlob(path) : [path]).flatMap((each) =>
      [physicalEntry(each), ...(follow ? [physical(each)] : [])].map((place) => ({ ...rest, place })),
    ),
  );
}

type Snapshot = ReturnType<typeof snapshot>;
type Places = ReturnType<typeof places>;

export function changedPaths(before: Snapshot, after: Snapshot) {
  return [...new Set([...before.keys(), ...after.keys()])].filter(
    (path) => JSON.stringify(before.get(path)) !== JSON.stringify(after.get(path)),
  );
}

/** The changes that a plan did not name, given its places before and after the command. */
export function uncovered(before: Snapshot, after: Snapshot, captured: Places, afterwards: Places) {
  return changedPaths(before, after).flatMap((path) => {
    const [old, now] = [before.get(path), after.get(path)];
    // What is new has no content to lose, and a new folder is implied by what is named inside it.
    const covered = [...captured, ...(old ? [] : afterwards)].some(
      ({ place, recursive, metadata }) =>
        ((!metadata || old?.content === now?.content) && (recursive ? isWithin(path, place) : path === place)) ||
        (!old && isWithin(place, path)),
    );
    return covered ? [] : `${old ? 'changed' : 'made'} ${path}`;
  });
}
