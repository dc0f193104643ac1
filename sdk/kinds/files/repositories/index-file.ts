import fs from 'node:fs';
import { nameFromBytes } from '../../../../shared/format/names.ts';
import { commonDirOf } from '../../../system/disk/git-folder.ts';
import { native } from '../../../system/disk/paths.ts';
import { textAt } from '../../../system/disk/text-files.ts';
import { quietly } from '../../../system/errors.ts';

const HEADER_BYTES = 12;
/** Two times, device and inode come before an entry's mode. Owner, group and size come after it. */
const MODE_AT = 24;
const ID_AT = 40;
const EXTENDED = 0x4000;
const SUBMODULE = 0o160000;

/** What an index says is staged, without the stat data that any `git status` may refresh. */
export interface Staged {
  /** Each entry's mode, id, flags and path, as the file has them. */
  entries: Buffer;
  blobs(): string[];
  paths(): string[];
}

/** Reads versions 2 to 4 of the index. `undefined` for any other file, and for one half of a split index. */
export function readIndex(gitDir: string): Staged | undefined {
  return quietly(() => {
    const wide = /^\s*objectformat\s*=\s*sha256/im.test(textAt(`${commonDirOf(gitDir)}/config`));
    return parse(fs.readFileSync(native(`${gitDir}/index`)), wide ? 32 : 20);
  });
}

function parse(file: Buffer, idBytes: number): Staged | undefined {
  const version = file.readUInt32BE(4);
  if (file.toString('latin1', 0, 4) !== 'DIRC' || version < 2 || version > 4) return undefined;
  const entries = Buffer.allocUnsafe(file.length);
  const starts: number[] = [];
  const names: [dropped: number, start: number, end: number][] = [];
  let [at, size] = [HEADER_BYTES, 0];
  for (let left = file.readUInt32BE(8); left > 0; left--) {
    const flags = at + ID_AT + idBytes;
    let path = flags + (file.readUInt16BE(flags) & EXTENDED ? 4 : 2);
    // Version 4 starts a path with how much of the last one to drop, in a number of variable length.
    let dropped = version === 4 ? -1 : Number.POSITIVE_INFINITY;
    for (let more = version === 4; more; path++) {
      dropped = (dropped + 1) * 0x80 + (file.readUInt8(path) & 0x7f);
      more = file.readUInt8(path) >= 0x80;
    }
    const end = file.indexOf(0, path) + 1;
    if (end === 0) return undefined;
    size += file.copy(entries, size, at + MODE_AT, at + MODE_AT + 4);
    size += file.copy(entries, size, at + ID_AT, end);
    starts.push(at);
    names.push([dropped, path, end - 1]);
    at = version === 4 ? end : at + Math.ceil((end - at) / 8) * 8;
  }
  if (file.toString('latin1', at, at + 4) === 'link') return undefined;
  const blobs = (): string[] =>
    starts
      .filter((start) => file.readUInt32BE(start + MODE_AT) !== SUBMODULE)
      .map((start) => file.toString('hex', start + ID_AT, start + ID_AT + idBytes));
  const paths = (): string[] => {
    let last = Buffer.alloc(0);
    return names.map(([dropped, start, end]) => {
      last = Buffer.concat([last.subarray(0, Math.max(0, last.length - dropped)), file.subarray(start, end)]);
      return nameFromBytes(last);
    });
  };
  return { entries: entries.subarray(0, size), blobs, paths };
}
