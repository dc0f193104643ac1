import * as z from 'zod';

export const FilePath = z.object({
  /**
   * Absolute, except behind an ssh hop, where a relative path starts at the remote home folder. It may hold `..`,
   * which only the machine that has the symbolic links can resolve. A trailing slash follows a link, as in the shell.
   */
  path: z.string().min(1),
  /** `path` is a shell pattern, in which a backslash makes the next character literal. */
  glob: z.boolean().optional(),
  /** The call may make new names that match the pattern. */
  creates: z.boolean().optional(),
  /** Includes everything below the path. Otherwise only a folder's own mode and owner are saved. */
  recursive: z.boolean().optional(),
  /** The call writes through a symbolic link at `path`, so what the link leads to is at stake as well. */
  follow: z.boolean().optional(),
  /** The call changes only mode, owner or times, so content is not copied. */
  metadata: z.boolean().optional(),
  /** The call moves something from or to here, so a rebuildable folder that undo could not move back is saved. */
  moved: z.boolean().optional(),
  /**
   * Why the path is in the standing set. A precaution saves credentials only in paths that the user has `protected`.
   */
  standing: z.enum(['workspace', 'protected']).optional(),
  /** The path is an argument of an unknown program. */
  given: z.boolean().optional(),
});
export type FilePath = z.infer<typeof FilePath>;
