import fs from 'node:fs';
import path from 'node:path';
import { listFolder } from '../../system/own-files.ts';

/** Where a package lies: a folder that its installer made, and its files. */
export interface PackageFiles {
  folder: string;
  files: string[];
}

/** How long an install may go on writing after it has made a package's folder, as when it compiles. */
const INSTALL_MILLISECONDS = 10 * 60_000;

/** A file of the package that has been edited since this time. Reinstalling the same version is not an edit. */
export function editedSince({ folder, files }: PackageFiles, time: number): string | undefined {
  const made = fs.lstatSync(folder, { throwIfNoEntry: false })?.birthtimeMs ?? 0;
  const since = made > time ? made + INSTALL_MILLISECONDS : time;
  return files.find((file) => (fs.lstatSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0) > since);
}

/** The files of an npm package, without the packages and caches in it. */
export function filesInPackage(folder: string): string[] {
  return listFolder(folder)
    .filter((name) => name !== 'node_modules' && name !== '.cache')
    .map((name) => path.join(folder, name))
    .flatMap((entry) =>
      fs.lstatSync(entry, { throwIfNoEntry: false })?.isDirectory() ? filesInPackage(entry) : entry,
    );
}
