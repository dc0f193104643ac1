import fs from 'node:fs';
import { native } from '../../../system/disk/paths.ts';
import type { Door } from '../../../system/doors/door.ts';
import { system } from '../../../system/os/index.ts';
import type { FileMeta } from '../../common/file-meta.ts';
import type { Authorship, CallTimes } from '../../driver.ts';
import { Holders } from '../disk/holders.ts';

/** The event after a call takes a while to arrive, so the call began up to this much earlier than it seems. */
const EVENT_DELAY_MILLISECONDS = 3000;
/** A file's times come from a clock that lags by up to one tick. */
const TICK_MILLISECONDS = 10;

/** Infers who changed a file from its times, and from the programs that still have it open. */
export function fileAuthorship({ hops }: Door, { saved, began }: CallTimes, named: boolean): Authorship<FileMeta> {
  const holders = new Holders();
  return ({ key, meta, content }, before) => {
    if (hops.length > 0 || meta.type !== 'file' || meta.git || content === undefined) return undefined;
    const written = Number(meta.mtime) / 1e6;
    if (written < saved) return !before && content.size > 0 && isOlderThan(saved, key) ? 'moved' : undefined;
    if (began !== undefined && written < began - EVENT_DELAY_MILLISECONDS) return 'early';
    if (named || content.size <= (before?.content?.size ?? content.size)) return undefined;
    // A running program appends to the file, like a dev server to its log. Only Linux tells that fast enough for a
    // hook.
    return system.name === 'linux' && holders.writerOf(key)?.access === 'append' ? 'outside' : undefined;
  };
}

/** A copy may keep a file's modification time, and only a rename keeps its birth time too. */
function isOlderThan(time: number, path: string): boolean {
  const stats = fs.lstatSync(native(path), { throwIfNoEntry: false });
  return stats?.nlink === 1 && stats.birthtimeMs > 0 && stats.birthtimeMs < time - TICK_MILLISECONDS;
}
