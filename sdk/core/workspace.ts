import path from 'node:path';
import { commonDirOf, gitDirOf, isGitDir } from '../system/disk/git-folder.ts';
import { isWithin, physical } from '../system/disk/paths.ts';
import { textAt } from '../system/disk/text-files.ts';
import type { Env } from '../system/doors/door.ts';
import { expandHome } from '../system/home.ts';
import type { ProjectSettings, Settings } from '../system/settings/settings.ts';

export interface Workspace {
  root: string;
  /** The project's name in `.unregret.json`, or its normalised remote. Visible to the service, so never a path. */
  project?: string;
  /** The rest of the standing set: what is listed under `protect`, and the repository if it lies elsewhere. */
  protect: string[];
  /** The variables whose databases are in the standing set, wherever those databases are. */
  listed?: string[];
}

export function describeWorkspace(root: string, user: Settings, project: ProjectSettings, env: Env): Workspace {
  const protect = [...user.protect, ...project.protect].map((entry) => path.resolve(root, expandHome(entry, env)));
  const listed = [...user.databases, ...project.databases];
  const gitDirs = [gitDirOf(root), env.GIT_DIR && physical(path.resolve(root, env.GIT_DIR))];
  const repositories = gitDirs.flatMap((gitDir) => (gitDir && isGitDir(gitDir) ? commonDirOf(gitDir) : []));
  return {
    root,
    project: project.project ?? remoteOf(repositories[0] ?? `${root}/.git`),
    protect: [...new Set([...protect, ...repositories.filter((folder) => !isWithin(folder, root))])],
    ...(listed.length > 0 && { listed }),
  };
}

/** `https://user:secret@Example.com/team/app.git` and `git@example.com:team/app` are both `example.com/team/app`. */
export function normaliseRemote(url: string): string | undefined {
  const [, host, repository = ''] =
    /^(?!file:)[a-z+]+:\/\/(?:[^/]*@)?([^/:]+)(?::\d+)?\/([^?#]+)/i.exec(url) ??
    /^(?:[^/]*@)?([^/:]+):(?!\/\/)(.+)/.exec(url) ??
    [];
  return host && `${host.toLowerCase()}/${repository.replace(/^\/+|(\.git)?\/*$/g, '')}`.slice(0, 200);
}

/** Read from the file, because starting git would cost more than the rest of a hook. */
function remoteOf(commonDir: string): string | undefined {
  const config = Buffer.from(textAt(`${commonDir}/config`), 'latin1').toString();
  const remotes = [...config.matchAll(/^\s*\[remote "(.*)"\][^[]*?^\s*url\s*=\s*"?([^"\s]+)/gim)];
  const [, , url] = remotes.find(([, name]) => name === 'origin') ?? remotes[0] ?? [];
  return url && normaliseRemote(url);
}
