import { isUtf8 } from 'node:buffer';
import { randomUUID } from 'node:crypto';
import fs from 'node:fs/promises';
import path from 'node:path';
import { InvalidInput } from '../../../../shared/protocol/parse.ts';
import { ifCode } from '../../errors.ts';
import { lineAt } from '../user-file.ts';

const MOST_BYTES = 8 << 20;
const MOST_LINKS = 40;

/** The error for a settings file that cannot be edited safely. The file is unchanged. */
export function unusable(file: string, line: number | undefined, fault: string): InvalidInput {
  const where = line === undefined ? file : `${file}, line ${line}`;
  return new InvalidInput(`${where}: ${fault}. The file was not changed. Correct it and run the command again.`);
}

/** A file's text, with its byte-order mark if it has one; undefined if there is no such file. */
export async function readText(file: string): Promise<string | undefined> {
  const stats = await fs.stat(file).catch(ifCode('ENOENT'));
  if (!stats) return undefined;
  if (!stats.isFile()) throw unusable(file, undefined, 'this is not a regular file');
  if (stats.size > MOST_BYTES) throw unusable(file, undefined, `it is larger than ${MOST_BYTES >> 20} MiB`);
  const bytes = await fs.readFile(file);
  const text = bytes.toString();
  if (isUtf8(bytes) && !bytes.includes(0)) return text;
  throw unusable(file, lineAt(text, text.search(/[\0\ufffd]/)), 'the text is not in UTF-8');
}

/** Replaces a file atomically. Preserves symbolic links to it, and its mode and owner. */
export async function writeText(file: string, text: string, modeIfNew: number): Promise<void> {
  const target = await followLinks(file);
  const old = await fs.stat(target).catch(ifCode('ENOENT'));
  const draft = path.join(path.dirname(target), `.unregret-${randomUUID()}`);
  // Check write access, since a rename would replace even a read-only file.
  if (old) await fs.access(target, fs.constants.W_OK);
  const handle = await fs.open(draft, 'wx', old ? 0o600 : modeIfNew);
  try {
    await handle.writeFile(text);
    if (old && process.getuid?.() === 0) await handle.chown(old.uid, old.gid);
    if (old) await handle.chmod(old.mode & 0o7777);
    await handle.sync();
    await fs.rename(draft, target);
  } finally {
    await handle.close();
    await fs.rm(draft, { force: true });
  }
}

/** Where a write to `file` lands. Unlike `realpath`, it follows a link to a file that does not exist yet. */
export async function followLinks(file: string): Promise<string> {
  let current = file;
  for (let links = 0; links < MOST_LINKS; links++) {
    const next = await fs.readlink(current).catch(() => undefined);
    if (next === undefined) return current;
    current = path.resolve(await fs.realpath(path.dirname(current)), next);
  }
  throw unusable(file, undefined, 'its symbolic links form a loop');
}
