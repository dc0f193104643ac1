import type { LinkKind } from '../../system/os/system.ts';

export interface FileMeta {
  type: 'file' | 'folder' | 'link' | 'fifo';
  mode: number;
  uid: number;
  gid: number;
  /** Nanoseconds since 1970. */
  mtime: string;
  /** Where a symbolic link points. */
  target?: string;
  /** For a link of Windows that is a junction, or a symbolic link to a folder. */
  linkKind?: LinkKind;
  /** Extended attributes, access control lists among them, in base64. */
  xattrs?: Record<string, string>;
  /** For a file with several names: `device:inode`, and how many it had. */
  inode?: string;
  links?: number;
  /** For a folder of which only some files were saved: how to rebuild the rest. */
  rebuild?: string;
  /**
   * Set for a repository's internal file, whose time is not compared. `essence` is the only part of its content that
   * counts. A `packed` ref is a line of `packed-refs`, not a file.
   */
  git?: { essence?: string; packed?: boolean };
}
