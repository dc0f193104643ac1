import type { FileMeta } from '../../common/file-meta.ts';
import type { Change, Item, SavedItem, Unread } from '../../driver.ts';

export type FileItem = SavedItem<FileMeta>;
export type FileChange = Change<FileMeta>;
/** What a read gives for one path. */
export type FileEntry = Item<FileMeta> | Unread;

const ATTRIBUTES = ['mode', 'uid', 'gid', 'xattrs'] as const;
type Field = keyof FileMeta;

export const isFolder = (item: { meta: FileMeta } | undefined): boolean => item?.meta.type === 'folder';

/** A folder's time moves with its contents, and a link's mode is the system's. They are restored, not compared. */
export function sameFile(a: FileItem, b: FileItem): boolean {
  const [first, second] = [a.meta.git?.essence, b.meta.git?.essence];
  const alike = first !== undefined && second !== undefined ? first === second : sameContent(a, b);
  return alike && comparedFields(b.meta.git ? b.meta : a.meta).every((field) => sameField(a, b, field));
}

/** The mode that marks an entry while an undo fills it in place. The sticky bit is useless on a private entry. */
export const UNFINISHED_MODE = 0o1700;

export function isUnfinished({ meta }: FileItem): boolean {
  return (meta.mode & 0o1777) === UNFINISHED_MODE;
}

export function sameContent(a: FileItem, b: FileItem): boolean {
  return a.meta.type === b.meta.type && a.meta.target === b.meta.target && a.content?.digest === b.content?.digest;
}

/** Later work that only saved the same bytes again, or that touched other attributes than the call, is no conflict. */
export function mergeFile(before: FileItem, after: FileItem, now: FileItem): FileItem | undefined {
  if (now.meta.type !== before.meta.type || now.meta.type !== after.meta.type) return undefined;
  const rewritten = !sameContent(before, after);
  if (rewritten && !sameContent(now, after) && !sameContent(now, before)) return undefined;

  const meta: FileMeta = rewritten ? { ...before.meta } : { ...now.meta };
  for (const field of rewritten ? ATTRIBUTES : comparedFields(now.meta)) {
    const [byCall, byOthers] = [!sameField(before, after, field), !sameField(now, after, field)];
    if (byCall && byOthers && field !== 'mtime' && !sameField(now, before, field)) return undefined;
    Object.assign(meta, { [field]: (byCall && !byOthers ? before : now).meta[field] });
  }
  return { ...(rewritten ? before : now), meta };
}

function comparedFields({ type, git }: FileMeta): readonly Field[] {
  if (type === 'link') return ['uid', 'gid', 'xattrs'];
  return type === 'folder' || git ? ATTRIBUTES : [...ATTRIBUTES, 'mtime'];
}

function sameField(a: FileItem, b: FileItem, field: Field): boolean {
  return a.meta[field] === b.meta[field] || JSON.stringify(a.meta[field]) === JSON.stringify(b.meta[field]);
}
