import * as z from 'zod';
import { FilePath } from '../../protocol/file-path.ts';

/** Paths that a call may change, remove or create. They need not exist; missing parent folders are implied. */
export const FilesTarget = z.object({ paths: z.array(FilePath) });
export type FilesTarget = z.infer<typeof FilesTarget>;
