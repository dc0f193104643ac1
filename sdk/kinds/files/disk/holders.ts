import { inodeAt } from '../../../system/disk/paths.ts';
import { openFiles } from '../../../system/disk/syscalls.ts';
import type { Holder } from '../../../system/os/system.ts';

/** Which programs have which files open, as far as this user may know. */
export class Holders {
  constructor(private readonly named = openFiles()) {}

  /** A program that writes to the file. One that does more than append comes first. */
  writerOf(path: string): Holder | undefined {
    const all = this.of(path);
    return all.find(({ access }) => access === 'update') ?? all.find(({ access }) => access === 'append');
  }

  of(path: string): Holder[] {
    return this.named(path).flatMap((descriptor) => {
      const details = descriptor.details();
      return details && details.inode === inodeAt(path) ? details : [];
    });
  }

  /** A program that still writes to a file that had this path, and was removed or replaced. */
  writerOfFormer(path: string): Holder | undefined {
    return this.named(path)
      .map((descriptor) => (descriptor.path === path ? descriptor.details() : undefined))
      .find((details) => details && !details.named && details.inode !== inodeAt(path) && details.access !== 'read');
  }
}
