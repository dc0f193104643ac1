import type { Counted } from '../driver.ts';

const NOUNS: [RegExp, Counted][] = [
  [/\.git\/(?:worktrees\/[^/]+\/)?index\//, { noun: 'staged file', minor: true }],
  [/(?<!\/logs)\/refs\/heads\/./, { noun: 'branch' }],
  [/\/refs\/tags\/./, { noun: 'tag' }],
  [/\/stash\/\w+$/, { noun: 'stash' }],
  [/\/config\/./, { noun: 'git setting' }],
  [/\/HEAD$/, { noun: 'git HEAD', minor: true }],
];

/** Counts an item of a repository, whether the git driver read it or a snapshot saw its file. */
export function countGitItem(key: string): Counted {
  return NOUNS.find(([pattern]) => pattern.test(key))?.[1] ?? { noun: 'git item', minor: true };
}
