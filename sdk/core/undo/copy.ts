import fs from 'node:fs';
import path from 'node:path';
import { type Entry, isUnread } from '../../../shared/format/record.ts';
import type { FileMeta } from '../../kinds/common/file-meta.ts';
import type { Change } from '../../kinds/driver.ts';
import { applyFiles } from '../../kinds/files/index.ts';
import { native, physical } from '../../system/disk/paths.ts';
import { errorCode } from '../../system/errors.ts';
import { system } from '../../system/os/index.ts';
import { ifPresent } from '../../system/own-files.ts';
import type { UndoItem } from './report.ts';
import type { StoredBackup } from './stored.ts';

/** Writes saved files into another folder, each under the relative name that `rename` gives. Never overwrites. */
export async function copyFiles(
  backup: StoredBackup,
  entries: AsyncIterable<Entry> | Entry[],
  folder: string,
  rename: (key: string) => string,
): Promise<UndoItem[]> {
  makeDestination(folder);
  const root = physical(folder);
  const items: UndoItem[] = [];
  const changes: Change<FileMeta>[] = [];
  const note = (key: string, status: UndoItem['status'], note?: string): void => {
    items.push({ backup: backup.id, kind: 'files', key, label: key, action: 'restore', status, note });
  };
  for await (const entry of entries) {
    if (isUnread(entry)) continue;
    const key = path.join(root, system.portable(rename(entry.key)));
    // A copy is owned by whoever makes it, and is not hard-linked to an existing file.
    const saved = entry.meta as FileMeta;
    const meta = { ...saved, links: 1, ...(process.geteuid?.() !== 0 && ownedByUs(saved)) };
    const there = ifPresent(() => fs.lstatSync(native(key)));
    if (there && !(there.isDirectory() && meta.type === 'folder')) note(key, 'conflict', 'something is already there');
    else if (meta.type === 'file' && !entry.content) note(key, 'kept', 'only its mode and owner were saved');
    else if (!there) changes.push({ key, to: { ...backup.item(entry), key, meta } });
  }
  const scope = { roots: [{ path: root, recursive: true }] };
  for (const { key, status, detail } of await applyFiles(changes, { scope, saved: async () => undefined })) {
    note(key, status === 'applied' ? 'exact' : status, detail);
  }
  return items;
}

export function makeDestination(folder: string, mode?: number): void {
  try {
    fs.mkdirSync(folder, { recursive: true, mode });
  } catch (cause) {
    if (!['EEXIST', 'ENOTDIR'].includes(errorCode(cause) ?? '')) throw cause;
    throw new Error(`A file is in the way of the folder ${folder}. Name another folder.`, { cause });
  }
}

function ownedByUs({ uid, mode }: FileMeta): Partial<FileMeta> {
  const ours = system.user;
  return uid === ours.uid ? {} : { ...ours, mode: mode & ~0o6000 };
}
