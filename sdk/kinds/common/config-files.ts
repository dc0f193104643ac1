import fs from 'node:fs';
import type { Door } from '../../system/doors/door.ts';
import { ifPresent } from '../../system/own-files.ts';

/** Reads other programs' settings and records. A missing file gives `undefined`, and an unreadable one throws. */

const MOST_BYTES = 1 << 20;
const MISSING = 3;

export function isFile(file: string): boolean {
  return ifPresent(() => fs.statSync(file).isFile()) ?? false;
}

/** The text of a file on this machine. Opening anything but a file could wait for ever. */
export function textIn(file: string): string | undefined {
  return isFile(file) ? new TextDecoder().decode(fs.readFileSync(file)) : undefined;
}

/** The text of a file beyond the door. `~/` is the home folder there. */
export async function textAt(door: Door, file: string): Promise<string | undefined> {
  const script = `case $0 in "~/"*) set -- "$HOME/\${0#??}" ;; *) set -- "$0" ;; esac
[ -f "$1" ] || exit ${MISSING}; head -c ${MOST_BYTES + 1} <"$1"`;
  const { status, stdout, stderr } = await door.run(['sh', '-c', script, file]);
  if (status === MISSING) return undefined;
  if (status !== 0) throw new Error(`${file} cannot be read: ${stderr.trim()}`);
  if (stdout.length > MOST_BYTES) throw new Error(`${file} is larger than 1 MiB`);
  return new TextDecoder().decode(stdout);
}

/** Parses a configuration file. Hides the parser's own error, which would quote the file, passwords included. */
export async function documentAt(door: Door, file: string, parse: (text: string) => unknown): Promise<unknown> {
  const text = await textAt(door, file);
  if (text === undefined) throw new Error(`there is no file ${file}`);
  try {
    return parse(text);
  } catch (error) {
    const { line } = error as { line?: number };
    throw new Error(`${file} has a syntax error${line === undefined ? '' : ` in line ${line}`}`);
  }
}
