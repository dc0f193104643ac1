import fs from 'node:fs';
import { expect, it, onTestFinished, vi } from 'vitest';
import { FileReader } from '../../../../../sdk/kinds/files/disk/content.ts';
import * as calls from '../../../../../sdk/system/disk/syscalls.ts';
import { scratch } from '../../../../support/scratch.ts';

/** Reads a large file that is overwritten after its first piece. A copy stands in for APFS's clone. */
function readWhileWritten(clones: boolean) {
  const { root } = scratch();
  const [file, old] = [`${root}/file`, Buffer.alloc(5 << 20, 1)];
  fs.mkdirSync(`${root}/cache`);
  fs.writeFileSync(file, old);
  const clone = vi.spyOn(calls, 'clone').mockImplementation((from, to) => {
    if (clones) fs.copyFileSync(from, to);
    return clones;
  });
  onTestFinished(() => clone.mockRestore());
  const content = new FileReader(root).content(file, fs.lstatSync(file, { bigint: true }));
  const pieces = Array.from(content.open() as Iterable<Uint8Array>, (piece, at) => {
    if (at === 0) fs.writeFileSync(file, Buffer.alloc(6 << 20, 2));
    return Buffer.from(piece);
  });
  return { isOld: Buffer.concat(pieces).equals(old), left: fs.readdirSync(`${root}/cache`) };
}

it('reads a large file as it was, from a clone that it does not leave behind', () => {
  expect(readWhileWritten(true)).toEqual({ isOld: true, left: [] });
});

it('names a file that changes under it where there are no clones', () => {
  expect(() => readWhileWritten(false)).toThrow('it changed while it was read');
});
