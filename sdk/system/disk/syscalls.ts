import { posixCalls } from '../os/posix/disk.ts';
import type { DiskCalls } from '../os/system.ts';
import { windowsCalls } from '../os/windows/disk.ts';

export { SYSTEM_XATTRS } from '../os/posix/disk.ts';
export type { Stamping, Xattrs } from '../os/system.ts';

const calls: DiskCalls = process.platform === 'win32' ? windowsCalls : posixCalls();

export const { readXattrs, readXattr, writeXattr, setModified, quickStat, isOpenElsewhere, openFiles } = calls;
export const { clone, makeFifo, linkKind, makeLink, sqliteLibrary } = calls;
