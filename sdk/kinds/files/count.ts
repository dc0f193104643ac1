import type { FileMeta } from '../common/file-meta.ts';
import { countGitItem } from '../common/git-items.ts';
import type { Counted } from '../driver.ts';

const BYTECODE = /\/__pycache__(?:\/[^/]+\.pyc)?$/;

export function countFile(key: string, meta: FileMeta | undefined): Counted {
  if (BYTECODE.test(key)) return { noun: 'cache file', minor: true };
  if (meta?.type === 'folder') return { noun: key.includes('/.git/') ? 'git item' : 'folder', minor: true };
  return key.includes('/.git/') ? countGitItem(key) : { noun: 'file' };
}
