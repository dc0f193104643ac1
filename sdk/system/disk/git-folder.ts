import fs from 'node:fs';
import { system } from '../os/index.ts';
import { child, native, physical } from './paths.ts';
import { textAt } from './text-files.ts';

export function isGitDir(folder: string): boolean {
  const has = (name: string): boolean => fs.existsSync(native(`${folder}/${name}`));
  return has('HEAD') && (has('commondir') || (has('objects') && has('refs')));
}

/** The git folder of the work tree whose top this is. In a linked worktree or a submodule, a file names it. */
export function gitDirOf(top: string): string | undefined {
  const own = child(top, '.git');
  if (!fs.existsSync(native(own))) return undefined;
  const gitDir = pathIn(own, top, 'gitdir: ') ?? own;
  return isGitDir(gitDir) ? physical(gitDir) : undefined;
}

/** The folder with the objects. A linked worktree names it in a file. */
export function commonDirOf(gitDir: string): string {
  const named = pathIn(`${gitDir}/commondir`, gitDir);
  return named === undefined ? gitDir : physical(named);
}

function pathIn(file: string, from: string, label = ''): string | undefined {
  const text = Buffer.from(textAt(file), 'latin1').toString().trim();
  const named = text.startsWith(label) ? system.fromNative(text.slice(label.length)) : '';
  return named === '' ? undefined : named.startsWith('/') ? named : `${from}/${named}`;
}
