import fs from 'node:fs';
import path from 'node:path';
import type { Context } from '../core/context.ts';
import { isWithin } from '../system/disk/paths.ts';
import { quietly } from '../system/errors.ts';
import { userHome } from '../system/home.ts';
import { system } from '../system/os/index.ts';
import { writeText } from '../system/settings/formats/file.ts';
import { readJsonc } from '../system/settings/formats/jsonc.ts';
import { asWritten, PROJECT_FILE } from '../system/settings/settings.ts';
import type { Coverage } from './coverage.ts';

/** State that the project uses, and that a script could destroy with no backup of it. */
export interface Exposed {
  /** The list in the project's settings that would cover it, and what to add there. */
  list: 'databases' | 'protect';
  entry: string;
  /** For a person. */
  what: string;
}

export function exposedIn({ env, account }: Context, { databases, links, covered }: Coverage): Exposed[] {
  const found = databases
    .filter(({ standing }) => !standing)
    .map(
      ({ variable, place }): Exposed => ({
        list: 'databases',
        entry: variable,
        what: `${place}, which ${variable} names`,
      }),
    );
  const roots = covered.map((root) => root.path);
  for (const link of links) {
    const folder = quietly(() => fs.realpathSync(link));
    const stats = folder === undefined ? undefined : fs.statSync(folder);
    if (!folder || !stats?.isDirectory() || stats.uid !== system.user.uid) continue;
    // A link to a folder above the project or the backups would bring in far more than the project's data.
    const isTooWide = [roots[0] ?? '/', userHome(env), account.ownFolder].some((inner) => isWithin(inner, folder));
    if (isTooWide || roots.some((root) => isWithin(folder, root))) continue;
    roots.push(folder);
    found.push({ list: 'protect', entry: folder, what: `${folder}, to which ${link} leads` });
  }
  return found;
}

/** Adds these to the project's settings, and returns that file's path. */
export async function protectExposed({ workspace }: Context, chosen: Exposed[]): Promise<string> {
  const file = path.join(workspace.root, PROJECT_FILE);
  let settings = await readJsonc(file);
  for (const { list, entry } of chosen) settings = settings.append(asWritten([list], settings.get([])), entry);
  await writeText(file, settings.text, 0o644);
  return file;
}
