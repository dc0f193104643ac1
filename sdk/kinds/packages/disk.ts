import fs from 'node:fs';
import path from 'node:path';
import type { Door } from '../../system/doors/door.ts';
import { quietly } from '../../system/errors.ts';
import { system } from '../../system/os/index.ts';
import { ifPresent } from '../../system/own-files.ts';
import { isFile, textIn } from '../common/config-files.ts';

/** Ignores a record that is not valid JSON, since its package manager cannot use it either. */
export function jsonIn<Shape>(file: string): Partial<Shape> | undefined {
  const text = textIn(file);
  return quietly(() => JSON.parse(text ?? '')) || undefined;
}

export function realPath(folder: string): string {
  return ifPresent(() => fs.realpathSync(folder)) ?? path.resolve(folder);
}

function searchPath({ env }: Door): string[] {
  return (env.PATH ?? '').split(path.delimiter).filter(path.isAbsolute);
}

/** A program's path, from an absolute one or from its name. */
export function findProgram(program: string, door: Door): string | undefined {
  const places = path.isAbsolute(program) ? [program] : searchPath(door).map((folder) => path.join(folder, program));
  const files = system.name === 'win32' ? places.flatMap((place) => [`${place}.exe`, place]) : places;
  return files.find((place) => fs.existsSync(place) && isFile(place));
}

/** Whether a capture may run a program: one on the agent's own PATH, but not one that the project brought along. */
export function mayAsk(program: string, door: Door): boolean {
  const folder = path.dirname(program);
  const cwd = path.join(realPath(door.cwd), '/');
  const inProject = realPath(folder).startsWith(cwd) && !path.join(door.env.HOME ?? '/', '/').startsWith(cwd);
  return !inProject && searchPath(door).some((entry) => path.resolve(entry) === folder);
}
