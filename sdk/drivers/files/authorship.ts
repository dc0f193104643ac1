import fs from 'node:fs';
import type { Door } from '../../doors/door.ts';
import type { Authorship, CallTimes } from '../driver.ts';
import type { FileMeta } from './meta.ts';
import { native } from './paths.ts';

/** The event after a call takes a while to arrive, so the call began up to this much earlier than it seems. */
const EVENT_DELAY_MILLISECONDS = 3000;
/** A file's times come from a clock that lags by up to one tick. */
const TICK_MILLISECONDS = 10;

/** Reads who changed a file from its times, and from the programs that still have it open. */
export function fileAuthorship({ hops }: Door, { saved, began }: CallTimes, named: boolean): Authorship<FileMeta> {
  let logs: Set<string> | undefined;
  return ({ key, meta, content }, before) => {
    if (hops.length > 0 || meta.type !== 'file' || meta.git || content === undefined) return undefined;
    const written = Number(meta.mtime) / 1e6;
    if (written < saved) return !before && content.size > 0 && isOlderThan(saved, key) ? 'moved' : undefined;
    if (began !== undefined && written < began - EVENT_DELAY_MILLISECONDS && before) return 'early';
    if (named || content.size <= (before?.content?.size ?? content.size)) return undefined;
    logs ??= openForWritingOnly();
    return logs.has(key) ? 'outside' : undefined;
  };
}

/** A copy may keep a file's modification time, and only a rename keeps its birth time too. */
function isOlderThan(time: number, path: string): boolean {
  const stats = fs.lstatSync(native(path), { throwIfNoEntry: false });
  return stats?.nlink === 1 && stats.birthtimeMs > 0 && stats.birthtimeMs < time - TICK_MILLISECONDS;
}

/** The files that running programs write to and do not read, such as a dev server's log. Only Linux tells. */
function openForWritingOnly(): Set<string> {
  const found = new Set<string>();
  const namesIn = (folder: string): string[] => attempt(() => fs.readdirSync(folder)) ?? [];
  for (const pid of namesIn('/proc').filter((name) => /^\d+$/.test(name))) {
    for (const link of namesIn(`/proc/${pid}/fd`).map((fd) => `/proc/${pid}/fd/${fd}`)) {
      const target = attempt(() => fs.readlinkSync(link));
      // The link's mode is the descriptor's.
      if (target?.startsWith('/') && attempt(() => fs.lstatSync(link).mode & 0o600) === 0o200) found.add(target);
    }
  }
  return found;
}

/** Processes end, and those of other users cannot be looked at. */
function attempt<T>(look: () => T): T | undefined {
  try {
    return look();
  } catch {
    return undefined;
  }
}
