import * as z from 'zod';

/** A crontab target names a user's crontab. Without `user`, it is that of the user whom the capture runs as. */
export const CrontabTarget = z.object({ user: z.string().min(1).optional() });
export type CrontabTarget = z.infer<typeof CrontabTarget>;
