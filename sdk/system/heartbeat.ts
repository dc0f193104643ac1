import fs from 'node:fs';
import path from 'node:path';
import { ifPresent, listFolder } from './own-files.ts';

/** Proof that a harness really runs its hook: a file that each event touches. */

export function beat(ownFolder: string, harness: string): void {
  try {
    // Not recursively: a hook must not bring back a folder that was just deleted.
    if (!fs.existsSync(path.join(ownFolder, 'hooks'))) fs.mkdirSync(path.join(ownFolder, 'hooks'), 0o700);
    fs.writeFileSync(path.join(ownFolder, 'hooks', harness), '');
  } catch {
    // A failed heartbeat must not fail the event.
  }
}

/** When each harness last fired. */
export function heartbeats(ownFolder: string): Record<string, string | undefined> {
  const folder = path.join(ownFolder, 'hooks');
  const lastOf = (name: string): string | undefined =>
    ifPresent(() => fs.statSync(path.join(folder, name)).mtime.toISOString());
  return Object.fromEntries(listFolder(folder).map((name) => [name, lastOf(name)]));
}
