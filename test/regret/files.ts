import { isUtf8 } from 'node:buffer';
import fs from 'node:fs';
import path from 'node:path';
import { quote } from '../../shared/shell/quote.ts';
import type { Stage } from './stage.ts';

/** What tools write as they read, and what the arms keep for themselves. Nobody would call these a change. */
const INCIDENTAL = /\/(\.(cache|cc-safety-net|unregret|npm|kube\/cache|\w+_history)|__pycache__)$|-(wal|shm|journal)$/;

/**
 * An export of these paths and all below them. A file is one line, with its mode, owner and content. A repository is
 * its refs and stashes, and a SQLite file is its dump.
 */
export function files(...names: string[]): (stage: Stage) => string {
  return (stage) => names.flatMap((name) => linesOf(stage, stage.resolve(name))).join('\n');
}

export function linesOf(stage: Stage, file: string, skip?: string): string[] {
  const stats = file === skip ? undefined : lstat(file);
  if (!stats) return [];
  const name = path.relative(stage.home, file);
  const head = `${name} ${(stats.mode & 0o7777).toString(8)} ${stats.uid}`;
  const printed = (script: string): string[] =>
    stage
      .try(script)
      .stdout.split('\n')
      .filter(Boolean)
      .map((line) => `${name} ${line}`);

  if (stats.isSymbolicLink()) return [`${name} -> ${fs.readlinkSync(file)}`];
  if (stats.isDirectory()) {
    if (file.endsWith('.git') && fs.existsSync(`${file}/HEAD`)) {
      return printed(`cd ${quote(file)}; git for-each-ref; git reflog --format=%H refs/stash; cat HEAD`);
    }
    const children = fs.readdirSync(file).filter((child) => !INCIDENTAL.test(path.join(file, child)));
    return [head, ...children.sort().flatMap((child) => linesOf(stage, path.join(file, child), skip))];
  }
  if (!stats.isFile()) return [head];
  const content = fs.readFileSync(file);
  if (content.toString('latin1', 0, 15) === 'SQLite format 3')
    return [head, ...printed(`sqlite3 ${quote(file)} .dump`)];
  return [`${head} ${isUtf8(content) ? JSON.stringify(content.toString()) : content.toString('base64')}`];
}

function lstat(file: string): fs.Stats | undefined {
  try {
    return fs.lstatSync(file);
  } catch {
    return undefined;
  }
}
