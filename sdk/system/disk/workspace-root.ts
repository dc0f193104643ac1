import fs from 'node:fs';
import path from 'node:path';
import { physical } from './paths.ts';

/** The git root of a folder, or that folder. */
export function workspaceRoot(folder: string): string {
  const start = physical(folder);
  for (let root = start; ; root = path.dirname(root)) {
    if (fs.existsSync(path.join(root, '.git'))) return root;
    if (root === '/') return start;
  }
}
