import type { Kind } from '../kind.ts';
import { git as commands, gitRemote } from './commands.ts';
import { footprints } from './footprint.ts';
import { mergeLocal, mergeRemote } from './merge.ts';
import { readers } from './readers.ts';
import { git as rule } from './rules/index.ts';
import type { GitTarget } from './target.ts';

export const git: Kind = {
  rules: [rule],
  readers,
  footprints,
  commands: [commands, gitRemote],
  merges: [mergeLocal, mergeRemote],
  pathsOf({ kind, target }) {
    const { repository } = target as GitTarget;
    return kind === 'git' ? [repository.gitDir?.startsWith('/') ? repository.gitDir : repository.cwd] : undefined;
  },
};
