import { existsSync } from 'node:fs';
import path from 'node:path';
import { InvalidInput } from '../../../../shared/protocol/parse.ts';
import type { Env } from '../../../system/doors/door.ts';
import { system } from '../../../system/os/index.ts';
import type { System } from '../../../system/os/system.ts';
import type { Site } from '../harness.ts';

/** Where a harness keeps its settings. */
export interface Places {
  /** The harness's display name. */
  title: string;
  /** The harness's command, used to detect it before its first start. */
  program: string;
  /** The folder of the user's settings. */
  folder(env: Env): string;
  /** The settings file for each supported scope: within the user's folder, within the project, and on the machine. */
  user: string;
  project?: string;
  machine?: Record<System['name'], string>;
}

export const SCOPES: readonly Site['scope'][] = ['user', 'project', 'machine'];

export function isPresent({ program, folder }: Places, env: Env): boolean {
  return existsSync(folder(env)) || system.findProgram(program, env) !== undefined;
}

export function placeOf(places: Places, site: Site): string {
  const { project, machine } = places;
  if (site.scope === 'user') return path.resolve(site.cwd, places.folder(site.env), places.user);
  if (site.scope === 'project' && project) return path.join(projectRoot(site), project);
  if (site.scope === 'machine' && machine) {
    return path.join(site.systemRoot ?? '/', machine[system.name]);
  }
  throw new InvalidInput(`${places.title} has no hooks for a whole ${site.scope}. Leave out --${site.scope}.`);
}

/** The nearest git root, or the folder itself. A home folder under git is not a project. */
function projectRoot({ cwd, env }: Site): string {
  for (let folder = cwd; folder !== '/' && folder !== env.HOME; folder = path.dirname(folder)) {
    if (existsSync(path.join(folder, '.git'))) return folder;
  }
  return cwd;
}
