import { type Footprint, type Footprints, given } from '../footprint.ts';
import { GitRemoteTarget, GitTarget } from './target.ts';

function local(target: unknown): Footprint {
  const { repository } = GitTarget.parse(target);
  return { way: repository, paths: given(repository.cwd, repository.gitDir, repository.workTree) };
}

/** Only a remote of the repository's own, by name: an address could start a helper program. */
function remote(target: unknown): Footprint {
  const { repository, remote: name = '' } = GitRemoteTarget.parse(target);
  return { ...local({ repository }), way: [repository, name], intricate: !/^[\w-]+$/.test(name), names: [name] };
}

export const footprints: Footprints = { git: local, 'git-remote': remote };
